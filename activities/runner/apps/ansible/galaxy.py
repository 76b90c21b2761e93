"""Installs a playbook's roles and collections.

What floats, such as a branch or a range of versions, is resolved by the first task of a run that needs it, and goes
into the run's manifest. Each role, and the collections together, are then cached under their exact versions.
"""

import asyncio
import json
import os
import re
from collections.abc import Awaitable, Callable
from pathlib import Path

from activities.runner.apps.ansible import requirements
from activities.runner.apps.ansible.commands import Commands
from activities.runner.apps.ansible.config import COLLECTIONS, ROLES, Config
from activities.runner.apps.ansible.galaxy_cache import Cache, digest
from activities.runner.apps.ansible.requirements import Entry
from activities.runner.job import JobFailed, reporting
from activities.runner.session import Session

Versions = dict[str, str]
"""Of collections, by name."""

_COMMIT = re.compile(r"[0-9a-f]{40,64}")
_EXACT_VERSION = re.compile(r"=*\d[\w.+-]*")


async def install(session: Session, commands: Commands, config: Config, root: Path, beside: Path) -> list[Path]:
    """Returns the folders that hold `roles` or `collections`."""
    wanted = requirements.read(session, root, config.cwd, beside)
    if not (wanted.roles or wanted.collections):
        return []
    cache, note = Cache(session), f"used-{digest(vars(wanted), config.text)}"
    if session.job.params.skip_galaxy_install:
        return _used_before(cache, note)
    galaxy = _Galaxy(session, commands, config, cache)
    folders = await galaxy.roles(wanted.roles)
    if wanted.collections:
        folders.append(await galaxy.collections(wanted.collections))
    cache.write_note(note, [folder.name for folder in folders])
    return folders


def search_paths(config: Config, folders: list[Path]) -> dict[str, str]:
    env: dict[str, str] = {}
    for setting, kind in ((ROLES, "roles"), (COLLECTIONS, "collections")):
        if found := [folder / kind for folder in folders if (folder / kind).is_dir()]:
            env |= config.with_first(setting, *found)
    return env


def _used_before(cache: Cache, note: str) -> list[Path]:
    if not (notes := cache.entries(note) or cache.entries("used-*")):
        # An earlier release kept each whole install in one folder, under a bare digest.
        return cache.entries("[0-9a-f]" * 32)[:1]
    return [folder for name in cache.read_note(notes[0].name) if (folder := cache.use(Path(name).name))]


