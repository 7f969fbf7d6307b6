"""Training the networks that read a scanner's screen."""
