"""What the API must know about the server around it."""

import asyncio
from collections.abc import Mapping
from dataclasses import dataclass, field
from urllib.parse import urlsplit

from api.oidc.providers import Provider


@dataclass(frozen=True)
class Site:
    web_host: str
    """The public URL, without a trailing slash."""
    temporal_ui_url: str | None
    temporal_namespace: str
    closing: asyncio.Event
    """Set at shutdown, so that waiting requests answer and streams end."""
    oidc_providers: Mapping[str, Provider] = field(default_factory=dict)
    closed_ports: frozenset[int] = frozenset()
    """Temporal's on this machine, which a runner here must keep its tasks from too."""

    @property
    def base_path(self) -> str:
        """Where a proxy has put Signalbox, such as `/signalbox`. Empty at the root of a host."""
        return urlsplit(self.web_host).path
