"""Gives a task its repository's files."""

from pathlib import Path

from activities.runner.git.access import git_environment, task_variables
from activities.runner.git.checkout import Checkout
from activities.runner.git.commands import Git
from activities.runner.git.remote import parse_remote
from activities.runner.job import JobFailed, Source, reporting
from activities.runner.session import Session

_TEMPLATE_REPOSITORY = "repository"


async def check_out(session: Session, source: Source, name: str = _TEMPLATE_REPOSITORY) -> Path:
    """Returns the root of the files. A local folder is used in place.

    The task's commands get the key of the template's repository. Any other needs a `name` of its own.
    """
    if source.url.startswith("/"):
        return _folder(session, source.url)
    remote = parse_remote(source.url)
    root, step = session.workdir.path / "checkouts" / name, f"checkout:{name}"
    # The runner moves and copies a clone's files itself, so it must never check out where a task has run.
    if not (facts := session.recall(step)):
        env = await git_environment(session, name, remote, source.credential)
        commit = await Checkout(Git(session, name, env, remote.scheme == "file"), source, root).make()
        if name == _TEMPLATE_REPOSITORY:
            with reporting():
                await session.reporter.checked_out(commit.hash, commit.message)
        facts = {"commit_hash": commit.hash, "commit_message": commit.message}
        session.remember(step, **facts)
    if name == _TEMPLATE_REPOSITORY:
        session.details.update(facts)
        session.env |= await task_variables(session, name, remote, source.credential)
    return root


def _folder(session: Session, path: str) -> Path:
    if session.is_hidden(str(Path(path).resolve())):
        raise JobFailed(f'The repository\'s folder "{path}" is hidden from tasks.')
    if not Path(path).is_dir():
        raise JobFailed(f'The repository\'s folder "{path}" does not exist on the runner.')
    if Path(path, "HEAD").is_file() and Path(path, "objects").is_dir():
        raise JobFailed(f'"{path}" is a bare repository, which the server cannot see. Write its URL as file://{path}.')
    return Path(path).resolve()


def inside(root: Path, relative: str, what: str) -> Path:
    """A path that a user gave, which must exist and must not leave its checkout, by a symlink either."""
    path = root / relative
    if not path.resolve().is_relative_to(root.resolve()):
        raise JobFailed(f'The {what} "{relative}" leads outside the repository.')
    if not path.exists():
        raise JobFailed(f'The {what} "{relative}" does not exist in the repository.')
    return path
