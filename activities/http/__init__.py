"""Outgoing HTTP, for the nodes that call other services."""
