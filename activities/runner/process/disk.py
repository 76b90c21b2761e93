"""Watches what a command puts on the disk: against its template's cap, and against the reserve of the runner's disk."""

import glob
import os
import shutil
import stat
import time
from collections.abc import Iterator
from contextlib import suppress

import psutil

from activities.runner.process import journal
from activities.runner.process.signals import descendants
from temporal_workflows import limits

_COMPARE_SECONDS = 0.5
_STALE_SECONDS = 30
_RESERVED_INODES = 10_000
# What an empty file counts as, so that a flood of them is noticed too.
_LEAST_FILE_BYTES = 4096
_MEASURING_SHARE = 0.2


class DiskWatch:
    """Once the reserve is touched, the command that has written most is ended, if that is a quarter of the reserve.

    The supervisors settle that among themselves, since the server may be down. Each shows its own figure to the
    others as the length of a sparse file, which needs no room.
    """

    def __init__(self, directory: str, cap_mb: int | None) -> None:
        self._directory, self._jobs, self._cap_mb = directory, os.path.dirname(directory), cap_mb
        self._figure = journal.beside(directory, journal.WRITTEN)
        self._began = time.time() - 0.1  # Files are stamped by a coarser clock.
        self._next_measure = 0.0
        self._shown_since: float | None = None
        self._is_hog = False
        self._exit_code: int | None = None

    def excess(self, exit_code: int | None) -> str | None:
        """Why the command must end. One that has succeeded answers only to its cap."""
        is_low = exit_code != 0 and self._is_low()
        if not is_low:
            self._withdraw()
        is_due = exit_code != self._exit_code or time.monotonic() >= self._next_measure
        self._exit_code = exit_code
        if not (is_due and (is_low or self._cap_mb)):
            return None
        started = time.monotonic()
        held, written = self._measure()
        self._next_measure = started + (time.monotonic() - started) / _MEASURING_SHARE
        if is_low and self._has_written_most(written):
            self._is_hog = True
            return f"The task was ended, because it filled the runner's disk: it wrote {written // limits.MB} MB."
        if self._cap_mb and held > self._cap_mb * limits.MB:
            return f"The task passed its cap of {self._cap_mb} MB of disk, and was ended."
        return None

    def close(self) -> None:
        """No process of a hog is left by now, and its files must not wait for a server that is down."""
        if self._is_hog:
            with suppress(OSError):
                for entry in list(os.scandir(self._directory)):
                    shutil.rmtree(entry, True) if entry.is_dir(follow_symlinks=False) else os.unlink(entry)
        self._withdraw()

    def _is_low(self) -> bool:
        with suppress(FileNotFoundError):
            disk = os.statvfs(self._jobs)
            has_few_inodes = disk.f_favail < min(disk.f_files // 10, _RESERVED_INODES)
            return has_few_inodes or disk.f_bavail * disk.f_frsize < _reserve(disk)
        return False

    def _has_written_most(self, written: int) -> bool:
        with suppress(OSError), open(self._figure, "ab") as figure:
            figure.truncate(written)
        self._shown_since = self._shown_since or time.monotonic()
        disk = os.statvfs(self._jobs)
        if written < _reserve(disk) / 4:
            return False
        if written > (disk.f_blocks - disk.f_bfree) * disk.f_frsize / 2:
            return True
        has_waited = time.monotonic() - self._shown_since >= _COMPARE_SECONDS
        # Last, since a larger one may just have been ended and its figure withdrawn.
        return has_waited and written >= max(self._figures(), default=0) and self._is_low()

    def _figures(self) -> Iterator[int]:
        for path in glob.glob(journal.beside(f"{glob.escape(self._jobs)}/*", journal.WRITTEN)):
            with suppress(FileNotFoundError):
                if (found := os.stat(path)).st_mtime > time.time() - _STALE_SECONDS:
                    yield found.st_size

    def _withdraw(self) -> None:
        if self._shown_since:
            self._shown_since = None
            with suppress(OSError):
                os.unlink(self._figure)

    def _measure(self) -> tuple[int, int]:
        """All that the job holds, and the part of it that this command has written to the runner's disk."""
        own = [*_stats_below(self._directory), *_stats([journal.beside(self._directory, journal.LOG)])]
        sized = [*_open_for_writing(), *((found, _size(found)) for found in own)]
        files = {(found.st_dev, found.st_ino): (found, size) for found, size in sized}.values()
        devices = {found.st_dev for found in own}
        written = (size for found, size in files if found.st_dev in devices and found.st_ctime >= self._began)
        return sum(size for _, size in files), sum(written)


def _reserve(disk: os.statvfs_result) -> int:
    return min(disk.f_blocks * disk.f_frsize // 10, limits.DISK_RESERVE_BYTES)


def _size(found: os.stat_result) -> int:
    return max(found.st_blocks * 512, _LEAST_FILE_BYTES)


def _stats(paths: list[str]) -> Iterator[os.stat_result]:
    for path in paths:
        with suppress(OSError):
            yield os.lstat(path)


def _stats_below(directory: str) -> Iterator[os.stat_result]:
    waiting = [directory]
    while waiting:
        with suppress(OSError):
            entries = list(os.scandir(waiting.pop()))
            waiting += [entry.path for entry in entries if entry.is_dir(follow_symlinks=False)]
            yield from _stats([entry.path for entry in entries])


def _open_for_writing() -> Iterator[tuple[os.stat_result, int]]:
    """These may be deleted, or lie outside the job's folder. A large one that was only added to counts as little."""
    for process in descendants():
        with suppress(OSError, psutil.Error, RuntimeError, AttributeError):
            put_out = process.io_counters().write_chars
            for link in list(os.scandir(f"/proc/{process.pid}/fd")):
                with suppress(OSError):
                    is_writable = link.stat(follow_symlinks=False).st_mode & stat.S_IWUSR
                    if is_writable and stat.S_ISREG((found := link.stat()).st_mode):
                        yield found, min(_size(found), put_out) if found.st_nlink else _size(found)
