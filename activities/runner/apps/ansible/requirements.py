"""Reads the roles and collections of Galaxy's requirements files, in each spelling that `ansible-galaxy` takes."""

import re
from collections.abc import Iterator
from dataclasses import dataclass, field
from itertools import product
from pathlib import Path
from typing import Any

import yaml

from activities.runner.job import JobFailed
from activities.runner.session import Session
from activities.runner.sources import inside

Entry = dict[str, Any]
"""A role has `name`, `src`, `scm` and `version`. A collection has `name`, `type` and `version`, and may have more."""

_FOLDERS = (".", "roles", "collections")
_SUFFIXES = (".yml", ".yaml")
_COLLECTION_NAME = re.compile(r"\w+\.\w+")


@dataclass
class Requirements:
    roles: list[Entry] = field(default_factory=list)
    collections: list[Entry] = field(default_factory=list)


def read(session: Session, root: Path, cwd: Path, beside: Path) -> Requirements:
    found = Requirements()
    places = product((root, cwd, beside), _FOLDERS, _SUFFIXES)
    for path in dict.fromkeys(base / folder / f"requirements{suffix}" for base, folder, suffix in places):
        if path.is_relative_to(root) and path.is_file():
            name = str(path.relative_to(root))
            try:
                _add(found, session, _load(session, inside(root, name, "requirements file")), cwd)
            except (yaml.YAMLError, ValueError) as error:
                raise JobFailed(f'The requirements file "{name}" is invalid: {error}') from error
    return found


def dependencies(session: Session, role: Path) -> Iterator[Entry]:
    """Those of an installed role that Galaxy would fetch. A bare name is a role that is already there."""
    for name, suffix in product(("main", "requirements"), _SUFFIXES):
        if (path := role / "meta" / f"{name}{suffix}").is_file():
            try:
                content = _load(session, path)
                listed = content.get("dependencies") if name == "main" and isinstance(content, dict) else content
                roles = [*map(_role, _list(listed))]
            except (yaml.YAMLError, ValueError) as error:
                raise JobFailed(f'"meta/{path.name}" of the role "{role.name}" is invalid: {error}') from error
            yield from (each for each in roles if each["scm"] or "." in each["name"] + each["src"])


def _load(session: Session, path: Path) -> Any:
    return yaml.safe_load(session.read_text(path))


def _add(found: Requirements, session: Session, content: Any, cwd: Path) -> None:
    sections = content if isinstance(content, dict) else {"roles": content}
    if sections.keys() - {"roles", "collections"}:
        raise ValueError('it may have only "roles" and "collections".')
    for written in _list(sections.get("roles")):
        if isinstance(written, dict) and "include" in written:
            if not (path := cwd / str(written["include"])).is_file():
                raise ValueError(f'it includes "{written["include"]}", which does not exist.')
            found.roles += map(_role, _list(_load(session, path)))
        else:
            found.roles.append(_role(written))
    found.collections += map(_collection, _list(sections.get("collections")))


def _list(content: Any) -> list[Any]:
    if not isinstance(content or [], list) or not all(isinstance(each, str | dict) for each in content or []):
        raise ValueError("roles and collections must be lists of names or mappings.")
    return content or []


def _role(written: str | Entry) -> Entry:
    if isinstance(written, str):
        written = dict(zip(("src", "version", "name"), written.strip().split(",", 2), strict=False))
    name = written.get("role") or written.get("name")
    if not (src := str(written.get("src") or name or "")):
        raise ValueError('a role needs "src" or "name".')
    scm = written.get("scm")
    if "+" in src:
        scm, src = src.split("+", 1)
    elif "github.com" in src and "http" in src and not src.endswith(".tar.gz"):
        scm = "git"
    if not name:
        name = re.sub(r"\.git$|\.tar\.gz$", "", src.rpartition("/")[2]) if re.search("://|@", src) else src
    return {"name": str(name), "src": src, "scm": scm, "version": str(written.get("version") or "")}


def _collection(written: str | Entry) -> Entry:
    entry = {"name": written} if isinstance(written, str) else dict(written)
    name, version = str(entry.get("name") or ""), str(entry.get("version") or "*")
    kind = entry.get("type") or ("galaxy" if _COLLECTION_NAME.fullmatch(name) else None)
    if kind == "git" or (not kind and name.startswith(("git+", "git@"))):
        url, _, after_comma = str(entry.get("source") or name).partition(",")
        return {"name": url, "type": "git", "version": after_comma or version}
    return {**entry, "name": name or None, "type": kind, "version": version}
