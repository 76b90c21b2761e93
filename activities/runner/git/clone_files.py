"""The files in a fresh clone's `.git`. Using them directly saves every task several processes."""

import re
from pathlib import Path

from activities.runner.git.refs import BRANCHES, TAGS, Refs


def read_refs(git_directory: Path) -> Refs:
    """The remote's. A clone packs all the refs that it got."""
    pairs = (line.partition(" ") for line in _read(git_directory / "packed-refs").split("\n"))
    targets = {
        re.sub("^refs/remotes/origin/", BRANCHES, name): target
        for target, _, name in pairs
        if name.startswith(("refs/remotes/origin/", TAGS))
    }
    return Refs(_read(git_directory / "HEAD").strip().removeprefix("ref: "), targets)


def take_borrowed_objects(git_directory: Path, lender: Path) -> None:
    """What `git clone --dissociate` does, by moving the files and not by packing them all again."""
    alternates = git_directory / "objects" / "info" / "alternates"
    if alternates.exists():
        for file in list(lender.glob("objects/*/*")):
            target = git_directory / file.relative_to(lender)
            target.parent.mkdir(exist_ok=True)
            if not target.exists():  # Git downloads again what it could not read.
                file.replace(target)
        alternates.unlink()


def count_packs(git_directory: Path) -> int:
    return len(list(git_directory.glob("objects/pack/*.pack")))


def track(git_directory: Path, branch: str) -> None:
    """Gives a branch the upstream that a clone gives only the default one, so `git pull` and `git push` work."""
    name = branch.replace('"', '\\"')
    section = f'[branch "{name}"]\n\tremote = origin\n\tmerge = "refs/heads/{name}"\n'
    if section not in _read(git_directory / "config"):
        with open(git_directory / "config", "a", encoding="utf-8") as config:
            config.write(section)


def _read(path: Path) -> str:
    return path.read_text("utf-8", errors="replace") if path.exists() else ""
