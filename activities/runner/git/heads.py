"""Asks a repository's host which commits its branches are at, without fetching anything."""

from collections.abc import Iterable

from activities.runner.git.access import git_environment
from activities.runner.git.commands import Git, GitFailed
from activities.runner.git.refs import candidates
from activities.runner.git.remote import parse_remote
from activities.runner.job import Source
from activities.runner.session import Session

ANSWER_SECONDS = 20

_LOG_BYTES = 16 * 1024
_LONGEST_CAUSE = 500


async def list_heads(session: Session, source: Source, branches: Iterable[str]) -> dict[str, str] | None:
    """By branch, of those that exist. As in a checkout, a tag will do. None means that git could not read it."""
    remote = parse_remote(source.url)
    env = await git_environment(session, "heads", remote, source.credential)
    git = Git(session, "heads", env, remote.scheme == "file")
    git.scratch.mkdir(parents=True)
    refs = {name: _refs(name) for name in branches}
    patterns = [ref for choices in refs.values() for ref in choices]
    try:
        listed = await git.run("list", git.scratch, "ls-remote", "--", source.url, *patterns, failure="-")
    except GitFailed:
        return None
    commits = {ref: commit for commit, _, ref in (line.partition("\t") for line in listed.splitlines())}
    found = {name: [commits[ref] for ref in choices if ref in commits] for name, choices in refs.items()}
    return {name: hashes[0] for name, hashes in found.items() if hashes}


def _refs(name: str) -> list[str]:
    """Best first. `^{}` is the commit of an annotated tag."""
    return [f"{ref}{peeled}" for ref in candidates(name) for peeled in ("^{}", "")] if name else ["HEAD"]


def what_git_said(session: Session) -> str:
    """Without the advice that git ends with, which names no cause."""
    said = session.workdir.read_log(0, _LOG_BYTES).data.decode(errors="replace")
    told = said.partition("fatal: Could not read from remote repository")[0] or said
    lines = [line for line in told.splitlines() if not line.startswith("Warning: Permanently added")]
    return " ".join(" ".join(lines).split())[-_LONGEST_CAUSE:]
