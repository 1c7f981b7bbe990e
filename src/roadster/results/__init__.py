"""Runs and their results: columns, events, metrics, the verdict and the output files."""
