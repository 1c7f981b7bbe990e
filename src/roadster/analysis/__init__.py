"""Design, studies, checks and derivations. Internal: use the functions that `roadster` exports."""
