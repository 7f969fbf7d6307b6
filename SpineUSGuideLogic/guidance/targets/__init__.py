"""From the network's peaks to one target, depth and needle path for each interspace."""
