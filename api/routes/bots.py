"""Bots. Whoever holds one's secret decides in other people's names, so they are managed as members are."""

from typing import Annotated

from fastapi import Response
from pydantic import Field

from api.access import MayManageUsers, Member
from api.answers import PROJECT, new_router, show
from api.bodies import body
from api.edits import Edit, edit_of
from api.parameters import PathId
from api.views.people import ShownBot
from store.people import bots
from store.transaction import Row, Tx

router = new_router(f"{PROJECT}/bots", "bots")


class NewBot(ShownBot):
    secret: str = Field(description="It signs the bot's signals, and is not shown again.")


@router.get("", response_model=list[ShownBot])
async def list_bots(caller: Member) -> Response:
    return await show(caller, lambda tx: [_shown(tx, bot) for bot in bots.all_of(tx, caller.project_id)])


@router.post("", status_code=201)
async def register_bot(caller: MayManageUsers, sent: Annotated[bots.Bot, body(bots.Bot)]) -> NewBot:
    def register(tx: Tx) -> NewBot:
        bot = bots.create(tx, caller.actor, sent)
        return NewBot(**vars(_shown(tx, bot)), secret=bots.secret_of(tx, bot))

    return await caller.db.write(register)


@router.get("/{bot_id}", response_model=ShownBot)
async def get_bot(caller: Member, bot_id: PathId) -> Response:
    return await show(caller, lambda tx: _shown(tx, bots.get(tx, caller.project_id, bot_id)))


@router.put("/{bot_id}", status_code=204)
async def update_bot(caller: MayManageUsers, bot_id: PathId, edit: Annotated[Edit, edit_of(bots.Bot)]) -> None:
    def store(tx: Tx) -> None:
        sent = edit.applied(lambda: _shown(tx, bots.get(tx, caller.project_id, bot_id)))
        bots.update(tx, caller.actor, bot_id, bots.Bot.model_validate(sent))

    await caller.db.write(store)


@router.delete("/{bot_id}", status_code=204)
async def revoke_bot(caller: MayManageUsers, bot_id: PathId) -> None:
    await caller.db.write(bots.revoke, caller.actor, bot_id)


def _shown(tx: Tx, bot: Row) -> ShownBot:
    return ShownBot(**bot._mapping, users=[user.username for user in bots.users_of(tx, bot)])
