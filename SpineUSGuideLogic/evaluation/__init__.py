"""A model's figures on labelled frames."""
