"""Made-up scanner screens around real and simulated echoes, from which the screen's readers learn."""
