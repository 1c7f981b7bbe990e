"""The force laws, one to a file. `hooks` says how the engine calls them."""
