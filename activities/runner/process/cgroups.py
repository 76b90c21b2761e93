"""The cgroups that are delegated to a runner, and the ones that it makes below them for a command with caps."""

import logging
import os
import re
from collections.abc import Iterable, Mapping
from contextlib import suppress
from pathlib import Path

from temporal_workflows.errors import Invalid

logger = logging.getLogger(__name__)

Parents = Mapping[str, str]
"""By controller, the folder of the cgroup below which tasks' cgroups are made."""

_PREFIX = "signalbox-task-"
_PERIOD_MICROSECONDS = 100_000
# In version 1, each controller has a tree of its own, which these files give away.
_VERSION_1 = {"memory": "memory.limit_in_bytes", "cpu": "cpu.cfs_quota_us"}


def take_over(named: Iterable[Path]) -> dict[str, str]:
    """Prepare the cgroups that a setting names, or else the one that systemd has delegated."""
    parents: dict[str, str] = {}
    for folder in named:
        try:
            parents |= _prepared(folder.resolve())
        except OSError as error:
            raise Invalid(f"The cgroup {folder} cannot be used ({error.strerror}); check --cgroups.") from error
    if not parents and (unit := _delegated_by_systemd()):
        try:
            parents = _prepared(unit)
        except OSError as error:
            logger.warning("The cgroup %s cannot be used (%s), so caps are kept without it.", unit, error.strerror)
    return parents


def _delegated_by_systemd() -> Path | None:
    """The one above ours: a cgroup that has processes of its own cannot pass controllers on."""
    with suppress(OSError, AttributeError):
        own = re.findall(r"(?m)^0::/(.+)", Path("/proc/self/cgroup").read_text())
        if own and os.getxattr(unit := Path("/sys/fs/cgroup", own[0]).parent, "user.delegate") == b"1":
            return unit
    return None


def _prepared(folder: Path) -> dict[str, str]:
    if _is_version_2(folder):
        controllers = _VERSION_1.keys() & (folder / "cgroup.controllers").read_text().split()
        for controller in controllers:
            (folder / "cgroup.subtree_control").write_text(f"+{controller}")
    else:
        controllers = {controller for controller, file in _VERSION_1.items() if (folder / file).exists()}
    if not controllers:
        raise OSError(0, "it has neither the memory nor the cpu controller")
    (folder / f"{_PREFIX}trial").mkdir(exist_ok=True)
    # A daemon keeps its task's cgroup in use after the task's end.
    for left in folder.glob(f"{_PREFIX}*"):
        with suppress(OSError):
            left.rmdir()
    return dict.fromkeys(controllers, str(folder))


def _is_version_2(folder: Path) -> bool:
    return (folder / "cgroup.controllers").exists()


class Cgroup:
    """One command's. In version 1 it is a folder for each controller."""

    def __init__(self, parents: Parents) -> None:
        self._parents, self._name = parents, f"{_PREFIX}{os.urandom(8).hex()}"
        self._folders: set[Path] = set()
        self._memory_events: Path | None = None

    def cap_memory(self, size: int) -> None:
        folder = self._make("memory")
        if _is_version_2(folder):
            (folder / "memory.max").write_text(str(size))
            swap, most, events = "memory.swap.max", 0, "memory.events"
        else:
            (folder / "memory.limit_in_bytes").write_text(str(size))
            swap, most, events = "memory.memsw.limit_in_bytes", size, "memory.oom_control"
        if (folder / swap).exists():  # Only where the kernel accounts for swap.
            (folder / swap).write_text(str(most))
        self._memory_events = folder / events

    def cap_processors(self, count: float) -> None:
        folder = self._make("cpu")
        file = "cpu.max" if _is_version_2(folder) else "cpu.cfs_quota_us"
        (folder / file).write_text(str(round(count * _PERIOD_MICROSECONDS)))

    def join(self) -> None:
        for folder in self._folders:
            (folder / "cgroup.procs").write_text(str(os.getpid()))

    def ran_out_of_memory(self) -> bool:
        return bool(self._memory_events and re.search(r"(?m)^oom_kill [1-9]", self._memory_events.read_text()))

    def remove(self) -> None:
        for folder in self._folders:
            with suppress(OSError):
                folder.rmdir()

    def _make(self, controller: str) -> Path:
        (folder := Path(self._parents[controller], self._name)).mkdir(exist_ok=True)
        self._folders.add(folder)
        return folder
