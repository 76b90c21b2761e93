"""A Terraform plan as people are shown it: the totals and every destroy first, and cut last."""

import re
from collections.abc import Callable, Sequence

_TOTALS = re.compile(r"Plan: \d+ to add, \d+ to change, \d+ to destroy|^To destroy or replace: (\d{1,9})$")
_LOSS = re.compile(r"(?:  - destroy|-/\+ replace|\+/- replace) ")
_LOSSES = {("delete",): "  - destroy", ("delete", "create"): "-/+ replace", ("create", "delete"): "+/- replace"}
_LONGEST_QUESTION = 300
_END = "[…] The text is cut here. The task's log has the whole plan."
_NOT_SHOWN = "[…] Not shown:"


def summary(first_line: str, changes: Sequence[tuple[Sequence[str], str]]) -> str:
    """`changes` has each resource's actions and its address."""
    losses = [f"{_LOSSES[key]} {address}" for actions, address in changes if (key := tuple(actions)) in _LOSSES]
    return "\n".join([first_line, f"To destroy or replace: {len(losses)}", *losses])


def summary_lines(text: str) -> list[str]:
    """Of the plans in a message. There are none if it holds no plan."""
    lines = [line for line in text.split("\n") if _is_summary(line)]
    return lines if _count_of_losses(lines) is not None else []


def totals(text: str) -> list[str]:
    return [f"{found[0]}." for found in _TOTALS.finditer(text) if not found[1]]


def fitted(text: str, limit: int, size: Callable[[str], int], hard_limit: int = 0) -> str:
    """Shortens a message that holds plans, and says what it has left out. Only the summaries may pass `limit`."""
    if size(text) <= limit:
        return text
    lines, hard_limit = [*map(_from_its_totals, text.split("\n"))], max(limit, hard_limit)
    headings = [number for number, line in enumerate(lines) if _TOTALS.search(line)]
    losses = [number for number, line in enumerate(lines) if _LOSS.match(line)]
    question = [0] if len(lines[0]) <= _LONGEST_QUESTION else []
    count = _count_of_losses(lines) or 0
    kept: set[int] = set()
    used = size(f"{_losses_notice(count, count)}\n\n{_END}")
    for numbers, room in ((headings + question + losses, hard_limit), (range(len(lines)), limit)):
        for number in (each for each in numbers if each not in kept):
            if (used := used + size(f"{lines[number]}\n")) > room:
                break
            kept.add(number)
    shown = [lines[number] for number in sorted(kept) if not lines[number].startswith((_END, _NOT_SHOWN))]
    if (hidden := count - len(kept.intersection(losses))) > 0:
        at = next((number for number, line in enumerate(shown) if _LOSS.match(line)), len(shown))
        shown.insert(at, _losses_notice(hidden, count))
    return "\n".join([*shown, _END])


def _is_summary(line: str) -> bool:
    return bool(_TOTALS.search(line) or _LOSS.match(line) or line.startswith(_NOT_SHOWN))


def _losses_notice(hidden: int, count: int) -> str:
    return f"{_NOT_SHOWN} {hidden} of the {count} to destroy or replace."


def _count_of_losses(lines: Sequence[str]) -> int | None:
    counts = [int(found[1]) for line in lines if (found := _TOTALS.search(line)) and found[1]]
    return sum(counts) if counts else None


def _from_its_totals(line: str) -> str:
    """A plan may begin at the end of a long line of the user's, which must not crowd its totals out."""
    found = _TOTALS.search(line)
    return f"[…] {line[found.start() :]}" if found and found.start() > _LONGEST_QUESTION else line
