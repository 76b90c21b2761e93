"""What the API must know about the server around it."""

import asyncio
from dataclasses import dataclass


@dataclass(frozen=True)
class Site:
    web_host: str
    """The public URL, without a trailing slash."""
    temporal_ui_url: str | None
    temporal_namespace: str
    """Whether runs can start."""
    closing: asyncio.Event
    """Set at shutdown, so that waiting requests answer and streams end."""
