"""From anatomy to the picture that a scanner shows."""
