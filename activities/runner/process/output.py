"""Copies a command's output to its job's log.

The command gets a pipe and not the file itself, because `echo > /dev/stderr` would truncate a file.
"""

import os

from activities.runner.process.masker import Masker
from activities.runner.process.masking import listed_in, printed_forms

_READ_SIZE = 1024 * 1024


class LogWriter:
    def __init__(self, path: str, limit: int, masks: list[str], found_secrets: str | None = None) -> None:
        """`masks` are secrets. The command adds one by a line in `found_secrets`, before it prints it."""
        flags = os.O_RDONLY | os.O_CREAT | os.O_NOFOLLOW | os.O_NONBLOCK
        self._found = os.open(found_secrets, flags, 0o600) if found_secrets else None
        self._unread = b""
        self._file = os.open(path, os.O_WRONLY | os.O_CREAT | os.O_APPEND | os.O_NOFOLLOW, 0o600)
        self._room = limit - os.fstat(self._file).st_size
        self._limit = limit
        self._masker = Masker(printed_forms(masks))
        self._gap_notice = b""
        self.fault: str | None = None
        """Why some of the output could not be written."""

    def copy_from(self, pipe: int) -> int | None:
        """Returns how many bytes were copied: 0 at the pipe's end, and None if it is only empty."""
        try:
            data = os.read(pipe, _READ_SIZE)
        except BlockingIOError:
            return None
        self.write(data)
        return len(data)

    def write(self, data: bytes, *, last: bool = False) -> None:
        if self._room < 0:
            return
        self._learn_secrets()
        data = self._masker.feed(data, last=last)
        self._room -= len(data)
        if self._room < 0:
            notice = f"\nThe log reached its limit of {self._limit:,} bytes and is cut here. The task goes on.\n"
            data = data[: self._room] + notice.encode()
        data = self._gap_notice + data
        try:
            while data:
                data = data[os.write(self._file, data) :]
            self._gap_notice = b""
        except OSError as error:
            # A full disk must neither kill nor hold up a command that is half way through a change.
            self.fault = error.strerror
            self._gap_notice = f"\nOutput is missing here ({error.strerror}).\n".encode()

    def close(self) -> None:
        self.write(b"", last=True)
        os.close(self._file)
        if self._found is not None:
            os.close(self._found)

    def _learn_secrets(self) -> None:
        while self._found is not None and (data := os.read(self._found, _READ_SIZE)):
            lines, _, self._unread = (self._unread + data).rpartition(b"\n")
            self._masker.add(printed_forms(listed_in(lines)))
