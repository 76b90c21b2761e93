"""Landlock's rulesets. A ruleset names the rights that it handles, and denies them wherever no rule allows them."""

import os
import stat
import struct
from collections.abc import Iterable
from contextlib import suppress

from activities.runner.isolation.linux import call, call_with_each

_CREATE_RULESET, _ADD_RULE, _RESTRICT_SELF = 444, 445, 446
_VERSION = _PATH_BENEATH = 1
_PORT = 2

_EXECUTE, _WRITE_FILE, _READ_FILE, _LIST, _TRUNCATE = 1, 1 << 1, 1 << 2, 1 << 3, 1 << 14
# Listing is left free: the right to list a parent, such as `/`, would pass down to all that is hidden anyway.
EVERYTHING = (1 << 15) - 1 & ~_LIST
READ = _EXECUTE | _READ_FILE
MOVE = 1 << 13
_OF_FILES = READ | _WRITE_FILE | _TRUNCATE
BIND_AND_CONNECT = 0b11
SIGNALS = 1 << 1


def version() -> int:
    """0 where there is no Landlock."""
    with suppress(OSError):
        return call("syscall", _CREATE_RULESET, None, 0, _VERSION)
    return 0


class Ruleset:
    def __init__(self, *, files: int = 0, ports: int = 0, scopes: int = 0) -> None:
        handled = struct.pack("QQQ", files, ports, scopes)
        self._descriptor = call("syscall", _CREATE_RULESET, handled, len(handled), 0)

    def allow_path(self, path: str, rights: int) -> None:
        """A symlink is passed over: what it leads to has its own rule, or must have none."""
        with suppress(FileNotFoundError, PermissionError):
            descriptor = os.open(path, os.O_PATH | os.O_NOFOLLOW)
            try:
                if not stat.S_ISLNK(mode := os.fstat(descriptor).st_mode):
                    rule = struct.pack("=Qi", rights if stat.S_ISDIR(mode) else rights & _OF_FILES, descriptor)
                    call("syscall", _ADD_RULE, self._descriptor, _PATH_BENEATH, rule, 0)
            finally:
                os.close(descriptor)

    def allow_ports(self, ports: Iterable[int]) -> None:
        rules = (struct.pack("QQ", BIND_AND_CONNECT, port) for port in ports)
        call_with_each("syscall", ((_ADD_RULE, self._descriptor, _PORT, rule, 0) for rule in rules))

    def enforce(self) -> None:
        """On the calling process and all that it starts, for good."""
        call("syscall", _RESTRICT_SELF, self._descriptor, 0)

    def close(self) -> None:
        os.close(self._descriptor)
