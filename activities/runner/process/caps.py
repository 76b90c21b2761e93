"""Holds a command to its caps on memory and processors: by a cgroup, or else by watching it and by its affinity."""

import math
import os
import random
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress

import psutil

from activities.runner.process.cgroups import Cgroup, Parents
from activities.runner.process.signals import descendants
from temporal_workflows.limits import MB

_FIRST_TO_BE_KILLED = b"1000"


class Caps:
    def __init__(self, memory_mb: int | None, cpus: float | None, cgroups: Parents) -> None:
        self._memory_mb, self._cpus, self._controllers = memory_mb, cpus, cgroups.keys()
        self._cgroup = Cgroup(cgroups)

    def prepare(self, confine: Callable[[], None] | None) -> Callable[[], None] | None:
        """Returns what the command's process must do before it starts, with `confine` last."""
        if not (self._memory_mb or self._cpus):
            return confine
        if self._memory_mb and "memory" in self._controllers:
            self._cgroup.cap_memory(self._memory_mb * MB)
        processors: list[int] = []
        if self._cpus and "cpu" in self._controllers:
            self._cgroup.cap_processors(self._cpus)
        elif self._cpus:
            offered = sorted(os.sched_getaffinity(0))
            processors = random.sample(offered, min(math.ceil(self._cpus), len(offered)))

        def enter() -> None:
            self._cgroup.join()
            if processors:
                os.sched_setaffinity(0, processors)
            if confine:
                confine()

        return enter

    def excess(self) -> str | None:
        """Why the command must end."""
        if not (cap := self._memory_mb):
            return None
        has_passed = self._cgroup.ran_out_of_memory() if "memory" in self._controllers else _use_more_than(cap * MB)
        return f"The task passed its cap of {cap} MB of memory, and was ended." if has_passed else None

    def close(self) -> None:
        self._cgroup.remove()


def _use_more_than(size: int) -> bool:
    """Forks share most of their pages. The figure that allows for that is slow to read, so it only confirms."""
    processes = descendants()

    def total(of_one: Callable[[psutil.Process], int]) -> int:
        found = 0
        for process in processes:
            with suppress(psutil.Error, OSError):
                found += of_one(process)
        return found

    return total(lambda each: each.memory_info().rss) > size and total(lambda each: each.memory_full_info().pss) > size


@contextmanager
def expendable() -> Iterator[None]:
    """When memory runs out, the kernel kills the largest of the processes started in here before any other.

    They inherit the mark, so it needs no code between fork and exec, which would make every launch slow.
    """
    try:
        score = os.open("/proc/self/oom_score_adj", os.O_RDWR)
    except OSError:
        yield
        return
    before = os.read(score, 16)
    try:
        os.write(score, _FIRST_TO_BE_KILLED)
        yield
    finally:
        with suppress(OSError):
            os.write(score, before)
        os.close(score)
