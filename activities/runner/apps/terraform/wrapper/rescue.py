"""Saves the state that an apply could not, because the backend refused it or the disk was full.

Terraform then writes it to `errored.tfstate`, and prints it if that fails too. Either is the only copy: a local
state file is emptied before each write.
"""

import errno
import fcntl
import json
import os
import tempfile
import time
from contextlib import suppress
from pathlib import Path
from typing import Any

from .continuity import errored_states
from .settings import Refused, Settings

_ERRORED = Path("errored.tfstate")
_SPARE_BYTES = 1024 * 1024
_ANNOUNCES_A_DUMP = b"Failed to persist state to backend"


class _Stream:
    """One of the program's outputs. It keeps a printed state out of the log, since a state holds secrets."""

    def __init__(self) -> None:
        self.dump, self.has_announced = b"", False
        self.line, self.object = bytearray(), bytearray()

    def sift(self, output: bytes) -> bytes:
        *ends, rest = output.split(b"\n")
        passed = bytearray()
        for end in ends:
            passed += self._sift_line(bytes(self.line) + end + b"\n")
            self.line.clear()
        self.line += rest
        return bytes(passed)

    def _sift_line(self, text: bytes) -> bytes:
        """OpenTofu prints a state as one line, and Terraform from a line "{" to a line "}"."""
        self.has_announced |= _ANNOUNCES_A_DUMP in text
        if self.object or text == b"{\n":
            self.object += text
            if text != b"}\n":
                return b""
            text = bytes(self.object)
            self.object.clear()
        if _state_in(text):
            text, self.dump = self.dump, text
        return text


class Rescue:
    """For one apply. It sets room aside first, so an apply does not begin on a disk that could not take its state."""

    def __init__(self, settings: Settings) -> None:
        self._settings, self._errored_before = settings, _written_at(_ERRORED)
        self._local = Path(path) if (path := settings.state_note.read_text()) else None
        self._streams = {1: _Stream(), 2: _Stream()}
        # It has no name, so it is neither left behind nor seen by the configuration.
        self._spare = tempfile.TemporaryFile(dir=self._local.parent if self._local else settings.kept)  # noqa: SIM115
        size = self._local.stat().st_size if self._local and self._local.exists() else 0
        self._spare.write(os.urandom(_SPARE_BYTES + 2 * size))  # Zeros might be compressed away.
        self._spare.flush()

    def sift(self, descriptor: int, output: bytes) -> bytes:
        return self._streams[descriptor].sift(output)

    def finish(self) -> None:
        streams = self._streams.values()
        dump = b"".join(stream.dump for stream in streams)
        state = _state_in(dump) if any(stream.has_announced for stream in streams) else None
        _say(b"".join([b"" if state else dump, *(stream.object + stream.line for stream in streams)]))
        if is_written := _written_at(_ERRORED) not in (None, self._errored_before):
            state = state or _state_in(_ERRORED.read_bytes())
        self._spare.close()
        try:
            _say(self._save(state).encode() if state else b"")
        except OSError:
            _say(dump)
            raise
        if is_written and state:
            _ERRORED.unlink()
        elif is_written:
            raise Refused("The state could not be saved, and no whole copy of it was left.")

    def _save(self, state: dict[str, Any]) -> str:
        if self._local and _replace_unless_locked(self._local, state):
            return f"The state has now been saved whole in {self._local}. Nothing needs to be pushed.\n"
        kept = errored_states(self._settings) / f"{Path(self._settings.job_directory).name}.tfstate"
        _write_whole(draft := kept.with_suffix(".draft"), state)
        return f"The state that could not be saved is kept in {draft.rename(kept)}.\n"


def _state_in(text: bytes) -> dict[str, Any] | None:
    """Under `-json`, a message holds it."""
    with suppress(ValueError, AttributeError):
        found = json.loads(text) if text.startswith(b"{") else {}
        state: dict[str, Any] = found.get("state", found)
        if {"lineage", "serial"} <= state.keys():
            return state
    return None


def _replace_unless_locked(path: Path, state: dict[str, Any]) -> bool:
    try:
        file = os.open(path, os.O_WRONLY)
    except OSError:
        return False
    try:
        fcntl.lockf(file, fcntl.LOCK_EX | fcntl.LOCK_NB)  # The lock that Terraform takes.
        # A new serial makes earlier plans stale. That of an encrypted state is out of reach.
        _write_whole(path, state | {"serial": state["serial"] + 1} if "resources" in state else state)
    except (BlockingIOError, PermissionError):
        return False
    finally:
        os.close(file)
    return True


def _write_whole(path: Path, state: dict[str, Any]) -> None:
    """It waits for room, and writes over what is there, so that no room that the file has is given up meanwhile."""
    data, done, file = f"{json.dumps(state, indent=2)}\n".encode(), 0, None
    while True:
        try:
            path.parent.mkdir(parents=True, exist_ok=True)
            file = os.open(path, os.O_WRONLY | os.O_CREAT, 0o600) if file is None else file
            while done < len(data):
                done += os.pwrite(file, data[done:], done)
            os.ftruncate(file, len(data))
            os.fsync(file)
            return os.close(file)
        except OSError as error:
            if error.errno not in (errno.ENOSPC, errno.EDQUOT):
                raise
            time.sleep(0.05)


def _written_at(path: Path) -> int | None:
    return path.stat().st_mtime_ns if path.exists() else None


def _say(data: bytes) -> None:
    with suppress(BrokenPipeError):
        while data:
            data = data[os.write(1, data) :]
