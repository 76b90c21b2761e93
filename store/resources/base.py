"""What the plain resources have in common."""

from collections.abc import Iterator, Mapping
from typing import Any, ClassVar

from store.secrets import Owner
from store.transaction import Tx
from temporal_workflows.marks import leaves, references
from temporal_workflows.nodes.contract import Project
from temporal_workflows.wire import Wire


class Resource(Wire):
    """One model for requests, for the stored `spec` and for snapshots. Secret fields are never dumped."""

    kind: ClassVar[str]
    known_by_name: ClassVar[bool] = False
    """Workflows refer to it by name, so that cannot change while one does."""

    @classmethod
    def updated(cls, stored: Mapping[str, Any], sent: Mapping[str, Any]) -> dict[str, Any]:
        """The fields after an update. One that it leaves out keeps its value."""
        return {**stored, **sent}

    @property
    def label(self) -> str:
        """What people call it. A view has a title, and everything else a name."""
        return str(vars(self).get("name") or vars(self)["title"])

    @property
    def has_default_name(self) -> bool:
        """Nobody chose its name, so it gets a number where that is taken."""
        return False

    def references(self) -> Iterator[tuple[str, int]]:
        return references(leaves(self.model_dump(exclude_defaults=True), type(self)))

    def check(self, project: Project) -> None:
        """Raise `Invalid` for what only the other resources can show."""

    def needs_edit(self) -> str | None:
        """What a person must settle before it is saved. A restore keeps it as it is, and lists this."""
        return None

    def save_secrets(self, tx: Tx, owner: Owner, previous: Any | None) -> None:
        """Store the fields that are not part of the spec."""

    def save_state(self, tx: Tx, owner: Owner, previous: Any | None) -> None:
        """Keep up what follows from the spec without being part of it, such as a schedule's next start."""
