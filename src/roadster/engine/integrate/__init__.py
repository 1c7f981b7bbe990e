"""Moving a run through time: steps, the events inside them, and restarts."""
