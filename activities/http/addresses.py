"""Which addresses a request may go to."""

import asyncio
import socket
from ipaddress import IPv6Address, ip_address

from temporal_workflows.nodes.contract import Failed

# Cloud metadata services that are not on a link-local address: AWS over IPv6, Google over IPv6, and Alibaba.
_METADATA = {ip_address(address) for address in ("fd00:ec2::254", "fd20:ce::254", "100.100.100.200")}


def is_forbidden(address: str) -> bool:
    """Link-local addresses hold the cloud's metadata service, which gives out the machine's credentials."""
    parsed = ip_address(address.partition("%")[0])
    if isinstance(parsed, IPv6Address):
        parsed = parsed.ipv4_mapped or parsed
    return parsed.is_link_local or parsed in _METADATA


def allowed(host: str, addresses: list[str]) -> list[str]:
    if any(map(is_forbidden, addresses)):
        raise Failed(f'"{host}" is a link-local or metadata address, which a request may not go to.', reason="error")
    return addresses


async def resolve(host: str) -> list[str]:
    """The caller connects to these very addresses, so the name cannot come to mean another in between."""
    try:
        found = await asyncio.get_running_loop().getaddrinfo(host, None, type=socket.SOCK_STREAM)
    except (OSError, UnicodeError) as error:
        raise Failed(f'The host "{host}" could not be found: {error}.', reason="error") from error
    return allowed(host, list(dict.fromkeys(str(entry[4][0]) for entry in found)))
