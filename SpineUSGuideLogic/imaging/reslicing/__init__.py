"""Cutting a volume into upright planes that stand on the skin."""
