"""The API and a worker in one process."""

import socket
from collections.abc import Awaitable, Callable
from dataclasses import replace
from pathlib import Path

from sqlalchemy import make_url

from signalbox.installation.first_admin import create_first_admin
from signalbox.installation.opening import database_url, open_database
from signalbox.installation.reserve import keeping_room
from signalbox.monitoring.monitor import Monitor
from signalbox.roles.api import greet, serving_api, site_for
from signalbox.roles.readiness import stay_ready
from signalbox.roles.worker import working
from signalbox.settings import Settings
from signalbox.temporal import files
from signalbox.temporal.closed_ports import closed_ports
from store.backends import is_postgres
from store.database import Database

OnReady = Callable[[Database], Awaitable[None]]


async def serve_both(
    settings: Settings, monitor: Monitor, listener: socket.socket, temporal_address: str, on_ready: OnReady | None
) -> None:
    closed = closed_ports(settings)
    site = replace(site_for(settings, settings.temporal_ui), closed_ports=closed.ports)
    async with open_database(settings) as db, working(db, temporal_address, settings, monitor, closed) as loops:
        greet(site, await create_first_admin(db, settings), f"Its data is in {settings.data_dir}")
        if on_ready:
            await on_ready(db)
        async with serving_api(db, site, settings, listener) as serving:
            with keeping_room(settings.data_dir, _sqlite_files(settings)):
                await stay_ready(db, monitor, serving, *loops)


def _sqlite_files(settings: Settings) -> list[Path]:
    url = make_url(database_url(settings))
    own = [] if is_postgres(url) else [Path(str(url.database)).resolve()]
    return [*own, settings.data_dir / "temporal" / files.DATABASE]
