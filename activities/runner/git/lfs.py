"""Git LFS. Git is always told of its filter, so that a file in LFS has its content or the command fails."""

import shutil

from activities.runner.job import JobFailed
from activities.runner.session import Session, not_installed

SKIP = "GIT_LFS_SKIP_SMUDGE"

_SETTINGS = [
    ("filter.lfs.process", "git-lfs filter-process"),
    ("filter.lfs.required", "true"),
    # The socket of a shared connection would lend this task's login to others.
    ("lfs.ssh.automultiplex", "false"),
]
_FAILED = (b"smudge filter lfs failed", b"git-lfs filter-process")
_LOG_TAIL_BYTES = 4096


def is_wanted(session: Session) -> bool:
    return session.env.get(SKIP, "").lower() not in ("1", "true", "on", "yes", "t")


def settings(session: Session) -> list[tuple[str, str]]:
    return _SETTINGS if is_wanted(session) else []


def failure(session: Session) -> JobFailed | None:
    """Why the last git command failed, if LFS is the cause."""
    said = session.workdir.log_tail(_LOG_TAIL_BYTES)
    if not any(words in said for words in _FAILED):
        return None
    if shutil.which("git-lfs", path=session.machine.env.get("PATH")):
        return JobFailed("git-lfs could not download the repository's files. It gives the cause in the task's log.")
    hint = f"The repository has files in Git LFS. Install it, or set {SKIP}=1 in a variable group to do without them."
    return not_installed("git-lfs", hint)
