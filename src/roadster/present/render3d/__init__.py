"""A Scene in viser: live for the lab, and recorded for the replay."""
