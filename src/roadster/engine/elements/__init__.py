"""The force laws, one to a file."""
