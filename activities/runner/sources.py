"""Gives a task its repository's files."""

from pathlib import Path

from activities.runner.job import JobFailed, Source
from activities.runner.session import Session


async def check_out(session: Session, source: Source, name: str = "repository") -> Path:
    """Returns the root of the files. A local folder is used in place."""
    if not source.url.startswith("/"):
        raise JobFailed(f'The repository "{source.url}" is not a local folder.')
    if not Path(source.url).is_dir():
        raise JobFailed(f'The repository\'s folder "{source.url}" does not exist on the runner.')
    return Path(source.url).resolve()


def inside(root: Path, relative: str, what: str) -> Path:
    """A path that a user gave, which must exist and must not leave its checkout, by a symlink either."""
    path = root / relative
    if not path.resolve().is_relative_to(root.resolve()):
        raise JobFailed(f'The {what} "{relative}" leads outside the repository.')
    if not path.exists():
        raise JobFailed(f'The {what} "{relative}" does not exist in the repository.')
    return path
