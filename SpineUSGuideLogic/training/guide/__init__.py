"""Training the guide network."""
