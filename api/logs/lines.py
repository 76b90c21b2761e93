"""Cuts a log's bytes into lines."""

from collections.abc import Iterator
from datetime import datetime
from typing import NamedTuple

from typing_extensions import TypedDict

from temporal_workflows.limits import KB, MB

LONGEST_LINE = MB
# It is sent again each time that it grows.
_LONGEST_UNFINISHED = 8 * KB


class Part(NamedTuple):
    time: datetime
    data: bytes


class OutputLine(TypedDict):
    """The id is the line's byte position in the log, plus one."""

    id: int
    task_id: int
    time: datetime
    output: str


class LineCutter:
    """Cuts depend only on the bytes from a line's start, so a reader can resume at any line's id."""

    def __init__(self, task_id: int, after: int) -> None:
        self._task_id, self._after = task_id, after
        self._start = max(after - 1, 0)
        self._held = b""
        self._time: datetime | None = None

    @property
    def position(self) -> int:
        """Of the next byte that it needs."""
        return self._start + len(self._held)

    @property
    def unfinished(self) -> str:
        """The end of the line that has no newline yet."""
        return self._held[-_LONGEST_UNFINISHED:].decode(errors="ignore") if self._start >= self._after else ""

    def feed(self, parts: list[Part]) -> list[OutputLine]:
        return [line for part in parts for line in self._cut(part) if line["id"] > self._after]

    def finish(self) -> list[OutputLine]:
        """The last line, if the log ended without a newline."""
        return self.feed([Part(self._time, b"\n")]) if self._held and self._time else []

    def _cut(self, part: Part) -> Iterator[OutputLine]:
        data, at = self._held + part.data, 0
        time = self._time if self._held and self._time else part.time
        while True:
            if (end := data.find(b"\n", at, at + LONGEST_LINE + 1)) >= 0:
                text, following = data[at:end].removesuffix(b"\r"), end + 1
            elif len(data) - at > LONGEST_LINE:
                following = _character_start(data, at + LONGEST_LINE)
                text = data[at:following]
            else:
                break
            output = text.decode(errors="replace")
            yield {"id": self._start + at + 1, "task_id": self._task_id, "time": time, "output": output}
            at, time = following, part.time
        self._start, self._held, self._time = self._start + at, data[at:], time


def _character_start(data: bytes, index: int) -> int:
    """In UTF-8, a character has up to three bytes of the form 10xxxxxx after its first."""
    return next((at for at in range(index, index - 4, -1) if data[at] & 0xC0 != 0x80), index)
