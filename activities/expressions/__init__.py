"""Evaluates CEL in processes of its own, where an expression can be held to a time and a size."""
