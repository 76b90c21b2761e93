"""Runs a program so that it outlives the reader of its output.

A write to a broken pipe kills a Go program on the spot. When a task is lost with its supervisor, that would
leave the state unsaved and locked.
"""

import os
import select
import subprocess
from collections.abc import Callable
from contextlib import suppress

Sift = Callable[[int, bytes], bytes]
"""Takes each part of the output with its descriptor, 1 or 2, and returns what to pass on."""

_POLL_SECONDS = 0.1


def call(argv: list[str], env: dict[str, str] | None, sift: Sift | None) -> int:
    with subprocess.Popen(argv, env=env, stdout=subprocess.PIPE, stderr=subprocess.PIPE) as process:
        assert process.stdout and process.stderr
        targets = {process.stdout.fileno(): 1, process.stderr.fileno(): 2}
        while targets:
            has_ended = process.poll() is not None
            ready, _, _ = select.select([*targets], [], [], _POLL_SECONDS)
            if has_ended and not ready:
                break  # A background process holds the pipes.
            for pipe in ready:
                if not _copy(pipe, targets[pipe], sift):
                    del targets[pipe]
    return process.returncode


def _copy(pipe: int, target: int, sift: Sift | None) -> bool:
    """Returns whether the pipe is still open."""
    data = os.read(pipe, 65536)
    rest = sift(target, data) if sift else data
    with suppress(BrokenPipeError):
        while rest:
            rest = rest[os.write(target, rest) :]
    return bool(data)
