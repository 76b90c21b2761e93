"""The command line, settings, embedded Temporal and the wiring of the other packages."""
