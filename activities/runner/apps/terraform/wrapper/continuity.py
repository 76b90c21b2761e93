"""Makes sure that a task goes on from the state that the last one left.

Terraform notices a changed backend through `.terraform`, but every task has a new one.
"""

import glob
import os
from pathlib import Path

from .local_state import STATE, holds_resources
from .settings import Refused, Settings

MOVED = ".moved"
"""Ends the name of the note that stands in the place of a state which was moved."""


def check_repository(settings: Settings) -> None:
    note = Path(settings.kept, "url")
    before = read_note(note)
    files = (path for path in settings.lasting_root.rglob("*") if path.is_file())
    states = (path for path in files if path.suffix not in (".backup", MOVED))
    if before not in ("", settings.url) and not settings.reconfigure and any(map(holds_resources, states)):
        raise Refused(
            f'The state in {settings.lasting_root} was written for the repository "{before}". If this is the same '
            'one at a new URL, run once with "reconfigure". If it is not, add it as a new repository.'
        )
    write_note(note, settings.url)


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


def read_note(note: Path) -> str:
    return note.read_text() if note.exists() else ""


def write_note(note: Path, text: str) -> None:
    if read_note(note) != text:
        note.parent.mkdir(parents=True, exist_ok=True)
        (draft := note.with_suffix(f".{os.getpid()}")).write_text(text)
        draft.replace(note)
