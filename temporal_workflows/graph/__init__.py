"""A workflow as a graph: its model, its shape, its rules and its scheduling."""
