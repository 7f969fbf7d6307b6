"""Training the level network."""
