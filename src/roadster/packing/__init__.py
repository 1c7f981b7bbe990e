"""A scenario laid out in the memory that the engine runs on. Internal."""
