"""Makes sure that a task goes on from the state that the last one left.

Terraform notices a changed backend through `.terraform`, but every task has a new one.
"""

import glob
import hashlib
import os
from pathlib import Path

from .local_state import STATE, holds_resources
from .settings import Refused, Settings


def check_repository(settings: Settings) -> None:
    note = Path(settings.kept, "url")
    before = _read(note)
    states = (path for path in settings.lasting_root.rglob("*") if path.is_file() and path.suffix != ".backup")
    if before not in ("", settings.url) and not settings.reconfigure and any(map(holds_resources, states)):
        raise Refused(
            f'The state in {settings.lasting_root} was written for the repository "{before}". If this is the same '
            'one at a new URL, run once with "reconfigure". If it is not, add it as a new repository.'
        )
    _write(note, settings.url)


def check_place(settings: Settings, state: Path | None) -> None:
    """`state` is None for a remote backend."""
    user = f"{settings.template_id}\0{settings.root if settings.in_place else ''}\0{settings.directory}"
    note = Path(settings.kept, "last", hashlib.sha256(f"{user}\0{settings.workspace}".encode()).hexdigest())
    before, now = _read(note), str(state or "")
    if before not in ("", now) and not settings.reconfigure and holds_resources(Path(before)):
        raise Refused(
            f"The backend has changed, and the state is still in {before}. Move it to "
            f'{state or "the new backend"}, or run once with "reconfigure" to leave it behind.'
        )
    _write(note, now)


def check_terragrunt_cache(settings: Settings, state: Path) -> None:
    """Running Terragrunt by hand leaves state in the folder's cache, which a task does not use."""
    if holds_resources(state):
        return
    name = STATE if settings.workspace == "default" else f"{settings.workspace}/{STATE}"
    for found in (settings.unit / ".terragrunt-cache").rglob(glob.escape(name)):
        if ".terraform" not in found.parts and holds_resources(found):
            raise Refused(f"There is state in Terragrunt's cache, in {found}. Move it to {state}.")


def errored_states(settings: Settings) -> Path:
    return settings.lasting_root / settings.directory / "errored.tfstate.d" / settings.workspace


def check_errored_states(settings: Settings) -> None:
    for kept in errored_states(settings).glob("*.tfstate"):
        raise Refused(f'An earlier apply could not save its state. Run "state push" with {kept}, then delete it.')


def _read(note: Path) -> str:
    return note.read_text() if note.exists() else ""


def _write(note: Path, text: str) -> None:
    if _read(note) != text:
        note.parent.mkdir(parents=True, exist_ok=True)
        (draft := note.with_suffix(f".{os.getpid()}")).write_text(text)
        draft.replace(note)
