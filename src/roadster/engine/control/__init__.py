"""Feedback through the thrusters."""
