"""Reading the depth ruler that a scanner draws beside its image."""
