"""Guidance from frames as they come."""
