"""A rigid-body simulator that designs manoeuvres and proves them."""
