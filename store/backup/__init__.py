"""A project as one JSON document in Semaphore's backup format, and back."""
