"""Exporting scans and labels without anything that names a patient."""
