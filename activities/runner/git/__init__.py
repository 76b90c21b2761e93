"""Checks out a git repository for one task."""
