"""Spines and the backs around them."""
