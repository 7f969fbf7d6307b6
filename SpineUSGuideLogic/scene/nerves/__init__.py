"""Nerves as a segmentation of a volume node or of its sequence."""
