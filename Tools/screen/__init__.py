"""Trains the networks that read a scanner's screen, on made-up screens around real and simulated echoes."""
