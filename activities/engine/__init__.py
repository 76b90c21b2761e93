"""The activities of the workflow, and the loops that keep Temporal in step with the store."""
