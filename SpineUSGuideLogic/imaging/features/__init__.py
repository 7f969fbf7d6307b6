"""The hand-made image features of the published methods."""
