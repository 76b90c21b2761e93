"""Starts a command at most once, under a supervisor that outlives the worker."""
