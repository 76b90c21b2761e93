"""Tasks: their requests, their queue, their endings and their logs."""
