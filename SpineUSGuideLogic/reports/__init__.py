"""Results as files: tables, overlays and pages."""
