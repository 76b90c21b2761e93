"""Notices a git that waits for a remote which says nothing.

Git's own timeouts miss a TLS handshake, `git://`, and an SSH host that is alive while its git hangs. So this
watches what the processes do. Their ssh does not count, since its keep-alive messages would pass for progress.
"""

import time
from contextlib import suppress

import psutil

from activities.runner.process.signals import descendants

_LOOKS = 12
# A git that waits still wakes up many times a second.
_BUSY_SHARE = 0.05


class GitWatch:
    """Follows every git process below this one, whichever program has started it."""

    def __init__(self, limit_seconds: float) -> None:
        self._limit = limit_seconds
        self._looked_at = self._moved_at = time.monotonic()
        self._counters: dict[int, object] = {}
        self._processor_seconds = 0.0

    def has_stalled(self) -> bool:
        now = time.monotonic()
        if (elapsed := now - self._looked_at) < self._limit / _LOOKS:
            return False
        counters, processor_seconds = _work_of_git()
        is_busy = processor_seconds - self._processor_seconds > elapsed * _BUSY_SHARE
        if not counters or counters != self._counters or is_busy:
            self._moved_at = now
        self._looked_at, self._counters, self._processor_seconds = now, counters, processor_seconds
        return now - self._moved_at >= self._limit


def _work_of_git() -> tuple[dict[int, object], float]:
    """What each git process has read, written and holds in memory, and the processor time of them all."""
    counters: dict[int, object] = {}
    seconds = 0.0
    for process in descendants():
        # Without I/O counters psutil raises one of the last two. Git is then left to its own timeouts.
        with suppress(psutil.Error, OSError, AttributeError, RuntimeError):
            if process.name().partition("-")[0] == "git":
                counters[process.pid] = process.io_counters(), process.memory_info().rss
                seconds += sum(process.cpu_times()[:2])
    return counters, seconds
