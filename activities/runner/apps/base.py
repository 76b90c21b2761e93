"""The interface of an app."""

import signal
from abc import ABC, abstractmethod
from pathlib import Path

from activities.runner.session import Session
from temporal_workflows.values.outputs import Outputs


class App(ABC):
    stop_signal = signal.SIGTERM

    @abstractmethod
    async def run(self, session: Session, root: Path) -> None:
        """Run the job's commands through `session.run`. `root` holds the repository's files."""

    def add_outputs(self, session: Session, outputs: Outputs) -> None:  # noqa: B027
        """Add what the app captured by itself to what the task wrote to its outputs file."""
