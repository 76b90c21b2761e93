"""The plain resources. Their specs hold no secret, so none can be shown."""

from typing import Annotated, Any, Literal

from pydantic import Field

from api.access import Caller
from api.views import tasks
from api.views.base import Shown, without_blanks
from store import secrets
from store.chat import deliveries, leases, targets
from store.resources.base import Resource
from store.resources.channels import Channel
from store.resources.environments import Environment
from store.resources.keys import Key
from store.resources.sources import Inventory, Repository
from store.resources.templates import Template, View
from store.tasks import rows
from store.transaction import Row, Tx


class Stored(Resource):
    id: int
    project_id: int

    @classmethod
    def of(cls, tx: Tx, caller: Caller, row: Row) -> "Stored":
        fields = without_blanks(cls, row.spec) | cls.additions(tx, caller, row)
        return cls.model_validate(fields | {"id": row.id, "project_id": row.project_id})

    @classmethod
    def additions(cls, tx: Tx, caller: Caller, row: Row) -> dict[str, Any]:
        return {}


Unset = Annotated[bool | None, Field(description="True if it has no value yet, as after a restore.")]


class ShownKey(Key, Stored):
    unset: Unset = None

    @classmethod
    def additions(cls, tx: Tx, caller: Caller, row: Row) -> dict[str, Any]:
        has_secret = secrets.named(tx, secrets.Owner(row.project_id, cls.kind, row.id))
        return {} if has_secret or row.spec["type"] == "none" else {"unset": True}


class ShownRepository(Repository, Stored): ...


class ShownInventory(Inventory, Stored): ...


class ShownView(View, Stored): ...


class ChannelHealth(Shown):
    waiting: int = Field(description="Messages that are still to be sent.")
    undelivered: int = Field(description="Messages that were given up.")
    error: str | None = Field(default=None, description="Why the last of either kind was not sent.")
    connection: str | None = Field(default=None, description='Of a bot that holds one: "connected", or why not.')


class ShownChannel(Channel, Stored):
    health: ChannelHealth

    @classmethod
    def additions(cls, tx: Tx, caller: Caller, row: Row) -> dict[str, Any]:
        target, backlog = targets.target_of(tx, row), deliveries.backlog(tx, row.id)
        fields = backlog._replace(error=target.fault or backlog.error)._asdict()
        connection = target.connection and leases.state_of_connection(tx, target.connection)
        return {"health": ChannelHealth(**fields, connection=connection)}


class SecretName(Shown):
    id: int
    name: str
    type: Literal["var", "env"]
    unset: Unset = None


class ShownEnvironment(Environment, Stored):
    secrets: list[SecretName] = Field(default=[])  # type: ignore[assignment]

    @classmethod
    def additions(cls, tx: Tx, caller: Caller, row: Row) -> dict[str, Any]:
        named = secrets.named(tx, secrets.Owner(row.project_id, cls.kind, row.id))
        return {"secrets": [SecretName(**{**secret._mapping, "unset": secret.unset or None}) for secret in named]}


class ShownTemplate(Template, Stored):
    environment_id: int | None = Field(default=None, description="The first of `environment_ids`.")
    last_task: tasks.Task | None = None
    permissions: int
    tasks: int = Field(description="How many it has.")

    @classmethod
    def additions(cls, tx: Tx, caller: Caller, row: Row) -> dict[str, Any]:
        return {
            "environment_id": next(iter(row.spec["environment_ids"]), None),
            "last_task": next(map(tasks.task, rows.newest(tx, row.project_id, 1, row.id)), None),
            "permissions": int(caller.permissions),
            "tasks": rows.count_of_template(tx, row.id),
        }
