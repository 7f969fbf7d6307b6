"""Training the nerve networks."""
