"""The steps of a study: annotating, cohorts, agreement with the needle, and sharing."""
