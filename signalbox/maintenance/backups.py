"""`signalbox backup` and `signalbox restore`: a whole installation in one archive, from and to either database."""

import io
import os
import shutil
import stat
import tarfile
import tempfile
import time
import zlib
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import IO, BinaryIO

from sqlalchemy import URL

from signalbox.installation.data_directory import own_data_directory
from signalbox.installation.opening import (
    DATABASE_FILE,
    KEY_FILE,
    database_url,
    file_keys,
    open_database,
    require_installation,
    supplied_keys,
)
from signalbox.settings import Settings
from store.copying import copy_rows
from store.restoring import close_the_past
from store.triggers.resuming import pause_installation
from temporal_workflows.errors import Invalid, Unavailable

# What a runner cannot make again. Its jobs, mirrors and Galaxy content are left out.
_KEPT_BY_THE_RUNNER = ("runner/terraform", "runner/known_hosts")
_SETTLE_SECONDS = 0.1


async def back_up(settings: Settings, file: Path) -> None:
    require_installation(settings)
    if os.path.lexists(file):
        raise Invalid(f"{file} exists already; choose another name.")
    # Tasks may be able to read beside the archive, so the rows are gathered where they cannot.
    settings.data_dir.mkdir(0o700, parents=True, exist_ok=True)
    with _file_faults(file), tempfile.TemporaryDirectory(dir=settings.data_dir, prefix="backup-") as scratch:
        database = Path(scratch, DATABASE_FILE)
        rows = copy_rows(database_url(settings), URL.create("sqlite", database=str(database)))
        with _new_file(file) as draft, tarfile.open(fileobj=draft, mode="w:gz", compresslevel=1) as archive:
            archive.add(database, DATABASE_FILE)
            if keys := file_keys(settings):
                _add(archive, KEY_FILE, "".join(f"{key}\n" for key in keys).encode())
            for name, data in _files_of_the_runner(settings.data_dir):
                _add(archive, name, data)
    # A key from outside takes over from the one in the data directory.
    has_key = keys and set(supplied_keys(settings)) <= set(keys)
    key = "It holds the encryption key, so guard it." if has_key else "Keep the encryption key too: it is not in there."
    print(f"Wrote {rows:,} rows to {file}. {key}")


async def restore(settings: Settings, file: Path) -> None:
    """The archive is opened, checked and made safe aside, so a failure leaves nothing half restored."""
    with own_data_directory(settings.data_dir), _file_faults(file):
        names = (DATABASE_FILE, KEY_FILE, *_KEPT_BY_THE_RUNNER)
        if taken := next((name for name in names if (settings.data_dir / name).exists()), None):
            raise Invalid(f"{settings.data_dir} holds {taken} already; restore into a new data directory.")
        with tempfile.TemporaryDirectory(dir=settings.data_dir, prefix="restore-") as scratch:
            aside = settings.model_copy(update={"data_dir": Path(scratch), "database_url": None})
            _unpack(file, aside.data_dir)
            async with open_database(aside) as db:
                unfinished = await db.write(close_the_past)
                paused = await db.write(pause_installation)
            if settings.database_url:
                copy_rows(database_url(aside), settings.database_url)
                (aside.data_dir / DATABASE_FILE).unlink()
            for name in reversed(names):
                if (aside.data_dir / name).exists():
                    (settings.data_dir / name).parent.mkdir(0o700, exist_ok=True)
                    shutil.move(aside.data_dir / name, settings.data_dir / name)
            os.sync()
    print(f"Restored {file}. Runs and tasks that were unfinished in it, and are now lost: {unfinished}.")
    if paused:
        print(f"Schedules and webhooks that are now paused: {paused}.")
        print('Once the old server is stopped, "signalbox resume-triggers" resumes them.')


@contextmanager
def _file_faults(file: Path) -> Iterator[None]:
    try:
        yield
    except (tarfile.TarError, EOFError, zlib.error) as error:
        raise Invalid(f"{file} is not a whole backup of Signalbox.") from error
    except OSError as error:
        raise Unavailable(f"Cannot use {error.filename or file} ({error.strerror or error}).") from error


@contextmanager
def _new_file(file: Path) -> Iterator[BinaryIO]:
    """Private, and whole or absent. It is renamed into place, since many backup shares have no hard links."""
    with tempfile.TemporaryDirectory(dir=file.parent, prefix=f".{file.name}-") as folder:
        descriptor, path = tempfile.mkstemp(dir=folder)
        with open(descriptor, "wb") as draft:
            yield draft
            draft.flush()
            os.fsync(descriptor)
        os.rename(path, file)


def _files_of_the_runner(directory: Path) -> Iterator[tuple[str, bytes]]:
    """Tasks write there meanwhile. A file may go, and a link of theirs must not bring other files in."""
    for kept in _KEPT_BY_THE_RUNNER:
        top = (directory / kept).resolve()
        for folder, _, names, descriptor in os.fwalk(top) if top.exists() else ():
            for name in names:
                with suppress(FileNotFoundError):
                    if stat.S_ISREG(os.lstat(name, dir_fd=descriptor).st_mode):
                        yield str(kept / Path(folder, name).relative_to(top)), _settled_bytes(descriptor, name)


def _settled_bytes(folder: int, name: str) -> bytes:
    """Terraform rewrites its state in place, so a file that has just changed is read until it stays the same."""
    with open(os.open(name, os.O_RDONLY | os.O_NOFOLLOW | os.O_NONBLOCK, dir_fd=folder), "rb", buffering=0) as file:
        data = file.readall()
        while time.time() - os.fstat(file.fileno()).st_mtime < 2:
            time.sleep(_SETTLE_SECONDS)
            file.seek(0)
            if data == (data := file.readall()):
                break
    return data


def _add(archive: tarfile.TarFile, name: str, data: bytes) -> None:
    entry = tarfile.TarInfo(name)
    entry.size, entry.mode, entry.mtime = len(data), 0o600, time.time()
    archive.addfile(entry, io.BytesIO(data))


def _unpack(file: Path, folder: Path) -> None:
    with tarfile.open(file, "r:gz") as archive:
        # tarfile's own filter came with Python 3.11.4, and Debian 12 has 3.11.2.
        for entry in archive:
            name = Path(entry.name)
            if name.is_absolute() or ".." in name.parts or not (entry.isfile() or entry.isdir()):
                raise tarfile.ReadError
            if entry.isfile() and (data := archive.extractfile(entry)):
                _write_new(folder, name, data)
        # The checksum comes after the last entry.
        while archive.fileobj.read(1 << 20):
            pass
    if not (folder / DATABASE_FILE).is_file():
        raise tarfile.ReadError


def _write_new(folder: Path, name: Path, data: IO[bytes]) -> None:
    for parent in reversed(name.parents):
        (folder / parent).mkdir(0o700, exist_ok=True)
    with open(os.open(folder / name, os.O_WRONLY | os.O_CREAT | os.O_TRUNC, 0o600), "wb") as file:
        shutil.copyfileobj(data, file)
