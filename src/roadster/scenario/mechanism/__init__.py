"""Joints: their keys, the tree that they make of the bodies, and the pose and velocities in which it starts."""
