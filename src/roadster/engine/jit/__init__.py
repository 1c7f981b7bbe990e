"""The vector types, the records in flat memory, and compiling and caching."""
