"""Figures, animations, replays and slides. Internal."""
