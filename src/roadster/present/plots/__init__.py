"""Matplotlib figures of runs, designs, studies, verifications and comparisons."""
