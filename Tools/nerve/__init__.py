"""What the shipped nerve models learn from besides their stills, and how they are trained."""
