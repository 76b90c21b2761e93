"""Deterministic code with no I/O: the graph, its rules, the node-type contract and the one workflow."""
