"""Runs, their executions and approvals, and the messages that Temporal is owed."""
