"""A cohort's summary, and a clean table of the same subjects' needle depths."""

SUMMARY = "id,depth_mm\n001,41.5\n002,50\n010,62\nab4,47\n005,\n"
CLEAN = "id,needle_depth_mm\n001,44\n002,49.5\n010,65\nab4,50\n005,55\n"
