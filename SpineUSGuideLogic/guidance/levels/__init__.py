"""Counting the vertebral levels along a sweep."""
