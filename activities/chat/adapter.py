"""What an adapter is: all that differs between chat services, and nothing else."""

import asyncio
import hmac
import logging
from collections.abc import Awaitable, Callable, Mapping
from dataclasses import dataclass
from typing import Any, ClassVar, NamedTuple

from activities.chat.calls import call, reaching
from activities.chat.card import Card
from activities.links import Links
from store.chat.deliveries import Undelivered
from store.chat.targets import Target
from store.runs.approvals import Verdict

logger = logging.getLogger(__name__)

BUTTONS: dict[Verdict, str] = {"approved": "Approve", "rejected": "Reject"}
OPEN = "Open in Signalbox"
REPLAY_SECONDS = 300

# Slack shows an error after three seconds.
_ACKNOWLEDGE_SECONDS = 2
_REPLY_ATTEMPTS = 4
_LONGEST_REPLY_WAIT = 60


@dataclass(frozen=True)
class Click:
    user: str
    token: str
    verdict: str
    post: Any = None
    """Where the button was, if the service lets people make buttons of their own."""
    alias: str = ""
    """Another id under which the user may be linked."""


@dataclass(frozen=True)
class Command:
    user: str
    user_name: str
    text: str
    chats: tuple[str, ...]
    """Each way in which a channel's `target` could name the chat that it was typed in."""
    id: str
    """The same if the service sends it again."""
    prefix: str
    """What people type before a command's name."""
    alias: str = ""
    """As that of a click."""


Converse = Callable[[Click | Command], Awaitable[Card]]
"""Carries out a click or a command, and gives the reply, which may be a refusal."""


class Inbound(NamedTuple):
    """An HTTP request that claims to come from a service."""

    headers: Mapping[str, str]
    body: bytes


class Answer(NamedTuple):
    body: Any = None
    afterwards: Callable[[], Awaitable[None]] | None = None


class Adapter:
    """Its calls to the service raise `Undelivered`."""

    prefix: ClassVar[str] = "/signalbox "

    def __init__(self, target: Target, links: Links) -> None:
        self.target, self.channel, self.links = target, target.channel, links
        self._side_tasks: set[asyncio.Task[None]] = set()

    @property
    def pace(self) -> float:
        """Seconds between two messages."""
        return 1

    async def post(self, card: Card) -> Any:
        """Returns the JSON that `update` needs."""
        raise NotImplementedError

    async def update(self, post: Any, card: Card) -> Any:
        """Returns None, or what `post` does if the card had to be posted anew."""
        raise NotImplementedError

    async def check(self) -> str:
        """Tries the channel as far as that goes without posting, and says what was found."""
        raise NotImplementedError

    async def listen(self, converse: Converse, connected: Callable[[], None]) -> None:
        """For a target with a `connection`. It returns when the service asks for a new one."""
        raise NotImplementedError

    def vouches_for(self, request: Inbound) -> bool:
        """Whether the request proves, by one of this channel's secrets, that it comes from the service."""
        return False

    async def answer(self, request: Inbound, converse: Converse) -> Answer:
        raise NotImplementedError

    def meanwhile(self, work: Awaitable[None]) -> None:
        """Do it without holding up the connection, and finish it even if that closes."""

        async def logged() -> None:
            try:
                with reaching(self.target):
                    await work
            except Undelivered as fault:
                logger.warning('The channel "%s" could not answer: %s', self.channel.name, fault)

        task = asyncio.create_task(logged())
        self._side_tasks.add(task)
        task.add_done_callback(self._side_tasks.discard)

    async def reply(self, send: Callable[[], Awaitable[Any]]) -> None:
        """A reply is not stored, since what it tells of is. It is worth a few tries."""
        for attempt in range(1, _REPLY_ATTEMPTS + 1):
            try:
                await send()
            except Undelivered as fault:
                if fault.waits and attempt < _REPLY_ATTEMPTS:
                    await asyncio.sleep(min(max(attempt, fault.retry_after), _LONGEST_REPLY_WAIT))
                    continue
                logger.warning('A reply through the channel "%s" was not sent: %s', self.channel.name, fault)
            return

    async def reply_at(self, url: str, body: Any) -> None:
        async def send() -> None:
            if not (response := await call(self.target, "POST", url, body)).is_success:
                raise response.refusal()

        await self.reply(send)


async def begin(work: Awaitable[Card]) -> asyncio.Future[Card]:
    """Returns when the work is done, or when the service must be answered anyway."""
    future = asyncio.ensure_future(work)
    await asyncio.wait([future], timeout=_ACKNOWLEDGE_SECONDS)
    return future


def sign(secret: str, data: bytes) -> str:
    return hmac.new(secret.encode(), data, "sha256").hexdigest()


def is_same(sent: Any, expected: str) -> bool:
    return isinstance(sent, str) and hmac.compare_digest(sent.encode(errors="replace"), expected.encode())
