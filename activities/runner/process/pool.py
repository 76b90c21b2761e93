"""The worker's side of the launcher: hands each command to an idle supervisor, or to a new one."""

import asyncio
import json
import os
import socket
import subprocess
from contextlib import suppress

from activities.runner.isolation.policy import Policy
from activities.runner.process import launcher
from activities.runner.process.cgroups import Parents
from activities.runner.process.interpreter import python_module
from activities.runner.process.supervisor import Command

_MOST_IDLE = 32
_BUSY_MACHINE = 4 * (os.cpu_count() or 1)
_REUSE_WAIT_SECONDS = 0.005


class Supervisors:
    def __init__(self, policy: Policy, cgroups: Parents) -> None:
        self._policy, self.cgroups = policy, cgroups
        self._idle: dict[bytes, list[socket.socket]] = {launcher.ISOLATED: [], launcher.FREE: []}
        self._busy = 0
        self._taking = asyncio.Lock()
        self._freed = asyncio.Event()
        self._launcher, self._requests = _start_launcher(self._policy, self.cgroups)

    async def run(self, command: Command, journal: int) -> None:
        """Returns when the supervisor is done or dead: the journal tells which. Cancelling only detaches."""
        loop = asyncio.get_running_loop()
        kind = launcher.FREE if command.shares is None else launcher.ISOLATED
        supervisor = await self._take(kind)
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
            if reusable and len(self._idle[kind]) < _MOST_IDLE:
                self._idle[kind].append(supervisor)
                self._freed.set()
            else:
                supervisor.close()

    def discard_idle(self) -> None:
        for idle in self._idle.values():
            while idle:
                idle.pop().close()

    def close(self) -> None:
        self.discard_idle()
        self._requests.close()
        self._launcher.kill()
        self._launcher.wait()

    async def _take(self, kind: bytes) -> socket.socket:
        """A fork costs more than a short task, so on a busy machine give a supervisor a moment to come free."""
        async with self._taking:
            if not self._idle[kind] and self._busy >= _BUSY_MACHINE:
                self._freed.clear()
                with suppress(TimeoutError):
                    async with asyncio.timeout(_REUSE_WAIT_SECONDS):
                        await self._freed.wait()
            return self._idle[kind].pop() if self._idle[kind] else self._fork(kind)

    def _fork(self, kind: bytes) -> socket.socket:
        if self._launcher.poll() is not None:
            self._requests.close()
            self._launcher, self._requests = _start_launcher(self._policy, self.cgroups)
        ours, theirs = socket.socketpair()
        ours.setblocking(False)
        with theirs, suppress(ConnectionError):
            socket.send_fds(self._requests, [kind], [theirs.fileno()])
        return ours


def _start_launcher(policy: Policy, cgroups: Parents) -> tuple[subprocess.Popen[bytes], socket.socket]:
    ours, theirs = socket.socketpair()
    argv, options = python_module(launcher.__name__)
    with theirs:
        process = subprocess.Popen(
            [*argv, str(theirs.fileno()), json.dumps(policy), json.dumps(cgroups)],
            pass_fds=[theirs.fileno()],
            stdin=subprocess.DEVNULL,
            # A supervisor that kept the server's output open would hold up whoever reads that.
            stdout=subprocess.DEVNULL,
            stderr=subprocess.DEVNULL,
            **options,
        )
    return process, ours
