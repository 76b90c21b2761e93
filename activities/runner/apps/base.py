"""The interface of an app."""

import signal
from abc import ABC, abstractmethod
from collections.abc import Iterator, Mapping
from pathlib import Path
from typing import NamedTuple

from activities.runner.session import Session
from temporal_workflows.values.outputs import Outputs


class Program(NamedTuple):
    any_of: tuple[str, ...]
    install_hint: str


class App(ABC):
    stop_signal = signal.SIGTERM

    @abstractmethod
    async def run(self, session: Session, root: Path) -> None:
        """Run the job's commands through `session.run`. `root` holds the repository's files."""

    @abstractmethod
    def programs(self, name: str, env: Mapping[str, str], *, has_ssh_key: bool) -> Iterator[Program]:
        """What `signalbox doctor` looks for on the PATH of a template with this app."""

    def add_outputs(self, session: Session, outputs: Outputs) -> None:  # noqa: B027
        """Add what the app captured by itself to what the task wrote to its outputs file."""

    def add_summary(self, session: Session, outputs: Outputs) -> None:  # noqa: B027
        """Add outputs that are for people to read. The app masks them, since none is withheld for a secret in it."""
