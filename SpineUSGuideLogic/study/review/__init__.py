"""A person's check of the model's answers."""
