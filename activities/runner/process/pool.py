"""The worker's side of the launcher: hands each command to an idle supervisor, or to a new one."""

import asyncio
import json
import os
import socket
import subprocess
from contextlib import suppress

from activities.runner.process import launcher
from activities.runner.process.interpreter import python_module
from activities.runner.process.supervisor import Command

_MOST_IDLE = 32
_BUSY_MACHINE = 4 * (os.cpu_count() or 1)
_REUSE_WAIT_SECONDS = 0.005


class Supervisors:
    def __init__(self) -> None:
        self._idle: list[socket.socket] = []
        self._busy = 0
        self._taking = asyncio.Lock()
        self._freed = asyncio.Event()
        self._launcher, self._requests = _start_launcher()

    async def run(self, command: Command, journal: int) -> None:
        """Returns when the supervisor is done or dead: the journal tells which. Cancelling only detaches."""
        loop = asyncio.get_running_loop()
        supervisor = await self._take()
        self._busy += 1
        payload = json.dumps(command).encode()
        reusable = False
        try:
            with suppress(ConnectionError):
                socket.send_fds(supervisor, [launcher.LENGTH.pack(len(payload))], [journal])
                await loop.sock_sendall(supervisor, payload)
                reusable = await loop.sock_recv(supervisor, 1) == launcher.REUSABLE
        finally:
            self._busy -= 1
            if reusable and len(self._idle) < _MOST_IDLE:
                self._idle.append(supervisor)
                self._freed.set()
            else:
                supervisor.close()

    def discard_idle(self) -> None:
        while self._idle:
            self._idle.pop().close()

    def close(self) -> None:
        self.discard_idle()
        self._requests.close()
        self._launcher.kill()
        self._launcher.wait()

    async def _take(self) -> socket.socket:
        """A fork costs more than a short task, so on a busy machine give a supervisor a moment to come free."""
        async with self._taking:
            if not self._idle and self._busy >= _BUSY_MACHINE:
                self._freed.clear()
                with suppress(TimeoutError):
                    async with asyncio.timeout(_REUSE_WAIT_SECONDS):
                        await self._freed.wait()
            return self._idle.pop() if self._idle else self._fork()

    def _fork(self) -> socket.socket:
        if self._launcher.poll() is not None:
            self._requests.close()
            self._launcher, self._requests = _start_launcher()
        ours, theirs = socket.socketpair()
        ours.setblocking(False)
        with theirs, suppress(ConnectionError):
            socket.send_fds(self._requests, [b"f"], [theirs.fileno()])
        return ours


def _start_launcher() -> tuple[subprocess.Popen[bytes], socket.socket]:
    ours, theirs = socket.socketpair()
    argv, options = python_module(launcher.__name__)
    with theirs:
        process = subprocess.Popen(
            [*argv, str(theirs.fileno())],
            pass_fds=[theirs.fileno()],
            stdin=subprocess.DEVNULL,
            # A supervisor that kept the server's output open would hold up whoever reads that.
            stdout=subprocess.DEVNULL,
            stderr=subprocess.DEVNULL,
            **options,
        )
    return process, ours
