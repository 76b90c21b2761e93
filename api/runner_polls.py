"""Holds a runner's poll open until there is something to tell it."""

import time
from socket import gethostname

from fastapi import Request

from activities.links import Links
from activities.runner.protocol import Orders, Poll
from activities.tasks import remote_runners
from api.access import database_of, site_of
from api.waiting import watching
from store import changes

# A poll that has waited longer may be from a runner that is gone, so it claims nothing and is made again.
_FRESH_SECONDS = 1


async def await_orders(request: Request, token: str, sent: Poll) -> Orders:
    orders = await _await_news(request, token, sent)
    if sent.station.host == gethostname():
        orders.closed_ports = sorted(site_of(request).closed_ports)
    return orders


async def _await_news(request: Request, token: str, sent: Poll) -> Orders:
    db, site = database_of(request), site_of(request)

    async def ask() -> Orders:
        return await db.write(remote_runners.answer_poll, token, sent, Links(site.web_host))

    arrived = time.monotonic()
    with watching(db, site, changes.RUNNERS) as watch:
        answer = await ask()
        if answer.is_news() or sent.is_first:
            return answer
        deadline = arrived + sent.station.contact_seconds
        while (left := deadline - time.monotonic()) > 0 and not site.closing.is_set():
            await watch.changed(min(left, changes.POLL_SECONDS))
            if await db.read(remote_runners.has_news, token, sent):
                is_fresh = time.monotonic() - arrived < _FRESH_SECONDS and not await request.is_disconnected()
                return await ask() if is_fresh else Orders()
    return Orders()
