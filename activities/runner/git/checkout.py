"""Makes a task's private clone. Each step can be cut off by a restart, and is then done again or recalled."""

import asyncio
import re
from pathlib import Path
from typing import NamedTuple

from activities.runner.git import clone_files, lfs
from activities.runner.git.commands import Git, GitFailed
from activities.runner.git.mirror import Mirror
from activities.runner.git.refs import BRANCHES, TAGS
from activities.runner.git.submodules import check_out_submodules
from activities.runner.job import JobFailed, Source, reporting

# Each fetch that brings something adds a pack, and git slows down with many.
_MOST_PACKS = 20
_LONGEST_MESSAGE = 1000
_FULL_HASH = re.compile(r"[0-9a-f]{40}|[0-9a-f]{64}")


class Commit(NamedTuple):
    hash: str
    message: str


class Checkout:
    def __init__(self, git: Git, source: Source, root: Path) -> None:
        self._git, self._session, self._source, self._root = git, git.session, source, root
        self._mirror = Mirror.of(git.session.machine.directory, git.session.job.project_id, source.url)
        self._cached, self._git_directory = git.scratch / "cached", root / ".git"

    async def make(self) -> Commit:
        wanted = await self._begin()
        commit = await self._from_cache(wanted) if wanted else None
        if commit is None:
            await self._clone()
            commit = await self._obtain(wanted) if wanted else await self._head_for_the_run()
        try:
            await self._write_files(commit)
        except GitFailed as failed:
            if not (cause := lfs.failure(self._session)):
                # The fault may be a damaged object, which would fail every later task too.
                await asyncio.to_thread(self._mirror.discard, self._git.scratch)
            raise cause or failed from None
        try:
            await check_out_submodules(self._git, self._root)
        except GitFailed as failed:
            raise lfs.failure(self._session) or failed from None
        return commit

    async def _begin(self) -> str | None:
        """Returns the commit asked for at first. After a restart the job may name one that was pinned since."""
        step = self._git.step_name("begun")
        if not (begun := self._session.recall(step)):
            self._git.scratch.mkdir(parents=True, exist_ok=True)
            self._root.mkdir(parents=True, exist_ok=True)
            await asyncio.to_thread(self._mirror.copy_to, self._cached)
            begun = {"commit": self._source.commit and self._source.commit.lower(), "cached": self._cached.exists()}
            self._session.remember(step, **begun)
        wanted: str | None = begun["commit"]
        return wanted

    @property
    def _had_mirror(self) -> bool:
        return bool(self._session.recall(self._git.step_name("begun"))["cached"])

    async def _from_cache(self, wanted: str) -> Commit | None:
        commit = await self._look_up("in-cache", self._cached, wanted) if self._had_mirror else None
        if commit and self._cached.exists():
            self._cached.rename(self._git_directory)
        return commit

    async def _clone(self) -> None:
        step, git, url = self._git.step_name("cloned"), self._git, self._source.url
        if self._session.recall(step):
            return
        borrow = [f"--reference-if-able={self._cached}"] if self._had_mirror else []
        clone = ["clone", "--quiet", "--no-checkout", "--template=", "--origin=origin", *borrow, "--", url, "."]
        await git.run("clone", self._root, *clone, banner=f"Fetching {url}", failure=f'Could not fetch "{url}".')
        has_news = clone_files.count_packs(self._git_directory) > 0
        await asyncio.to_thread(clone_files.take_borrowed_objects, self._git_directory, self._cached)
        if has_news or clone_files.read_refs(self._git_directory) != clone_files.read_refs(self._cached):
            await self._update_mirror()
        self._session.remember(step, done=True)

    async def _update_mirror(self) -> None:
        if clone_files.count_packs(self._git_directory) > _MOST_PACKS:
            # A run may still need a commit that a forced push has dropped.
            await self._git.run("repack", self._root, "repack", "-adq", "--keep-unreachable", failure=None)
        await asyncio.to_thread(self._mirror.replace_with, self._git_directory, self._git.scratch)

    async def _head_for_the_run(self) -> Commit:
        step = self._git.step_name("branch")
        if not self._session.recall(step):
            self._session.remember(step, target=await self._branch_target())
        head = await self._look_up("head", self._git_directory, self._session.recall(step)["target"], peel=True)
        if head is None:
            raise JobFailed(f'"{self._source.branch or "HEAD"}" does not name a commit of the repository.')
        with reporting():
            pinned = await self._session.reporter.pin_commit(self._source, head.hash)
        return head if pinned == head.hash else await self._obtain(pinned)

    async def _branch_target(self) -> str:
        refs, name = clone_files.read_refs(self._git_directory), self._source.branch
        if ref := refs.find(name):
            return refs.targets[ref]
        if name.startswith("refs/") and not name.startswith((BRANCHES, TAGS)):
            # Such as a pull request's, which a clone leaves out.
            fetch = "fetch", "--quiet", "--", "origin", name
            await self._git.run("fetch-ref", self._root, *fetch, failure=f'Could not fetch "{name}".')
            return "FETCH_HEAD"
        if name:
            raise JobFailed(f'The repository has no branch or tag "{name}".')
        if refs.head in refs.targets or _FULL_HASH.fullmatch(refs.head):
            return refs.targets.get(refs.head, refs.head)
        raise JobFailed("The repository has no default branch. Name a branch, or push one if it is empty.")

    async def _obtain(self, wanted: str) -> Commit:
        """A commit that is on no branch, such as a pull request's, has to be asked for by its hash."""
        commit = await self._look_up("in-clone", self._git_directory, wanted)
        if commit is None and _FULL_HASH.fullmatch(wanted):
            await self._git.run("fetch", self._root, "fetch", "--quiet", "--", "origin", wanted, failure=None)
            commit = await self._look_up("fetched", self._git_directory, wanted)
        if commit is None:
            raise JobFailed(f'The repository has no commit "{wanted}".')
        return commit

    async def _look_up(self, step: str, git_directory: Path, target: str, *, peel: bool = False) -> Commit | None:
        """Without `peel`, a short hash must be that of the commit itself, and not the name of a tag.

        A full hash may be an annotated tag's, as in the webhook of its push.
        """
        show = ["rev-list", "--ignore-missing", "--no-walk", "--format=%s", "--end-of-options", target, "--"]
        shown = await self._git.run(step, self._git.scratch, f"--git-dir={git_directory}", *show, failure=None)
        found, _, message = shown.removeprefix("commit ").partition("\n")
        is_it = found and (peel or found.startswith(target) or len(found) == len(target))
        return Commit(found, message.strip()[:_LONGEST_MESSAGE]) if is_it else None

    async def _write_files(self, commit: Commit) -> None:
        refs = clone_files.read_refs(self._git_directory)
        ref = refs.find(self._source.branch or refs.head) or ""
        branch = ref.removeprefix(BRANCHES) if ref.startswith(BRANCHES) else None
        where = ["-B", branch] if branch else ["--detach"]
        if branch and ref != refs.head:
            clone_files.track(self._git_directory, branch)
        await self._git.run(
            "checkout",
            self._root,
            *("checkout", "--quiet", "--force", *where, commit.hash, "--"),
            banner=f"Checking out {commit.hash}",
            failure=f"The commit {commit.hash} could not be checked out.",
        )
