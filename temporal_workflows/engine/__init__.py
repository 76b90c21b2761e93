"""The workflow that drives a run. Read it from the top down:

- `workflow` meets Temporal, and `whole_run` takes the run from its first node to its final status.
- `interpreter` runs one pass of the main flow or of a branch, and starts the nodes that `graph.scheduler` names.
- `steps` drives one node through its activity and its waits.
- `controls` runs a control node, whose `flow` calls the interpreter again for each branch.
- `catch_up` leads a workflow that was started again to where its run stands.

All of them share a `run_state`. It reaches the store through `store_link`, and Temporal through `runtime`.
"""
