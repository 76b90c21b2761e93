"""A channel with its secrets, read fresh each time that it is used."""

from dataclasses import dataclass, field

from sqlalchemy import select

from store import tables
from store.people.events import Actor
from store.resources.catalog import LiveProject, digest_of
from store.resources.channels import SERVICES, Channel, listening_with
from store.resources.keys import Key, parts_of_key, reserved_for
from store.transaction import Row, Tx
from temporal_workflows.errors import Invalid

_CHANNELS = tables.resources[Channel.kind]


@dataclass(frozen=True)
class Target:
    id: int
    project_id: int
    channel: Channel
    token: str = field(repr=False)
    signing_secret: str = field(repr=False)
    app_token: str = field(repr=False)
    fault: str | None
    """Why one of its secrets is empty, as after a restore."""

    @property
    def actor(self) -> Actor:
        return Actor(project_id=self.project_id)

    @property
    def connection(self) -> str | None:
        """The name of the connection on which its clicks and commands come. Channels with one bot share it."""
        secret = {"key_id": self.token, "app_key_id": self.app_token}.get(self.channel.service.connects_with or "")
        return f"bot:{digest_of(f'{self.channel.type} {self.channel.server} {secret}')}" if secret else None

    @property
    def secrets(self) -> tuple[str, ...]:
        return self.token, self.signing_secret, self.app_token


def target_of(tx: Tx, row: Row) -> Target:
    channel = Channel.model_validate(row.spec)
    faults = []

    def secret(key_id: int | None) -> str:
        try:
            parts = _parts(tx, row.project_id, channel, key_id) if key_id else {}
        except Invalid as error:
            faults.append(str(error))
            return ""
        # A token that was read from a file ends in a newline.
        if not (value := parts.get("password", "").strip()) and key_id:
            faults.append(f'The key with the id {key_id} is not of type "string".')
        return value

    revealed = secret(channel.key_id), secret(channel.signing_key_id), secret(channel.app_key_id)
    return Target(row.id, row.project_id, channel, *revealed, fault=next(iter(faults), None))


def _parts(tx: Tx, project_id: int, channel: Channel, key_id: int) -> dict[str, str]:
    """A manager's channel may share the key of an owner's, if it goes to the same server. A webhook only signs."""
    owners = listening_with(tx, project_id, key_id) if channel.server and not channel.listens else []
    if owners and all(other.server != channel.server for other in owners):
        raise Invalid(reserved_for(owners[0], key_id))
    return parts_of_key(tx, project_id, key_id, LiveProject(tx, project_id).find(Key.kind, key_id))


def by_id(tx: Tx, channel_id: int) -> Target:
    return target_of(tx, tx.one(select(_CHANNELS).where(_CHANNELS.c.id == channel_id)))


def listening(tx: Tx, channel_type: str) -> list[Target]:
    """In every project, since one bot may serve several."""
    rows = (row for row in tx.all(select(_CHANNELS)) if row.spec["type"] == channel_type)
    return [target_of(tx, row) for row in rows if Channel.model_validate(row.spec).listens]


def by_connection(tx: Tx) -> dict[str, list[Target]]:
    found: dict[str, list[Target]] = {}
    for row in tx.all(select(_CHANNELS)):
        if row.spec.get(SERVICES[row.spec["type"]].connects_with) and (target := target_of(tx, row)).connection:
            found.setdefault(target.connection, []).append(target)
    return found
