"""Runs a job from its plain description. Nothing here reads the store."""
