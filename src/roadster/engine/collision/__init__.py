"""Shapes, the distances between them, and which pairs of them are watched."""
