"""Installs a playbook's roles and collections, once for each content of its requirements files.

A task installs into its own directory and then renames that into its template's cache. So a folder
of the cache is always whole and never changes, and tasks need no lock to share it.
"""

import asyncio
import hashlib
import os
import re
import time
from contextlib import suppress
from itertools import product
from pathlib import Path

from activities.runner.apps.ansible.commands import Commands
from activities.runner.apps.ansible.config import COLLECTIONS, ROLES, Config
from activities.runner.session import Session
from activities.runner.sources import inside
from activities.runner.workdir import remove

_FOLDERS = (".", "roles", "collections")
_NAMES = ("requirements.yml", "requirements.yaml")
_KEPT_SECONDS = 7 * 24 * 3600


async def install(session: Session, commands: Commands, config: Config, root: Path, beside: Path) -> Path | None:
    """Returns the folder that holds `roles` and `collections`, if there is one."""
    job = session.job
    files = _requirements(session, root, [root, config.cwd, beside])
    if not files:
        return None
    cache = session.machine.directory / "galaxy" / f"{job.project_id}-{job.template_id}"
    cache.mkdir(mode=0o700, parents=True, exist_ok=True)
    installed = session.share(cache) / _digest(session, config, files)
    if not installed.exists() and job.params.skip_galaxy_install:
        if not (earlier := _by_last_use(cache)):
            return None
        installed = earlier[-1]
    if not installed.exists():
        fresh = await _install_afresh(session, commands, config, files)
        await asyncio.to_thread(_publish, fresh, installed)
    os.utime(installed)
    return installed


def search_paths(config: Config, installed: Path) -> dict[str, str]:
    return config.with_first(ROLES, installed / "roles") | config.with_first(COLLECTIONS, installed / "collections")


def _requirements(session: Session, root: Path, bases: list[Path]) -> dict[Path, str]:
    found = {}
    for base, folder, name in product(bases, _FOLDERS, _NAMES):
        path = base / folder / name
        if path.is_relative_to(root) and path.is_file():
            text = session.read_text(inside(root, str(path.relative_to(root)), "requirements file"))
            # `ansible-galaxy` refuses a file that holds only comments.
            if re.sub(r"(?m)#.*|^---|^\.\.\.", "", text).strip():
                found[path] = text
    return found


def _digest(session: Session, config: Config, files: dict[Path, str]) -> str:
    parts = [*files.values(), config.text]
    if any(_names_a_local_path(text, config.cwd) for text in files.values()):
        # What is installed from the repository itself changes with the repository.
        parts.append(session.details.get("commit_hash") or session.job.key)
    return hashlib.sha256("\0".join(parts).encode(errors="surrogateescape")).hexdigest()[:32]


def _names_a_local_path(text: str, cwd: Path) -> bool:
    words = re.findall(r"[\w./-]+", re.sub(r"#.*|\S+://\S+", "", text))
    return any(re.search(r"[./]", word) and os.path.exists(cwd / word) for word in words)


async def _install_afresh(session: Session, commands: Commands, config: Config, files: dict[Path, str]) -> Path:
    fresh = session.workdir.path / "galaxy"
    fresh.mkdir(exist_ok=True)
    env = config.env | search_paths(config, fresh)
    for number, path in enumerate(files):
        await commands.run(f"galaxy-{number}", ["ansible-galaxy", "install", "-r", str(path)], config.cwd, env, "")
    return fresh


def _publish(fresh: Path, installed: Path) -> None:
    os.utime(fresh)
    try:
        fresh.rename(installed)
    except OSError:
        if not installed.exists():  # Otherwise another task has just installed the same.
            raise
    for folder in _by_last_use(installed.parent):
        if _last_use(folder) < time.time() - _KEPT_SECONDS:
            with suppress(FileNotFoundError):
                # Moved away first, so that a crash leaves no half of it in the cache.
                remove(folder.rename(fresh.with_name(f"expired-{folder.name}")))


def _by_last_use(cache: Path) -> list[Path]:
    return sorted(cache.glob("*"), key=_last_use)


def _last_use(folder: Path) -> float:
    with suppress(FileNotFoundError):
        return folder.stat().st_mtime
    return 0
