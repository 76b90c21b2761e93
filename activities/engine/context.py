"""The `ctx` that an action is given."""

from dataclasses import dataclass

from activities.links import Links
from store.database import Database
from store.transaction import Row
from temporal_workflows.engine.messages import Step
from temporal_workflows.graph.stored import Graph


@dataclass(frozen=True)
class EngineContext:
    """Plugins see the `Context` protocol. The built-in actions that keep rows of their own also use `db`."""

    db: Database
    links: Links
    run: Row
    graph: Graph
    step: Step
    execution: Row

    @property
    def idempotency_key(self) -> str:
        return f"{self.run.temporal_workflow_id}-{self.execution.id}"
