"""Keeps a task away from the server's files, programs, processes and Temporal, and from other tasks."""
