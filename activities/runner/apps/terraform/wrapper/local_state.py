"""Finds a local backend's files, and gives those that would vanish with the task a place that lasts."""

import errno
import fcntl
import json
import os
import shutil
from pathlib import Path
from typing import NamedTuple

from .settings import Refused, Settings

STATE, WORKSPACES = "terraform.tfstate", "terraform.tfstate.d"


class LocalBackend(NamedTuple):
    path: Path = Path(STATE)
    workspace_dir: Path = Path(WORKSPACES)

    def state_of(self, workspace: str) -> Path:
        return self.path if workspace == "default" else self.workspace_dir / workspace / STATE

    def under(self, directory: Path) -> "LocalBackend":
        return LocalBackend(*((directory / path).resolve() for path in self))

    def as_arguments(self) -> list[str]:
        return [f"-backend-config={name}={path}" for name, path in self._asdict().items()]


def _record() -> Path:
    return Path(os.environ.get("TF_DATA_DIR") or ".terraform", STATE)


def initialised_backend() -> LocalBackend | None:
    """What `init` recorded, which spares reading HCL. None is a remote backend."""
    if not _record().exists():
        return LocalBackend()
    backend = json.loads(_record().read_bytes()).get("backend") or {}
    if backend.get("type") != "local":
        return None
    return LocalBackend(**{name: Path(path) for name in LocalBackend._fields if (path := backend["config"].get(name))})


def lasting(backend: LocalBackend, settings: Settings) -> LocalBackend:
    return LocalBackend(*(_lasting_path(path, settings) for path in backend))


def _lasting_path(path: Path, settings: Settings) -> Path:
    full = (settings.unit / path).resolve()
    if full.is_relative_to(settings.root):
        return settings.lasting_root / full.relative_to(settings.root)
    if full.is_relative_to(Path(settings.job_directory).parent) or not (path.is_absolute() or settings.in_place):
        raise Refused(
            f'The local backend\'s path "{path}" leads out of the repository, to where state would be lost. '
            "Use a path inside the repository, or an absolute one that outlives the task."
        )
    return full


def prepare(state: Path, committed: Path) -> None:
    """Create the state file, from the one in the repository if nothing has been written yet.

    Terraform deletes a file that it created only to lock it, even while another task waits to write to it.
    """
    state.parent.mkdir(parents=True, exist_ok=True)
    if not state.exists():
        os.close(os.open(state, os.O_WRONLY | os.O_CREAT, 0o600))
    if state != committed and not state.stat().st_size and committed.is_file():
        with open(state, "r+b", buffering=0) as file:
            fcntl.lockf(file, fcntl.LOCK_EX)  # The lock that Terraform takes.
            if not file.read(1):
                if file.write(data := committed.read_bytes()) < len(data):
                    file.truncate(0)  # Or the next task would take the part for the state.
                    raise OSError(errno.ENOSPC, os.strerror(errno.ENOSPC), str(state))
                print("The state starts from the file in the repository, which is not read again.", flush=True)


def clear_the_way() -> None:
    """Let `init` take another path in this directory, which must be the task's own copy."""
    if not _record().exists():
        Path("signalbox_override.tf").write_text('terraform {\n  backend "local" {}\n}\n')
    # It would want to migrate these.
    Path(STATE).unlink(missing_ok=True)
    shutil.rmtree(WORKSPACES, ignore_errors=True)


def holds_resources(state: Path) -> bool:
    """A file that is encrypted or damaged may well hold some."""
    try:
        return bool(state.stat().st_size and json.loads(state.read_bytes()).get("resources", True))
    except FileNotFoundError:
        return False
    except ValueError:
        return True
