"""Adds to Ansible's search paths. A variable replaces what `ansible.cfg` says, so it must repeat that.

`ansible-config` could tell the same, but takes as long to start as a short play takes to run.
"""

import configparser
import os
import stat
from collections.abc import Iterator, Mapping
from contextlib import suppress
from pathlib import Path
from string import Template
from typing import NamedTuple

from activities.runner.session import Session


class SearchPath(NamedTuple):
    variable: str
    key: str
    default: str


CALLBACKS = SearchPath(
    "ANSIBLE_CALLBACK_PLUGINS", "callback_plugins", "{home}/plugins/callback:/usr/share/ansible/plugins/callback"
)
ROLES = SearchPath("ANSIBLE_ROLES_PATH", "roles_path", "{home}/roles:/usr/share/ansible/roles:/etc/ansible/roles")
COLLECTIONS = SearchPath(
    "ANSIBLE_COLLECTIONS_PATH", "collections_path", "{home}/collections:/usr/share/ansible/collections"
)


class Config:
    """The settings that Ansible would find by itself, started in this folder with these variables."""

    def __init__(self, session: Session, cwd: Path, env: Mapping[str, str]) -> None:
        self.cwd, self.env = cwd, dict(env)
        self.file = next((path for path in self._candidates() if os.access(path, os.R_OK)), None)
        self._parser = configparser.ConfigParser(inline_comment_prefixes=(";",), interpolation=None)
        self.text = ""
        # Ansible reports a broken file better than we could.
        with suppress(configparser.Error, OSError):
            self.text = session.read(self.file).decode(errors="surrogateescape") if self.file else ""
            self._parser.read_string(self.text)

    def with_first(self, setting: SearchPath, *folders: Path) -> dict[str, str]:
        """The variable that puts folders in front of the user's own."""
        home = self._paths("ANSIBLE_HOME", "home") or "~/.ansible"
        own = self._paths(setting.variable, setting.key) or setting.default.format(home=home)
        return {setting.variable: os.pathsep.join([*map(str, folders), own])}

    def galaxy_ignores_certificates(self) -> bool:
        value = self.env.get("ANSIBLE_GALAXY_IGNORE") or self._parser.get("galaxy", "ignore_certs", fallback="")
        return value.lower() in ("y", "yes", "on", "1", "true", "t")

    def _paths(self, variable: str, key: str) -> str:
        if variable in self.env or self.file is None:
            return self.env.get(variable, "")
        paths = filter(None, self._parser.get("defaults", key, fallback="").split(os.pathsep))
        # In the file, a relative path starts from the file's folder. Ansible expands the other kinds itself.
        folder = self.file.parent
        return os.pathsep.join(path if path.startswith(("~", "$", "{{")) else str(folder / path) for path in paths)

    def _candidates(self) -> Iterator[Path]:
        if "ANSIBLE_CONFIG" in self.env:
            path = self.cwd / self._expanded(self.env["ANSIBLE_CONFIG"])
            yield path / "ansible.cfg" if path.is_dir() else path
        if not self.cwd.stat().st_mode & stat.S_IWOTH:
            yield self.cwd / "ansible.cfg"
        yield Path(self._expanded("~/.ansible.cfg"))
        yield Path("/etc/ansible/ansible.cfg")

    def _expanded(self, path: str) -> str:
        """With the task's variables, where `os.path` would use the server's."""
        path = Template(path).safe_substitute(self.env, PWD=self.cwd)
        return self.env["HOME"] + path[1:] if path.startswith("~/") else path
