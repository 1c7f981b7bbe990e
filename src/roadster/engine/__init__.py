"""The compiled engine. Internal: use `roadster.simulate`."""
