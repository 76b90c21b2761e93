"""The HTTP interface: routes, authentication and live events."""
