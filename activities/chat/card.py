"""A message as every adapter gets it. All its text is plain and untrusted."""

import re
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from typing import Any

from temporal_workflows.values import plan_text

_TITLE = 200
_NOTE = 400
_NOTES = 850
_GAP = " […] "
_UNPRINTABLE = re.compile("[\x00-\x08\x0b-\x1f\x7f\u202a-\u202e\u2066-\u2069\ud800-\udfff]")
ZERO_WIDTH_SPACE = "\u200b"


@dataclass(frozen=True)
class Card:
    title: str
    notes: Sequence[str] = ()
    body: str = ""
    """A user's message, or the end of a log."""
    url: str | None = None
    token: str | None = None
    """It has Approve and Reject buttons, which carry this."""
    data: Mapping[str, Any] = field(default_factory=dict)
    """The same for programs, and uncut."""

    @property
    def heading(self) -> str:
        return cut(_one_line(self.title), _TITLE)

    @property
    def is_heading_cut(self) -> bool:
        return self.heading != _one_line(self.title)

    @property
    def details(self) -> str:
        return cut("\n".join(cut(_one_line(note), _NOTE) for note in self.notes), _NOTES)

    @property
    def text(self) -> str:
        return _UNPRINTABLE.sub("", self.body).strip("\n").rstrip()

    @property
    def is_preformatted(self) -> bool:
        """Several lines are most often a plan or a log, whose columns matter."""
        return "\n" in self.text


def cut(text: str, limit: int, hard_limit: int = 0) -> str:
    """Keeps a plan's summary, up to `hard_limit`, or else both ends. It counts as Telegram does: an emoji is two."""
    if plan_text.summary_lines(text):
        return plan_text.fitted(text, limit, lambda part: len(part.encode("utf-16-le")) // 2, hard_limit)
    units = text.encode("utf-16-le")
    if len(units) <= 2 * limit:
        return text
    half = (limit - len(_GAP)) // 2 * 2
    return _GAP.join(part.decode("utf-16-le", errors="ignore") for part in (units[:half], units[-half:]))


def without_mentions(text: str) -> str:
    return re.sub(r"(?<![A-Za-z0-9])@", f"@{ZERO_WIDTH_SPACE}", text)


def _one_line(text: str) -> str:
    """A comment with a line break could otherwise pass for another person's vote."""
    return without_mentions(" ".join(_UNPRINTABLE.sub("", text).split()))
