"""The built-in node types that run in activities."""
