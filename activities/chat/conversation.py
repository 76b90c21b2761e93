"""Takes clicks and commands from any service, however they arrive."""

import logging
from collections.abc import Sequence
from dataclasses import replace

from activities.chat import wording
from activities.chat.adapter import BUTTONS, Answer, Click, Command, Inbound
from activities.chat.card import Card
from activities.chat.commands import NOT_LINKED, carry_out
from activities.chat.services import adapter_for
from activities.links import Links
from store.chat import linking, messages, targets
from store.chat.targets import Target
from store.database import Database
from store.runs import approvals, runs
from store.transaction import Tx
from temporal_workflows.errors import Forbidden, Invalid, NotFound, SignalboxError, Unauthenticated

logger = logging.getLogger(__name__)


async def converse(db: Database, links: Links, vouching: Sequence[Target], incoming: Click | Command) -> Card:
    """The reply is made from a commit, so it is true however slow Temporal is."""
    try:
        if isinstance(incoming, Click):
            return await db.write(_vote, vouching, incoming)
        return await db.write(carry_out, links, vouching, incoming)
    except SignalboxError as refusal:
        card = Card(str(refusal))
        return replace(card, body=card.title) if card.is_heading_cut else card
    except Exception:
        # Telegram would otherwise send the same update for ever.
        logger.exception("A click or a command from chat failed.")
        return Card("Signalbox could not do that. Its log has the cause.")


async def answer_request(db: Database, links: Links, service: str, request: Inbound) -> Answer:
    """A service has one URL. The request counts for the channels whose secret it proves, and for no other."""

    def vouching_for_it(tx: Tx) -> list[Target]:
        return [each for each in targets.listening(tx, service) if adapter_for(each, links).vouches_for(request)]

    if not (vouching := await db.read(vouching_for_it)):
        raise Unauthenticated("The request's signature or token is missing, stale or of no channel.")
    try:
        return await adapter_for(vouching[0], links).answer(request, lambda each: converse(db, links, vouching, each))
    except (ValueError, LookupError, TypeError, AttributeError, RecursionError) as error:
        raise Invalid(f"The request is not a click or a command as {service} sends them.") from error


def _vote(tx: Tx, vouching: Sequence[Target], click: Click) -> Card:
    message = messages.with_buttons(tx, click.token)
    target = next((each for each in vouching if message and each.id == message.channel_id), None)
    verdict = next((each for each in BUTTONS if each == click.verdict), None)
    if not (message and target and verdict):
        raise NotFound("This button belongs to no approval. Its run may have been deleted.")
    if click.post and message.post and click.post != message.post["post"]:
        raise Forbidden("This button is not on the approval's newest post, so it decides nothing.")
    if (member := linking.memberships(tx, [target], click.user, click.alias).get(target.project_id)) is None:
        raise Forbidden(NOT_LINKED)
    run, asked = runs.by_id(tx, message.run_id), approvals.by_id(tx, message.approval_id)
    approval = approvals.decide(tx, member.actor, run, asked, verdict, "", target.channel.type)
    if approval.status == "pending":
        return Card(f"Your approval is counted: it is {len(approval.decisions)} of {approval.rules['quorum']}.")
    return Card(f"You {approval.status} {wording.name_of(tx, run)}, {approval.path}.")
