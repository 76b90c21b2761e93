"""The embedded Temporal's ports, which tasks and requests are kept from.

Besides its two public ports, the dev server opens five that the kernel picks, and has no option for three of them.
A task outlives a restart, so what it is kept from must be known beforehand. A seccomp filter therefore hands each
`bind` of the server to us, and where that leaves the port to the kernel, we fill in one of `INTERNAL_PORTS`.
"""

import fcntl
import logging
import os
import re
import select
import socket
import struct
import threading
from collections.abc import Iterator
from contextlib import ExitStack, suppress

import psutil

from activities.runner.isolation import seccomp
from activities.runner.isolation.linux import ignore_setuid

logger = logging.getLogger(__name__)

# Whoever reaches the server controls every run, and it has no login.
LOOPBACK = "127.0.0.1"
INTERNAL_PORTS = range(17300, 17500)
"""Enough for 40 servers on a machine. IANA has assigned none of them, and no system picks one by itself."""

_KERNEL = tuple(map(int, re.findall(r"\d+", os.uname().release)[:2]))
_RECEIVE, _SEND, _CARRY_ON = 0xC0502100, 0xC0182101, 1
_REQUEST = struct.Struct("QI20x2Q32x")
"""A call's id, its thread, and its first two arguments."""
_RESPONSE = struct.Struct("QqiI")
_NO_PORT = struct.pack("HH", socket.AF_INET, 0)


class PortAssigner:
    """Chooses the internal ports of one child process. Where the system does not allow that, the kernel still does."""

    def __init__(self) -> None:
        self._ours, self._theirs = socket.socketpair()

    def __enter__(self) -> "PortAssigner":
        threading.Thread(target=self._serve, name="Temporal's ports", daemon=True).start()
        return self

    def __exit__(self, *_: object) -> None:
        self._theirs.close()

    def attach(self) -> None:
        """The child calls this before it starts the server."""
        if seccomp.IS_SUPPORTED and _KERNEL >= (5, 8):  # An older one cannot resume the call, or report the end.
            with suppress(OSError):
                ignore_setuid()
                calls = seccomp.install([seccomp.Rule("bind", seccomp.NOTIFY)], listen=True)
                socket.send_fds(self._theirs, [b"."], [calls])

    def _serve(self) -> None:
        """Lasts as long as the child does."""
        with self._ours:
            descriptors = socket.recv_fds(self._ours, 1, 1)[1]
        if not descriptors:
            return
        with open(descriptors[0], "rb", buffering=0) as calls, ExitStack() as claims:
            os.set_inheritable(calls.fileno(), False)
            ports, waiting = _free_ports(claims), select.poll()
            waiting.register(calls, select.POLLIN)
            while not waiting.poll()[0][1] & select.POLLHUP:
                with suppress(FileNotFoundError):  # A signal interrupted the call, which will be made again.
                    call_id, thread, _, address = _REQUEST.unpack(fcntl.ioctl(calls, _RECEIVE, bytes(_REQUEST.size)))
                    _fill_in_port(thread, address, ports)
                    fcntl.ioctl(calls, _SEND, _RESPONSE.pack(call_id, 0, 0, _CARRY_ON))


def _fill_in_port(thread: int, address: int, ports: Iterator[int]) -> None:
    try:
        with open(f"/proc/{thread}/mem", "r+b", buffering=0) as memory:
            if os.pread(memory.fileno(), len(_NO_PORT), address) == _NO_PORT:
                os.pwrite(memory.fileno(), next(ports, 0).to_bytes(2, "big"), address + 2)
    except OSError as error:
        logger.debug("Could not choose a port for Temporal: %s", error)


def _free_ports(claims: ExitStack) -> Iterator[int]:
    """Temporal lets go of a port before it uses it. A UDP socket of that number keeps another Signalbox off it."""
    for port in INTERNAL_PORTS:
        with suppress(OSError), ExitStack() as claim:
            claim.enter_context(socket.socket(type=socket.SOCK_DGRAM)).bind((LOOPBACK, port))
            socket.create_server((LOOPBACK, port)).close()
            claims.push(claim.pop_all())
            yield port


def listening_ports(pid: int) -> set[int]:
    try:
        connections = psutil.Process(pid).net_connections("tcp4")
    except psutil.Error:
        return set()
    return {each.laddr.port for each in connections if each.laddr and each.status == psutil.CONN_LISTEN}


def ports_of_server_at(port: int) -> set[int]:
    """All the ports of the dev server that has this one. Empty if it is no dev server, or is another account's."""
    for pid in psutil.pids():
        with suppress(psutil.Error):
            if "start-dev" in psutil.Process(pid).cmdline() and port in (ports := listening_ports(pid)):
                return ports
    return set()
