"""What a simulated frame shows."""
