"""The system calls that Python does not wrap."""

import ctypes
import os
from collections.abc import Iterable
from itertools import starmap
from typing import Any

_libc = ctypes.CDLL(None, use_errno=True)

_PR_SET_SECUREBITS, _PR_SET_NO_NEW_PRIVS, _PR_CAP_AMBIENT = 28, 38, 47
_NO_ROOT_AND_LOCKED, _CLEAR_ALL = 0b11, 4


def call(name: str, *arguments: Any) -> int:
    """Integers go as whole words, which the calls with a variable number of arguments need."""
    words = [ctypes.c_long(each) if isinstance(each, int) else each for each in arguments]
    if (result := getattr(_libc, name)(*words)) < 0:
        raise OSError(ctypes.get_errno(), f"{name}: {os.strerror(ctypes.get_errno())}")
    return int(result)


def call_with_each(name: str, arguments: Iterable[tuple[Any, ...]]) -> None:
    """For thousands of calls. It takes half the time of `call`, and integers must fit in 32 bits."""
    if any(starmap(getattr(_libc, name), arguments)):
        raise OSError(ctypes.get_errno(), f"{name}: {os.strerror(ctypes.get_errno())}")


def give_up_privileges() -> None:
    """No program that this process starts has any capability, whether it is root's or setuid."""
    if os.geteuid() == 0:
        call("prctl", _PR_SET_SECUREBITS, _NO_ROOT_AND_LOCKED, 0, 0, 0)
    call("prctl", _PR_CAP_AMBIENT, _CLEAR_ALL, 0, 0, 0)
    ignore_setuid()


def ignore_setuid() -> None:
    """Landlock and seccomp ask for this first."""
    call("prctl", _PR_SET_NO_NEW_PRIVS, 1, 0, 0, 0)