class _Galaxy:
    def __init__(self, session: Session, commands: Commands, config: Config, cache: Cache) -> None:
        self._session, self._commands, self._config, self._cache = session, commands, config, cache

    async def roles(self, wanted: list[Entry]) -> list[Path]:
        """With their dependencies. As in `ansible-galaxy`, the first role of a name wins."""
        folders: dict[str, Path] = {}
        queue = list(wanted)
        for role in queue:
            if role["name"] not in folders:
                folders[role["name"]] = folder = await self._role(role)
                queue += requirements.dependencies(self._session, folder / "roles" / role["name"])
        return list(folders.values())

    async def _role(self, role: Entry) -> Path:
        source, version = role["src"], role["version"]
        mark = ""
        if role["scm"] == "git":
            role = role | {"version": await self._commit(source, version)}
        elif not self._local_state(role) and not re.search(r"\d", version or source.partition("://")[2].split("/")[-1]):
            # Only Galaxy can tell what "the latest" is, and only by installing it.
            mark = await self._resolved(f"{source} {version}", lambda: self._latest_role(role))
            role = role | {"version": "" if mark.startswith("download ") else mark} if not version else role
        name = self._role_name(role, mark)
        return self._cache.use(name) or await self._install("role", [role], lambda _: name)

    def _role_name(self, role: Entry, mark: str) -> str:
        return f"role-{digest(role, mark, self._config.text, self._local_state(role))}"

    async def _latest_role(self, role: Entry) -> str:
        """Its release. A branch's archive has none, so this download stands for one."""

        def mark_in(folder: Path) -> str:
            info = self._session.read_text(folder / "roles" / role["name"] / "meta" / ".galaxy_install_info")
            release = re.search(r"(?m)^version: '?([\w.+-]*\d[\w.+-]*)'?$", info)
            return release[1] if release else f"download {digest(self._session.job.key)[:12]}"

        def name_of(folder: Path) -> str:
            mark = mark_in(folder)
            return self._role_name(role if mark.startswith("download ") else role | {"version": mark}, mark)

        return mark_in(await self._install("role", [role], name_of))

    async def collections(self, wanted: list[Entry]) -> Path:
        """Together, since `ansible-galaxy` must find versions of their dependencies that suit them all."""
        entries = [
            each | {"version": await self._commit(each["name"], each["version"])} if each["type"] == "git" else each
            for each in wanted
        ]
        prefix = f"collections-{digest(entries, self._config.text, self._local_state(entries))}"

        async def installed(versions: Versions, seed: Path | None = None) -> Path:
            exact = [each for each in entries if each["name"] not in versions]
            exact += [_named(entries, name) | {"version": version} for name, version in sorted(versions.items())]
            return await self._install("collection", exact, lambda made: f"{prefix}-{digest(_versions(made))}", seed)

        async def cached(versions: Versions) -> Path:
            for folder in self._cache.entries(f"{prefix}-*"):
                if versions.items() <= _versions(folder).items() and self._cache.use(folder.name):
                    return folder
            return await installed(versions)

        floating = {each["name"]: f"{each['name']} {each['version']}" for each in entries if _floats(each)}
        last = next(iter(self._cache.entries(f"{prefix}-*")), None)
        # One that the machine itself provides is never installed, so there is nothing to update.
        unresolved = [name for name in floating if not last or name in _versions(last)]
        fixed = {name: version for name in floating if (version := self._known(floating[name]))}
        if set(unresolved) - set(fixed):
            found = _versions(await installed(fixed, last))
            for name in floating.keys() & found.keys():
                fixed[name] = await self._offer(floating[name], found[name])
        # Their dependencies float too.
        found = _versions(folder := await cached(fixed))
        if not (needed := {name: found[name] for name in sorted(found.keys() - {each["name"] for each in entries})}):
            return folder
        subject = f"dependencies of collections {digest(entries, sorted(fixed.items()))[:12]}"
        listed = await self._offer(subject, ", ".join(f"{name}:{version}" for name, version in needed.items()))
        return await cached(fixed | dict(re.findall(r"(\w+\.\w+):([^, ]+)", listed)))

    async def _commit(self, url: str, version: str) -> str:
        if _COMMIT.fullmatch(version):
            return version
        url, ref = url.removeprefix("git+").partition("#")[0], "HEAD" if version in ("", "*") else version
        return await self._resolved(f"{url} {ref}", lambda: self._look_up(url, ref))

    async def _look_up(self, url: str, ref: str) -> str:
        """A tag is looked up once. What is no branch or tag, such as a short hash, is left to `ansible-galaxy`."""
        note = f"tag-{digest(url, ref)}"
        if tagged := self._cache.read_note(note):
            return str(tagged)
        short = re.sub(r"^(refs/heads|refs/tags|origin)/", "", ref)
        names = [f"refs/tags/{short}^{{}}", f"refs/tags/{short}", f"refs/heads/{ref}", f"refs/heads/{short}", ref]
        trust = ["-c", "http.sslVerify=false"] if self._config.galaxy_ignores_certificates() else []
        step = f"git-{digest(url, ref)}"
        output = self._session.workdir.path / step
        argv = ["git", *trust, "ls-remote", "--", url, *names]
        await self._commands.run(step, argv, self._config.cwd, self._config.env, "", stdout_file=output)
        refs: dict[str, str] = {
            name: commit for commit, name in re.findall(r"(\w+)\t(\S+)", self._session.read_text(output))
        }
        name = next(filter(refs.__contains__, names), "")
        if not name and not re.fullmatch(r"[0-9a-f]{4,}", ref):
            raise JobFailed(f'The requirement "{_shown(url)}" has no branch or tag "{ref}".')
        if not name or name.startswith("refs/tags/"):
            self._cache.write_note(note, refs.get(name, ref))
        return refs.get(name, ref)

    def _known(self, requirement: str) -> str | None:
        name = _shown(requirement)
        return self._session.job.requirements.get(name) or self._session.recall(f"resolved {name}").get("version")

    async def _resolved(self, requirement: str, resolve: Callable[[], Awaitable[str]]) -> str:
        return self._known(requirement) or await self._offer(requirement, await resolve())

    async def _offer(self, requirement: str, version: str) -> str:
        """Returns the version that the run was offered first."""
        if known := self._known(requirement):
            return known
        with reporting():
            version = await self._session.reporter.pin_requirement(_shown(requirement), version)
        self._session.remember(f"resolved {_shown(requirement)}", version=version)
        return version

    def _local_state(self, entries: object) -> str:
        """What is installed from the repository itself changes with the repository."""
        words = re.findall(r"[\w./-]+", re.sub(r"\S+://\S+", "", json.dumps(entries, default=str)))
        if any(re.search(r"[./]", word) and os.path.exists(self._config.cwd / word) for word in words):
            return str(self._session.details.get("commit_hash") or self._session.job.key)
        return ""

    async def _install(
        self, kind: str, entries: list[Entry], name_of: Callable[[Path], str], seed: Path | None = None
    ) -> Path:
        """With an earlier install as `seed`, only what is newer is downloaded."""
        session, config, step = self._session, self._config, f"galaxy-{digest(entries)}"
        fresh, result = session.workdir.path / step, f"{step}-installed"
        if not session.recall(result):
            (fresh / f"{kind}s").mkdir(parents=True, exist_ok=True)
            if seed and not session.recall(step):
                # As a command of the task, which cannot be led to files that are hidden from it.
                await session.run(f"{step}-copy", ["cp", "-a", f"{seed}/.", fresh], cwd=fresh, install_hint="")
            listed = session.write_file(f"{step}.yml", json.dumps({f"{kind}s": entries}, default=str))
            options = ["--no-deps"] if kind == "role" else ["--upgrade"] if seed else []
            argv = ["ansible-galaxy", kind, "install", *options, "-r", str(listed)]
            await self._commands.run(step, argv, config.cwd, config.env | search_paths(config, [fresh]), "")
            session.remember(result, folder=name_of(fresh))
        name: str = session.recall(result)["folder"]
        await asyncio.to_thread(self._cache.publish, fresh, name)
        return self._cache.folder / name


def _floats(collection: Entry) -> bool:
    return collection["type"] == "galaxy" and not _EXACT_VERSION.fullmatch(collection["version"])


def _named(entries: list[Entry], name: str) -> Entry:
    return next((each for each in entries if each["name"] == name), {"name": name})


def _versions(folder: Path) -> Versions:
    """Of the collections that came from a Galaxy server, each of which has such a folder beside it."""
    infos = sorted(folder.glob("collections/ansible_collections/*-*.info"))
    return dict(path.stem.split("-", 1) for path in infos)


def _shown(requirement: str) -> str:
    """Every member of the project can read the manifest, and a URL may hold a token."""
    return re.sub(r"(?<=://)[^/]*@|\?\S*", "", requirement).strip()
