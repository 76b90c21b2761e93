"""A small process that forks supervisors. Starting an interpreter for each would cost more than most tasks.

A supervisor has its own session and needs neither the launcher nor the worker once it has a command.
"""

import json
import os
import signal
import socket
import struct
import sys

from activities.runner.isolation.linux import call
from activities.runner.isolation.policy import Policy, Sandbox
from activities.runner.isolation.sandboxes import sandbox_maker
from activities.runner.process.cgroups import Parents
from activities.runner.process.supervisor import Command, Supervision

LENGTH = struct.Struct("!I")
REUSABLE, ISOLATED, FREE = b"r", b"i", b"f"

_PR_SET_CHILD_SUBREAPER = 36


def main() -> None:
    worker = socket.socket(fileno=int(sys.argv[1]))
    make_sandbox = sandbox_maker(Policy(*json.loads(sys.argv[2])))
    # Opened here, because in a sandbox their paths are read-only.
    cgroups = {name: f"/proc/self/fd/{os.open(path, os.O_RDONLY)}" for name, path in json.loads(sys.argv[3]).items()}
    signal.signal(signal.SIGCHLD, signal.SIG_IGN)
    while True:
        kind, descriptors, _, _ = socket.recv_fds(worker, 1, 1)
        if not descriptors:
            return
        if os.fork() == 0:
            try:
                worker.close()
                os.setsid()
                if sys.platform == "linux":
                    call("prctl", _PR_SET_CHILD_SUBREAPER, 1, 0, 0, 0)
                sandbox = make_sandbox() if kind == ISOLATED else Sandbox()
                _supervise(socket.socket(fileno=descriptors[0]), sandbox, cgroups)
            finally:
                os._exit(0)
        os.close(descriptors[0])


def _supervise(worker: socket.socket, sandbox: Sandbox, cgroups: Parents) -> None:
    """Take one command after another, for as long as each leaves no process behind."""
    child_exits = _signal_pipe()
    while True:
        header, descriptors, _, _ = socket.recv_fds(worker, LENGTH.size, 1)
        if not descriptors:
            return None
        command = Command(*json.loads(worker.recv(LENGTH.unpack(header)[0], socket.MSG_WAITALL)))
        held_pipe = Supervision(command, descriptors[0], child_exits, sandbox, cgroups).run()
        os.close(descriptors[0])
        if held_pipe is not None:
            worker.close()
            return _discard_until_closed(held_pipe)
        worker.sendall(REUSABLE)
        sandbox.reset()


def _signal_pipe() -> int:
    """Also undoes what the server was started with: under `nohup` or `&`, commands would ignore Stop."""
    for number in (signal.SIGINT, signal.SIGQUIT, signal.SIGHUP, signal.SIGTERM):
        signal.signal(number, signal.SIG_DFL)
    signal.pthread_sigmask(signal.SIG_SETMASK, [])
    reading_end, writing_end = os.pipe()
    os.set_blocking(writing_end, False)
    signal.signal(signal.SIGCHLD, lambda *_: None)
    signal.set_wakeup_fd(writing_end, warn_on_full_buffer=False)
    return reading_end


def _discard_until_closed(pipe: int) -> None:
    """A daemon that a task started would die of SIGPIPE if nobody read what it prints."""
    signal.signal(signal.SIGCHLD, signal.SIG_IGN)
    os.set_blocking(pipe, True)
    while os.read(pipe, 65536):
        pass


if __name__ == "__main__":
    main()
