"""What the app and the wrapper tell each other."""

from collections.abc import Sequence
from pathlib import Path
from typing import NamedTuple

OWN_INIT = "-signalbox-own-init"
"""Tells the template's own `init` from those that Terragrunt runs for dependencies. The wrapper removes it."""

MIGRATE = "-migrate-state"
"""Among the arguments of `init`, it has the wrapper move the local state. Terraform would not know where that was."""

STDOUT_VARIABLE = "SIGNALBOX_TF_STDOUT"
"""Names a file for the standard output, where Terragrunt and its hooks can neither log it nor add to it."""


class Refused(Exception):
    """Going on could lose state, or start from the wrong one."""


class Settings(NamedTuple):
    program: str
    job_directory: str
    root: str
    """The checkout, or the folder that is used in place."""
    directory: str
    """The template's directory, relative to `root`."""
    kept: str
    """This repository's place in the runner's directory."""
    in_place: bool
    url: str
    template_id: int
    workspace: str
    reconfigure: bool
    migrate: bool = False
    overrides: str = ""
    """The job's `place_overrides`."""
    kept_earlier: Sequence[str] = ()
    """The places of the other repositories that the template has used."""

    @property
    def unit(self) -> Path:
        return Path(self.root, self.directory)

    @property
    def lasting_root(self) -> Path:
        """Holds state files at the paths that they would have under `root`."""
        return Path(self.root) if self.in_place else Path(self.kept, "state")

    @property
    def refusal_file(self) -> Path:
        return Path(self.job_directory, "terraform-refusal")

    @property
    def state_note(self) -> Path:
        """Holds the path of the local state that `init` found, or nothing for a remote backend."""
        return Path(self.job_directory, "terraform-state-path")

    @property
    def working_directory_link(self) -> Path:
        """Leads to where the template's own commands run, which under Terragrunt is a copy."""
        return Path(self.job_directory, "terraform-directory")
