"""Decides what may run: a run's manifest, the gates in its graph, and the launch check that every way in passes."""
