"""Wraps one command: `python launch.py <folder for sockets> <key file, or ""> <command>...`.

It runs under the supervisor, so the agent and the connections end with the command even while the
server is down. It starts for every play, so it imports only the standard library.
"""

import os
import shutil
import signal
import subprocess
import sys
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager, suppress

_CLOSE_SECONDS = 5


def main(sockets: str, key: str, *command: str) -> int:
    # Stop signals the command as well, and we stay to clean up after it.
    stops: list[int] = []
    signal.signal(signal.SIGTERM, lambda number, _: stops.append(number))
    with ExitStack() as stack:
        stack.callback(close_connections, sockets)
        if key:
            stack.enter_context(_agent(sockets, key))
        return -stops[0] if stops else subprocess.call(command)


@contextmanager
def _agent(sockets: str, key: str) -> Iterator[None]:
    os.environ["SSH_AUTH_SOCK"] = address = os.path.join(sockets, "agent")
    with subprocess.Popen(["ssh-agent", "-D", "-a", address], stdout=subprocess.PIPE) as agent:
        try:
            # It prints its address once it listens.
            if not (agent.stdout and agent.stdout.readline()) or subprocess.call(["ssh-add", "-q", key]):
                sys.exit("The SSH key could not be given to ssh-agent.")
            yield
        finally:
            agent.kill()


def close_connections(sockets: str) -> None:
    """With ControlPersist, each logged-in connection would stay open for anyone who finds its socket."""
    with suppress(FileNotFoundError), os.scandir(sockets) as entries:
        for entry in entries:
            if entry.name != "agent" and not entry.is_dir():
                command = ["ssh", "-F", "none", "-O", "exit", "-S", entry.path, "unused"]
                with suppress(OSError, subprocess.TimeoutExpired):
                    subprocess.run(command, capture_output=True, timeout=_CLOSE_SECONDS)
    shutil.rmtree(sockets, ignore_errors=True)


if __name__ == "__main__":
    code = main(*sys.argv[1:])
    sys.exit(code if code >= 0 else 128 - code)
