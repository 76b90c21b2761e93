"""The node-type contract, and the node types that need no I/O."""
