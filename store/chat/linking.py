"""Links a chat account to a user, in one project, by a code that the user gets here and types there."""

import secrets
from base64 import b32encode
from collections.abc import Sequence
from datetime import datetime, timedelta
from typing import NamedTuple

from sqlalchemy import ColumnElement, and_, select

from store.chat.targets import Target
from store.people import projects, roles, users
from store.people.events import Actor, record
from store.people.roles import Permission
from store.resources import crud
from store.resources.catalog import digest_of
from store.resources.channels import Channel
from store.tables import projects as project_table
from store.tables.chat import link_codes, links
from store.transaction import Row, Tx
from temporal_workflows.errors import Forbidden, Invalid, NotFound

_CODE_LIFE = timedelta(minutes=10)


class Code(NamedTuple):
    text: str
    expires: datetime
    channel: Channel


class Membership(NamedTuple):
    """What a chat account is in one project, right now."""

    actor: Actor
    project_name: str
    permissions: Permission

    def actor_who_may_run(self) -> Actor:
        if Permission.RUN_TASKS not in self.permissions:
            raise Forbidden(f'Your role in "{self.project_name}" lacks the permission "run tasks".')
        return self.actor


def new_code(tx: Tx, actor: Actor, channel_id: int) -> Code:
    """It replaces the user's last one for the channel. Only its hash is kept."""
    channel = Channel.model_validate(crud.get(tx, actor.project_id, Channel.kind, channel_id).spec)
    if not channel.listens:
        raise Invalid(f"This {channel.type} channel takes no clicks or commands, so it has no accounts to link.")
    earlier = and_(link_codes.c.channel_id == channel_id, link_codes.c.account_id == actor.user_id)
    tx.run(link_codes.delete().where(earlier | (link_codes.c.expires <= tx.now)))
    code = Code(b32encode(secrets.token_bytes(10)).decode(), tx.now + _CODE_LIFE, channel)
    tx.insert(
        link_codes, digest=digest_of(code.text), channel_id=channel_id, account_id=actor.user_id, expires=code.expires
    )
    return code


def redeem(tx: Tx, targets: Sequence[Target], code: str, chat_user: str, chat_name: str) -> Membership:
    """`targets` are the channels that vouch for the sender. A code of any other is as good as unknown."""
    by_id = {target.id: target for target in targets}
    valid = link_codes.c.digest == digest_of(code.upper()), link_codes.c.expires > tx.now
    used = tx.first(link_codes.delete().where(*valid, link_codes.c.channel_id.in_(by_id)).returning(link_codes))
    member = used and _membership(tx, by_id[used.channel_id].project_id, used.account_id)
    if not (used and member):
        raise Invalid("That code is unknown, used or expired. Get a new one on the project's Channels page.")
    target = by_id[used.channel_id]
    _remove(tx, _is_link_of(target, chat_user))
    where = {"project_id": target.project_id, "type": target.channel.type, "server": target.channel.server}
    who = {"account_id": used.account_id, "chat_user": chat_user, "chat_name": chat_name}
    link_id = tx.insert(links, **where, **who, created=tx.now)
    record(tx, member.actor, "chat_account", link_id, chat_name, f"on {target.channel.type} linked")
    return member


def memberships(tx: Tx, targets: Sequence[Target], chat_user: str, alias: str) -> dict[int, Membership]:
    """By project. A link counts only in the project of the channel that vouches for the sender."""
    found = {}
    for target in {target.project_id: target for target in targets}.values():
        linked = (select(links.c.account_id).where(_is_link_of(target, name)) for name in (chat_user, alias) if name)
        account_id = next(filter(None, map(tx.scalar, linked)), None)
        if account_id and (member := _membership(tx, target.project_id, account_id)):
            found[target.project_id] = member
    return found


def of_user(tx: Tx, user_id: int) -> Sequence[Row]:
    named = select(links, project_table.c.name.label("project_name")).join(project_table)
    return tx.all(named.where(links.c.account_id == user_id).order_by(links.c.id))


def unlink(tx: Tx, user_id: int, link_id: int) -> None:
    if not _remove(tx, and_(links.c.id == link_id, links.c.account_id == user_id)):
        raise NotFound(f"You have no linked chat account with the id {link_id}.")


def _remove(tx: Tx, chosen: ColumnElement[bool]) -> bool:
    if link := tx.first(links.delete().where(chosen).returning(links)):
        actor = Actor(link.account_id, users.get(tx, link.account_id).username, link.project_id)
        record(tx, actor, "chat_account", link.id, link.chat_name, f"on {link.type} unlinked")
    return link is not None


def _is_link_of(target: Target, chat_user: str) -> ColumnElement[bool]:
    on_server = links.c.type == target.channel.type, links.c.server == target.channel.server
    return and_(links.c.project_id == target.project_id, *on_server, links.c.chat_user == chat_user)


def _membership(tx: Tx, project_id: int, account_id: int) -> Membership | None:
    if (permissions := roles.of_user(tx, project_id, account_id)) is None:
        return None
    actor = Actor(account_id, users.get(tx, account_id).username, project_id)
    return Membership(actor, projects.get(tx, project_id).name, permissions)
