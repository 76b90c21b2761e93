"""Works out the policy of a runner: what there is to hide on this machine, and which means the system offers."""

import json
import logging
import os
import stat
import subprocess
import sys
from collections.abc import Iterable, Iterator
from pathlib import Path
from typing import Literal

from activities.runner.isolation import sandboxes
from activities.runner.isolation.policy import Means, Policy, is_within
from activities.runner.isolation.read_only import homes, own_code, with_read_only
from activities.runner.process.interpreter import python_module
from temporal_workflows.errors import Unavailable

logger = logging.getLogger(__name__)

Wish = Means | Literal["auto"]

_IN_THE_ACCOUNTS_HOME = (".ssh", ".pgpass", ".pg_service.conf", ".postgresql")


def choose_policy(
    wish: Wish,
    directory: Path,
    search_path: str,
    hidden: Iterable[Path],
    read_only: Iterable[Path],
    writable: Iterable[Path],
) -> Policy:
    """`directory` is the runner's, and exists with its `jobs`. `search_path` is the tasks' `PATH`."""
    secret = _outermost([directory, *hidden, *_of_the_account()])
    exceptions = [path for path in _outermost(writable) if not is_within(path, secret)]
    policy = Policy("none", str(directory), secret, [], [], exceptions, [], [])
    if wish == "none" or (wish == "auto" and sys.platform != "linux"):
        return policy
    if needed := next((path for path in _outermost(own_code()) if is_within(path, secret)), None):
        raise Unavailable(f"Tasks need {needed}, which would be hidden from them. Install Signalbox outside its data.")
    policy, refusals = with_read_only(policy, search_path, read_only), []
    for means in ("namespaces", "landlock") if wish == "auto" else (wish,):
        if not (refusal := _refusal(policy._replace(means=means))):
            return policy._replace(means=means)
        refusals.append(f"{means} ({refusal})")
    if wish != "auto":
        raise Unavailable(f"This system does not offer isolation by {refusals[0]}.")
    logger.warning("Tasks are not isolated. This system offers neither %s.", " nor ".join(refusals))
    return policy


def _refusal(policy: Policy) -> str | None:
    argv, options = python_module(sandboxes.__name__)
    tried = subprocess.run([*argv, json.dumps(policy)], capture_output=True, text=True, check=False, **options)
    return tried.stderr.strip().rpartition("\n")[2] or "it was killed" if tried.returncode else None


def _outermost(paths: Iterable[Path]) -> list[str]:
    real = {os.path.realpath(path) for path in paths if os.path.exists(path)}
    return sorted(path for path in real if not is_within(path, real - {path}))


def _of_the_account() -> Iterator[Path]:
    """Its credentials, and the ways by which it could start a process outside or read a disk directly."""
    yield from (home / name for home in homes() for name in _IN_THE_ACCOUNTS_HOME)
    yield from (Path(f"/run/user/{os.geteuid()}", name) for name in ("bus", "systemd"))
    if os.geteuid() == 0:
        yield from (Path("/run/systemd/private"), Path("/run/dbus/system_bus_socket"))
    for name in ("PGPASSFILE", "PGSSLKEY", "CREDENTIALS_DIRECTORY"):
        yield from map(Path, filter(None, [os.environ.get(name)]))
    with os.scandir("/dev") as devices:
        for device in devices:
            if stat.S_ISBLK(device.stat(follow_symlinks=False).st_mode) and os.access(device, os.R_OK):
                yield Path(device)
