"""Side effects on a worker: action nodes, running tasks, and keeping Temporal in step with the store."""
