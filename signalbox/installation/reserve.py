"""Room on the disk that belongs to the SQLite databases, so that a Stop or a result commits when all else is taken.

A commit needs only the write-ahead log, so blocks are allocated to that file ahead of use. A spare file holds the
room that the next start needs.
"""

import asyncio
import os
import shutil
import sys
from collections.abc import Iterator, Sequence
from contextlib import contextmanager, suppress
from pathlib import Path

from activities.runner.isolation.linux import call
from temporal_workflows import limits

_SPARE = "reserve"
_ROUND_SECONDS = 5
_KEEP_SIZE = 1


def release_spare(data_dir: Path) -> None:
    (data_dir / _SPARE).unlink(missing_ok=True)


@contextmanager
def keeping_room(data_dir: Path, databases: Sequence[Path]) -> Iterator[None]:
    keeping = asyncio.create_task(_keep_room(data_dir, databases))
    try:
        yield
    finally:
        keeping.cancel()


async def _keep_room(data_dir: Path, databases: Sequence[Path]) -> None:
    """Again and again, since SQLite makes the log anew at times, and there may have been no room before."""
    while True:
        for database in databases:
            await asyncio.to_thread(_allocate, Path(f"{database}-wal"), os.O_WRONLY, 1)
        await asyncio.to_thread(_allocate, data_dir / _SPARE, os.O_WRONLY | os.O_CREAT, 0.25)
        await asyncio.sleep(_ROUND_SECONDS)


def _allocate(path: Path, flags: int, share: float) -> None:
    """Neither the file's length nor its content changes. SQLite has no lock on a log, which closing it would drop."""
    with suppress(OSError), open(os.open(path, flags, 0o600), "wb", buffering=0) as file:
        disk = shutil.disk_usage(path)
        wanted = int(min(disk.total / 12, limits.DATABASE_RESERVE_BYTES) * share)
        lacking = wanted - os.fstat(file.fileno()).st_blocks * 512
        if sys.platform == "linux" and 0 < lacking < disk.free / 2:
            call("fallocate", file.fileno(), _KEEP_SIZE, 0, wanted)
