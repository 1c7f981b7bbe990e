"""The browser lab. Internal: use `roadster lab`."""
