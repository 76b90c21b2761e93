"""The `ctx` that an action is given."""

from collections.abc import Mapping
from dataclasses import dataclass, field
from typing import Any

from activities.expressions.evaluator import Evaluator
from activities.links import Links
from activities.runner.job import Credential
from store.database import Database
from store.resources import crud
from store.resources.catalog import LiveProject
from store.resources.keys import Key, reveal_key
from store.runs import variables
from store.transaction import Row, Tx
from temporal_workflows.engine.messages import Step
from temporal_workflows.errors import Invalid
from temporal_workflows.graph.stored import Graph
from temporal_workflows.nodes.contract import Action
from temporal_workflows.values.expressions import uses


@dataclass(frozen=True)
class Services:
    db: Database
    links: Links
    evaluator: Evaluator


@dataclass(frozen=True)
class EngineContext:
    """Plugins see the `Context` protocol. The built-in actions that keep rows of their own use the rest."""

    services: Services
    run: Row
    graph: Graph
    step: Step
    execution: Row
    upstream: Mapping[str, Any]
    revealed: list[str] = field(default_factory=list)
    """The secrets that the action has read, which are masked in what it returns or raises."""

    @property
    def db(self) -> Database:
        return self.services.db

    @property
    def idempotency_key(self) -> str:
        return f"{self.run.temporal_workflow_id}-{self.execution.id}"

    @property
    def callback_url(self) -> str:
        if self.execution.callback_token is None:
            raise Invalid("This node type takes no callbacks.")
        return self.services.links.callback(self.execution.callback_token)

    async def secret(self, name: str) -> str:
        credential = await self.credential(await self.db.read(crud.id_named, self.run.project_id, Key.kind, name))
        return credential.password or credential.private_key

    async def credential(self, key_id: int) -> Credential:
        credential = Credential(**await self.db.read(_secret_of, self.run.project_id, key_id))
        self.revealed.extend(credential.secrets())
        return credential

    async def evaluate(self, expression: str, label: str | None = None, prefix: str | None = None) -> Any:
        url = self.services.links.run(self.run.project_id, self.run.workflow_id, self.run.id)
        at = variables.Viewpoint(self.run, url, self.graph, self.step, label, prefix)
        known = await self.db.read(variables.load, at, uses(expression))
        return await self.services.evaluator.evaluate(expression, known)


class BuiltIn(Action[EngineContext]):
    """An action whose every effect is a row in the store, so it is safe to repeat."""

    idempotent, takes_callbacks, reads_upstream, has_effects = True, False, False, False

    @classmethod
    def begin(cls, tx: Tx, ctx: EngineContext, config: Any) -> None:
        """Write what must happen exactly once, in the commit that opens the execution. `run` follows."""

    @classmethod
    def has_begin(cls) -> bool:
        return any("begin" in vars(base) for base in cls.__mro__ if base is not BuiltIn)


def _secret_of(tx: Tx, project_id: int, key_id: int) -> dict[str, str]:
    if parts := reveal_key(tx, project_id, key_id, LiveProject(tx, project_id).find(Key.kind, key_id)):
        return parts
    raise Invalid(f'The key with the id {key_id} is of type "none", so it has no secret.')
