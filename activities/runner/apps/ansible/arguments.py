"""The options of `ansible-playbook`. Each is one `--name=value` word, so no value can become an option."""

import os
import re
from collections.abc import Iterator
from pathlib import Path

from activities.runner.apps.ansible.variables import variable_files
from activities.runner.job import Credential, JobFailed, JobInventory
from activities.runner.session import Session
from activities.runner.sources import check_out, inside
from temporal_workflows.graph.model import AppParams

_DEFAULT_VERBOSITY = 4


async def options(session: Session, root: Path, cwd: Path) -> list[str]:
    job = session.job
    if job.inventory is None:
        raise JobFailed("An Ansible task needs an inventory.")
    _check_limit(job.params.limit or [], root, cwd)
    return [
        f"--inventory={await _inventory(session, job.inventory, root)}",
        *_login(session, job.inventory.credential, "user", "connection-password-file"),
        *_login(session, job.inventory.become, "become-user", "become-password-file"),
        *_modes(job.params),
        *_vaults(session, root),
        *(f"--extra-vars=@{path}" for path in variable_files(session)),
        *job.template_arguments.get("default", ()),
        *_selection(job.params),
        *job.task_arguments.get("default", ()),
    ]


async def _inventory(session: Session, inventory: JobInventory, root: Path) -> Path:
    if inventory.type != "file":
        return session.write_pasted("hosts.yml" if inventory.type == "static-yaml" else "hosts", inventory.content)
    if not inventory.content:
        raise JobFailed("The inventory has no path.")
    if inventory.content.startswith("/"):
        return _on_runner(session, inventory.content)
    if inventory.source:
        root = await check_out(session, inventory.source, "inventory")
    return inside(root, inventory.content, "inventory")


def _on_runner(session: Session, path: str) -> Path:
    """Ansible reads it, so it gives a task nothing that a play could not read."""
    if session.is_hidden(os.path.realpath(path)):
        raise JobFailed(f'The inventory "{path}" is hidden from tasks. Move it, or put it in a repository.')
    if not os.path.exists(path):
        raise JobFailed(f'The inventory "{path}" does not exist on the runner. Put it there, or in a repository.')
    return Path(path)


def _login(session: Session, key: Credential | None, user_option: str, password_option: str) -> Iterator[str]:
    if key and key.login:
        yield f"--{user_option}={key.login}"
    if key and key.password:
        # Ansible strips the spaces around a password that it reads from a file, but not from a program.
        session.write_file(f"{password_option}.txt", key.password)
        program = session.write_file(password_option, '#!/bin/sh\nexec cat "$0.txt"\n', 0o700)
        yield f"--{password_option}={program}"


def _modes(params: AppParams) -> Iterator[str]:
    if params.debug:
        yield "-" + "v" * (params.debug_level or _DEFAULT_VERBOSITY)
    if params.diff:
        yield "--diff"
    if params.dry_run:
        yield "--check"


def _vaults(session: Session, root: Path) -> Iterator[str]:
    for number, vault in enumerate(session.job.vaults):
        if vault.script:
            path = inside(root, vault.script, "vault script")
            if not os.access(path, os.X_OK):
                # Ansible would take the script's text for the password.
                raise JobFailed(f'The vault script "{vault.script}" is not executable.')
        else:
            path = session.write_file(f"vault-{number}", vault.password or "")
        yield f"--vault-id={vault.name or 'default'}@{path}"


def _selection(params: AppParams) -> Iterator[str]:
    for option, names in (("limit", params.limit), ("tags", params.tags), ("skip-tags", params.skip_tags)):
        if names:
            yield f"--{option}={','.join(names)}"


def _check_limit(limit: list[str], root: Path, cwd: Path) -> None:
    text = ",".join(limit)
    if limit and not re.search(r"[^\s,:\[\]]", text):
        raise JobFailed("The limit names no host. Ansible would take that to mean all of them.")
    # `@name` makes Ansible read a file, and log each line of it that is not a host.
    for part in text.split(","):
        for name in {part.strip(), *re.split(r"[\s:\[\]]", part)}:
            if name.startswith("@"):
                inside(root, os.path.join(cwd.relative_to(root), name[1:]), "limit file")
