"""Flat pictures of a Scene: animations and strobe pictures."""
