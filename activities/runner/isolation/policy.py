"""What is kept from tasks, and by which means. Supervisors import this, so it stays light."""

import os
from collections.abc import Callable, Iterable
from typing import Literal, NamedTuple

Means = Literal["namespaces", "landlock", "none"]


class Policy(NamedTuple):
    """Every path is absolute and exists, and no symlink leads to it."""

    means: Means
    root: str
    """The runner's directory. It is hidden, and a command gets back the parts that are its own."""
    hidden: list[str]
    read_only: list[str]
    top_levels: list[str]
    """Those of `read_only`, such as a home, whose folders stay writable, but for `bin` and those with a dot."""
    writable: list[str]
    """Exceptions inside what is read-only."""
    links: list[str]
    """Symlinks that lead to something read-only. They cannot be replaced."""
    closed_ports: list[int]

    def hides(self, path: str, shares: Iterable[str]) -> bool:
        """`/proc` counts, because there the runner itself is let into what a task is not."""
        return is_within(path, [*self.hidden, "/proc"]) and not is_within(path, shares)

    def is_read_only(self, path: str) -> bool:
        """The nearest rule decides."""
        while path != "/" and path not in self.writable:
            if path in self.read_only:
                return True
            parent, name = os.path.split(path)
            if parent in self.top_levels:
                return name.startswith(".") or name == "bin" or not os.path.isdir(path)
            path = parent
        return False


class Sandbox:
    """A supervisor's way to confine one command after another. This one does not."""

    def real_path(self, path: str) -> str:
        """How the supervisor itself reaches something in the runner's directory."""
        return path

    def prepare(self, shares: list[str], private: str | None) -> Callable[[], None] | None:
        """Let the next command use these paths. Returns what its process must do before it starts."""
        return None

    def reset(self) -> None:
        """Take back what `prepare` gave. No process of the command is left."""


def is_within(path: str, roots: Iterable[str]) -> bool:
    return any(path == root or path.startswith(f"{root}/") for root in roots)


def ancestors(paths: Iterable[str]) -> set[str]:
    found = set()
    for path in paths:
        while path != "/":
            found.add(path := os.path.dirname(path))
    return found
