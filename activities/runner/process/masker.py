"""Replaces given texts in a stream, however the stream is split."""

import re
from bisect import bisect_right
from collections.abc import Iterable, Iterator

MASK = b"********"

# These occur inside innocent words and numbers all the time, so they count only as whole words.
_SHORT = re.compile(r".{1,3}|[0-9]{4,5}", re.DOTALL)
# A colour code or an escape ends in a letter or a digit, and is still no part of the next word.
_ENDS_IN_A_CODE = re.compile(rb"(?:\x1b\[[0-9;]{0,20}[mK]|\\[nrt]|%[0-9A-F]{2})\Z")
_CONTEXT = 24
# A long text is masked in overlapping pieces. That bounds what is held back, and covers one that is printed cut short.
_PIECE = 256
# Past this many texts, as from a large vault, looking up each position is faster than searching for each text.
_FEW = 300
_HEAD = 4


class Masker:
    """Holds back only the bytes that may yet turn out to begin a secret."""

    def __init__(self, forms: Iterable[str]) -> None:
        self._forms: set[bytes] = set()
        self._sorted: list[bytes] = []
        self._words: set[bytes] = set()
        self._lengths: dict[bytes, set[int]] = {}
        """Of the forms that begin with the same bytes."""
        self._before = self._held = b""
        self._covered = 0
        """How many of the held bytes a mask has already been written for."""
        self.add(forms)

    def add(self, forms: Iterable[str]) -> None:
        for form in forms:
            if _SHORT.fullmatch(form):
                self._words.add(form.encode())
            for piece in {*_pieces(form.encode())} - self._forms:
                self._forms.add(piece)
                self._sorted.append(piece)
                self._lengths.setdefault(piece[:_HEAD], set()).add(len(piece))
        self._sorted.sort()

    def mask(self, text: str) -> str:
        """For a whole text, and not a part of a stream."""
        return self.feed(text.encode(errors="replace"), last=True).decode(errors="replace")

    def feed(self, data: bytes, *, last: bool = False) -> bytes:
        if not self._forms:
            return data
        data = self._held + data
        cut = len(data) if last else self._unfinished_from(data)
        parts, position = [], self._covered
        for start, end in sorted(self._spans(data)):
            if start >= cut:
                break
            if data[start:end] in self._words and not self._is_a_word(data, start, end):
                continue
            if start >= position:
                parts += [data[position:start], MASK]
            position = max(position, end)
        parts.append(data[position:cut])
        self._before = b"" if last else self._context(data, cut)
        self._held, self._covered = data[cut:], max(position - cut, 0)
        return b"".join(parts)

    def _spans(self, data: bytes) -> Iterator[tuple[int, int]]:
        are_few = len(self._forms) <= _FEW
        for form in self._forms if are_few else (word for word in self._words if len(word) < _HEAD):
            start = data.find(form)
            while start >= 0:
                yield start, start + len(form)
                start = data.find(form, start + 1)
        for start in () if are_few else range(len(data)):
            for length in self._lengths.get(data[start : start + _HEAD], ()):
                if (found := data[start : start + length]) in self._forms:
                    yield start, start + len(found)

    def _unfinished_from(self, data: bytes) -> int:
        for start in range(max(len(data) - _PIECE, 0), len(data)):
            after = bisect_right(self._sorted, tail := data[start:])
            if tail in self._words or (after < len(self._sorted) and self._sorted[after].startswith(tail)):
                return start
        return len(data)

    def _is_a_word(self, data: bytes, start: int, end: int) -> bool:
        before = self._context(data, start)
        joins_left = before[-1:].isalnum() and data[start : start + 1].isalnum() and not _ENDS_IN_A_CODE.search(before)
        joins_right = data[end : end + 1].isalnum() and data[end - 1 : end].isalnum()
        return not (joins_left or joins_right)

    def _context(self, data: bytes, position: int) -> bytes:
        return (self._before + data[max(position - _CONTEXT, 0) : position])[-_CONTEXT:]


def _pieces(form: bytes) -> Iterator[bytes]:
    yield from (form[start : start + _PIECE] for start in range(0, len(form) - _PIECE, _PIECE - 1))
    yield form[-_PIECE:]
