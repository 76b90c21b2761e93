"""Runs an action with no server. Its config and its result go through the same checks as in a run."""

import uuid
from collections.abc import Mapping
from dataclasses import dataclass, field
from typing import Any

from temporal_workflows.errors import Invalid
from temporal_workflows.nodes.config import parsed_config
from temporal_workflows.nodes.contract import Action, Suspend
from temporal_workflows.nodes.results import outcome_of, storable


@dataclass
class Trial:
    """One execution of an action, and the `ctx` that it sees. What the action raises reaches the test."""

    action: type[Action[Any]]
    config: Mapping[str, Any] = field(default_factory=dict)
    upstream: Mapping[str, Any] = field(default_factory=dict)
    secrets: Mapping[str, str] = field(default_factory=dict)
    idempotency_key: str = field(default_factory=lambda: uuid.uuid4().hex)
    callback_url: str = field(default_factory=lambda: f"http://signalbox.invalid/api/callbacks/{uuid.uuid4().hex}")
    _suspension: Suspend | None = field(default=None, init=False)

    async def run(self) -> Any:
        """Returns the result, or the `Suspend`."""
        return self._keep(await self.action().run(self, parsed_config(self.action, self.config)))

    async def resume(self, event: Any = None) -> Any:
        """As if `event` had been posted to the callback URL."""
        if self._suspension is None:
            raise AssertionError("The action is not suspended.")
        config = parsed_config(self.action, self.config)
        return self._keep(await self.action().resume(self, config, self._suspension.state, storable(event)))

    async def secret(self, name: str) -> str:
        if name not in self.secrets:
            raise Invalid(f'This project has no keys named "{name}".')
        return self.secrets[name]

    def _keep(self, returned: Any) -> Any:
        outcome = outcome_of(self.action, returned)
        self._suspension = outcome if isinstance(outcome, Suspend) else None
        return outcome
