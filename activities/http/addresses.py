"""Which addresses a request may go to."""

import asyncio
import socket
from collections.abc import Iterable
from ipaddress import IPv4Address, IPv6Address, ip_address

from temporal_workflows.nodes.contract import Failed

# Cloud metadata services that are not on a link-local address: AWS over IPv6, Google over IPv6, and Alibaba.
_METADATA = {ip_address(address) for address in ("fd00:ec2::254", "fd20:ce::254", "100.100.100.200")}
_temporal_ports: set[int] = set()


def close_ports(ports: Iterable[int]) -> None:
    """Temporal has these on loopback. From now on, no request of this process goes to them."""
    _temporal_ports.update(ports)


def is_this_machine(address: str) -> bool:
    """A connection to `0.0.0.0` or `::` goes to loopback too."""
    parsed = _parsed(address)
    return parsed.is_loopback or parsed.is_unspecified


def is_forbidden(address: str) -> bool:
    """Link-local addresses hold the cloud's metadata service, which gives out the machine's credentials."""
    parsed = _parsed(address)
    return parsed.is_link_local or parsed in _METADATA


def _parsed(address: str) -> IPv4Address | IPv6Address:
    parsed = ip_address(address.partition("%")[0])
    return (parsed.ipv4_mapped or parsed) if isinstance(parsed, IPv6Address) else parsed


def allowed(host: str, addresses: list[str]) -> list[str]:
    if any(map(is_forbidden, addresses)):
        raise Failed(f'"{host}" is a link-local or metadata address, which a request may not go to.', reason="error")
    return addresses


async def refuse_temporal(host: str, port: int | None) -> None:
    """For a client that looks names up by itself, or leaves that to a proxy."""
    if port in _temporal_ports:
        await resolve(host, port)


async def resolve(host: str, port: int) -> list[str]:
    """The caller connects to these very addresses, so the name cannot come to mean another in between."""
    try:
        found = await asyncio.get_running_loop().getaddrinfo(host, None, type=socket.SOCK_STREAM)
    except (OSError, UnicodeError) as error:
        raise Failed(f'The host "{host}" could not be found: {error}.', reason="error") from error
    addresses = list(dict.fromkeys(str(entry[4][0]) for entry in found))
    if port in _temporal_ports and any(map(is_this_machine, addresses)):
        raise Failed(f'Port {port} of "{host}" is kept for Temporal, and a request may not go to it.', reason="error")
    return allowed(host, addresses)
