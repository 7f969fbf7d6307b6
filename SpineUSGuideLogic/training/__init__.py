"""From labelled frames to a model file."""
