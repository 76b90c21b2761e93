"""Which ports a server or a worker keeps its tasks, requests and channels from."""

import socket
from typing import NamedTuple
from urllib.parse import urlsplit

from activities.http.addresses import is_this_machine
from signalbox.settings import Settings
from signalbox.temporal.ports import INTERNAL_PORTS, ports_of_server_at


class ClosedPorts(NamedTuple):
    ports: frozenset[int] = frozenset()
    random: frozenset[int] = frozenset()
    """Those that the embedded Temporal chose by itself. It will have others when it restarts."""


def closed_ports(settings: Settings) -> ClosedPorts:
    """Temporal must be running. One on loopback may be another Signalbox's, so it is treated as embedded."""
    if not settings.temporal_address:
        fixed = frozenset([settings.temporal_port, settings.temporal_ui_port, *INTERNAL_PORTS])
        random = frozenset(ports_of_server_at(settings.temporal_port) - fixed)
        return ClosedPorts(fixed | random, random)
    if not (port := _loopback_port(settings.temporal_address)):
        return ClosedPorts()
    ui_port = _loopback_port(settings.temporal_ui_url or "") or settings.temporal_ui_port
    return ClosedPorts(frozenset([*(ports_of_server_at(port) or (port, ui_port)), *INTERNAL_PORTS]))


def _loopback_port(address: str) -> int | None:
    """Of a URL, or of `host:port`."""
    try:
        parts = urlsplit(address if "://" in address else f"//{address}")
        found = socket.getaddrinfo(parts.hostname, None, type=socket.SOCK_STREAM)
        return parts.port if any(is_this_machine(str(entry[4][0])) for entry in found) else None
    except (OSError, ValueError):
        return None
