"""Delivers the messages that the store holds. Each channel goes at its own pace, and holds up no other."""

import asyncio
import logging
import uuid
from dataclasses import replace
from typing import Any

from activities.chat import wording
from activities.chat.calls import reaching
from activities.chat.card import Card
from activities.chat.services import adapter_for
from activities.links import Links
from activities.loops import RETRY_SECONDS, cancel_all, on_each_change
from store.chat import deliveries, leases, targets
from store.chat.deliveries import Undelivered
from store.chat.messages import MESSAGES_DUE
from store.chat.targets import Target
from store.database import Database
from store.resources import crud
from store.resources.channels import Channel
from store.transaction import Row, Tx
from temporal_workflows.errors import Invalid

logger = logging.getLogger(__name__)


class Postman:
    """A crash between a post and its record repeats the post, so a message arrives at least once."""

    def __init__(self, db: Database, links: Links) -> None:
        self._db, self._links, self._holder = db, links, uuid.uuid4().hex
        self._sending: dict[int, asyncio.Task[None]] = {}
        self._alarm: asyncio.TimerHandle | None = None

    async def run(self) -> None:
        try:
            await on_each_change(self._db, MESSAGES_DUE, self._dispatch)
        finally:
            await cancel_all(list(self._sending.values()))
            await self._db.write(leases.release_all, self._holder)

    def _wake(self) -> None:
        self._db.changes.announce([MESSAGES_DUE])

    async def _dispatch(self) -> None:
        turns = await self._db.read(deliveries.seconds_until_turns)
        for channel_id in turns.keys() - self._sending.keys():
            if turns[channel_id] <= 0:
                self._sending[channel_id] = asyncio.create_task(self._take_turn(channel_id))
        if self._alarm:
            self._alarm.cancel()
        if later := [seconds for seconds in turns.values() if seconds > 0]:
            self._alarm = asyncio.get_running_loop().call_later(min(later), self._wake)

    async def _take_turn(self, channel_id: int) -> None:
        try:
            if message := await self._db.write(deliveries.claim, channel_id, self._holder):
                await self._deliver(message)
        except Exception as error:
            logger.warning("The channel with the id %s will be tried again: %r", channel_id, error)
            await asyncio.sleep(RETRY_SECONDS)
        del self._sending[channel_id]
        self._wake()

    async def _deliver(self, message: Row) -> None:
        target = await self._db.read(targets.by_id, message.channel_id)
        pace = adapter_for(target, self._links).pace
        try:
            post = await send(target, self._links, await self._db.read(self._card, message), message.post)
        except Undelivered as fault:
            await self._db.write(deliveries.failed, target, message, self._holder, fault, pace)
        else:
            await self._db.write(deliveries.delivered, target, message, self._holder, post, pace)

    def _card(self, tx: Tx, message: Row) -> Card:
        try:
            card = wording.card_of(tx, self._links, message)
        except Exception as error:
            logger.exception("A message could not be put together.", extra={"run_id": message.run_id})
            raise Undelivered(
                "Signalbox could not put a message together. Its log has the cause.", "message"
            ) from error
        # The id lets a webhook's receiver drop a repeat.
        data = {"id": f"{card.data['temporal_workflow_id']}-{message.id}-{message.version}", **card.data}
        return replace(card, data=data)


async def send(target: Target, links: Links, card: Card, earlier: Any = None) -> Any:
    """Post the card, or put it in the place of an earlier post. Returns where it is."""
    if target.fault:
        raise Undelivered(target.fault, "channel")
    adapter, place = adapter_for(target, links), [target.channel.type, target.channel.server, target.channel.target]
    with reaching(target):
        if earlier and earlier["place"] == place:
            return {"place": place, "post": await adapter.update(earlier["post"], card) or earlier["post"]}
        return {"place": place, "post": await adapter.post(card)}


async def send_test(db: Database, links: Links, project_id: int, channel_id: int, username: str) -> None:
    """Not queued, so that whoever sets a channel up sees at once what the service says."""
    target = await db.read(lambda tx: targets.target_of(tx, crud.get(tx, project_id, Channel.kind, channel_id)))
    text = f'{username} sent this to try the channel "{target.channel.name}".'
    data = {"id": uuid.uuid4().hex, "event": "test", "project_id": project_id, "message": text}
    try:
        await send(target, links, Card("A test message from Signalbox", [text], data=data))
    except Undelivered as fault:
        raise Invalid(f"The message was not sent. {fault}") from fault
