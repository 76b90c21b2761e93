"""Sets this machine's runner up: what its tasks inherit, and what is kept from them."""

import os
import sys
from collections.abc import Iterable, Iterator
from contextlib import suppress
from importlib.metadata import version
from pathlib import Path
from socket import gethostname

from platformdirs import user_cache_path
from sqlalchemy import make_url

from activities.runner.protocol import Station
from activities.runner.runner import Runner
from signalbox.client.login import login_file
from signalbox.settings import Settings
from temporal_workflows.errors import Invalid


def open_runner(settings: Settings, closed_ports: Iterable[int] = ()) -> Runner:
    # Only what exists can be hidden, and the usual order is `serve`, then `login`. A home may be read-only.
    with suppress(OSError):
        login_file().parent.mkdir(0o700, parents=True, exist_ok=True)
    programs = [user_cache_path("signalbox"), *filter(None, [settings.temporal_binary, settings.web_dir])]
    hidden = [settings.data_dir, login_file().parent, *_credentials(settings)]
    hidden += [*_paths(settings.hide_from_tasks, "--hide-from-tasks")]
    writable = [*_paths(settings.writable_by_tasks, "--writable-by-tasks")]
    cgroups = _paths(settings.cgroups, "--cgroups")
    directory, env = settings.data_dir / "runner", _task_environment(settings)
    return Runner(directory, env, settings.isolation, hidden, programs, writable, closed_ports, cgroups)


def station_for(runner: Runner, settings: Settings) -> Station:
    return Station(
        name=runner.name,
        state_store=runner.state_store,
        host=gethostname(),
        version=version("signalbox"),
        isolation=runner.isolation,
        allow_unisolated=settings.allow_unisolated,
        capacity=settings.max_parallel_tasks,
        contact_seconds=settings.contact_seconds,
    )


def _task_environment(settings: Settings) -> dict[str, str]:
    """A task inherits nothing else. Programs installed beside Signalbox, such as Ansible, are found too."""
    path = os.pathsep.join([os.environ.get("PATH", os.defpath), str(Path(sys.executable).parent)])
    forwarded = settings.forward_env.replace(",", " ").split()
    return {"PATH": path, "LANG": "C.UTF-8", **{name: os.environ[name] for name in forwarded if name in os.environ}}


def _credentials(settings: Settings) -> Iterator[Path]:
    yield from filter(None, [settings.runner_token_file, settings.temporal_tls_key])
    if (agent := os.environ.get("SSH_AUTH_SOCK")) and "SSH_AUTH_SOCK" not in _task_environment(settings):
        yield Path(agent)
    if not settings.database_url:
        return
    url = make_url(settings.database_url)
    if url.get_backend_name() == "sqlite":
        yield from (Path(f"{url.database}{suffix}") for suffix in ("", "-wal", "-shm"))
        return
    yield from (Path(path) for name in ("passfile", "sslkey") for path in url.normalized_query.get(name, ()))
    # Through its socket, PostgreSQL usually lets in whoever has the server's account.
    folders = url.normalized_query.get("host") or ([] if url.host else ["/var/run/postgresql", "/tmp"])
    yield from (socket for folder in folders if folder.startswith("/") for socket in Path(folder).glob(".s.PGSQL.*"))


def _paths(names: str, option: str) -> Iterator[Path]:
    for name in filter(None, map(str.strip, names.split(","))):
        if not (path := Path(name).expanduser()).exists():
            raise Invalid(f"{path} does not exist; check {option}.")
        yield path
