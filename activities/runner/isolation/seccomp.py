"""Seccomp filters, by which the kernel answers chosen system calls of a process and of all that it starts."""

import ctypes
import os
import struct
import sys
from collections.abc import Iterable, Iterator
from typing import NamedTuple

from activities.runner.isolation.linux import call

ALLOW, NOTIFY, _FAIL, _KILL = 0x7FFF0000, 0x7FC00000, 0x50000, 0x80000000
_SET_FILTER, _KEEP_SPECULATION, _NEW_LISTENER = 1, 4, 8
_LOAD, _IF_EQUAL, _IF_ANY_BIT, _RETURN = 0x20, 0x15, 0x45, 0x06
_NUMBER_AT, _ARCHITECTURE_AT, _ARGUMENTS_AT = 0, 4, 16
_X32_BIT = 0x40000000

# Each pair is for x86-64, then for ARM64.
_COLUMN = {"x86_64": 0, "aarch64": 1}.get(os.uname().machine) if sys.maxsize > 2**32 else None
_ARCHITECTURES = (0xC000003E, 0xC00000B7)
_NUMBERS = {
    "bind": (49, 200),
    "fcntl": (72, 25),
    "io_uring_setup": (425, 425),
    "kill": (62, 129),
    "pidfd_send_signal": (424, 424),
    "prlimit64": (302, 261),
    "rt_sigqueueinfo": (129, 138),
    "rt_tgsigqueueinfo": (297, 240),
    "seccomp": (317, 277),
    "sendmmsg": (307, 269),
    "sendmsg": (46, 211),
    "sendto": (44, 206),
    "socket": (41, 198),
    "tgkill": (234, 131),
    "tkill": (200, 130),
}
IS_SUPPORTED = sys.platform == "linux" and _COLUMN is not None


class Condition(NamedTuple):
    """A comparison of 32 bits of a call's arguments."""

    offset: int
    comparison: int
    value: int


class Rule(NamedTuple):
    """The answer to a system call that meets all the conditions."""

    syscall: str
    answer: int
    conditions: tuple[Condition, ...] = ()


def fail(error_number: int) -> int:
    return _FAIL | error_number


def equals(argument: int, value: int) -> tuple[Condition]:
    return (Condition(_ARGUMENTS_AT + 8 * argument, _IF_EQUAL, value & 0xFFFFFFFF),)


def has_flag(argument: int, flag: int) -> tuple[Condition]:
    return (Condition(_ARGUMENTS_AT + 8 * argument, _IF_ANY_BIT, flag),)


def is_null(argument: int) -> tuple[Condition, ...]:
    return tuple(Condition(_ARGUMENTS_AT + 8 * argument + half, _IF_EQUAL, 0) for half in (0, 4))


def install(rules: Iterable[Rule], *, listen: bool = False) -> int:
    """The first rule that matches decides. With `listen`, returns the descriptor on which `NOTIFY` asks."""
    assert _COLUMN is not None
    steps = list(_program(rules, _COLUMN))
    code = ctypes.create_string_buffer(b"".join(struct.pack("HBBI", *step) for step in steps))
    flags = _KEEP_SPECULATION | (_NEW_LISTENER if listen else 0)
    program = struct.pack("HP", len(steps), ctypes.addressof(code))
    return call("syscall", _NUMBERS["seccomp"][_COLUMN], _SET_FILTER, flags, program)


def _program(rules: Iterable[Rule], column: int) -> Iterator[tuple[int, int, int, int]]:
    """Each step is an operation, how many steps to skip if it is true, how many if it is false, and a value."""
    # A 32-bit call has another number, and would pass every rule.
    yield _LOAD, 0, 0, _ARCHITECTURE_AT
    yield _IF_EQUAL, 0, 2, _ARCHITECTURES[column]
    yield _LOAD, 0, 0, _NUMBER_AT
    yield _IF_ANY_BIT, 0, 1, _X32_BIT
    yield _RETURN, 0, 0, _KILL
    for rule in rules:
        conditions = [Condition(_NUMBER_AT, _IF_EQUAL, _NUMBERS[rule.syscall][column]), *rule.conditions]
        for done, condition in enumerate(conditions):
            yield _LOAD, 0, 0, condition.offset
            yield condition.comparison, 0, 2 * (len(conditions) - done) - 1, condition.value
        yield _RETURN, 0, 0, rule.answer
    yield _RETURN, 0, 0, ALLOW
