"""What a `git_branch` names. A checkout and a lookup of its commit both go by this."""

from dataclasses import dataclass

BRANCHES, TAGS = "refs/heads/", "refs/tags/"


def candidates(name: str) -> list[str]:
    """The refs that a name may mean, best first. A push webhook sends the full one."""
    return [name] if name.startswith("refs/") else [f"{BRANCHES}{name}", f"{TAGS}{name}"]


@dataclass(frozen=True)
class Refs:
    head: str
    """The default branch's ref, or a commit if HEAD is detached."""
    targets: dict[str, str]
    """The hash of each ref."""

    def find(self, name: str) -> str | None:
        return next((ref for ref in candidates(name) if ref in self.targets), None)
