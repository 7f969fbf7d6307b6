"""What builds the shipped weights and graphs. `./rebuild` runs it, and none of it is installed."""
