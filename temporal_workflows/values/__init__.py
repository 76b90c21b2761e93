"""The values that move through a run: survey variables, outputs, inputs and variables."""
