"""A worker with its runner, alone as `signalbox worker` or as part of `serve`."""

import asyncio
from collections.abc import AsyncIterator
from contextlib import asynccontextmanager, closing

from activities.chat.listeners import Listeners
from activities.chat.postman import Postman
from activities.doctor.examiner import Examiner
from activities.engine.worker import running_worker
from activities.http import addresses
from activities.links import Links
from activities.retention import Retention
from activities.tasks.local_runner import LocalRunner
from signalbox.installation.data_directory import own_data_directory
from signalbox.installation.opening import open_shared_database
from signalbox.monitoring.monitor import Monitor, monitoring
from signalbox.roles.readiness import stay_ready
from signalbox.runners.task_runner import open_runner, station_for
from signalbox.serving.lifetime import raise_open_file_limit
from signalbox.settings import Settings
from signalbox.temporal.client import connect_temporal, forward_temporal_logs
from signalbox.temporal.closed_ports import ClosedPorts, closed_ports
from store.database import Database
from store.identity import installation_id
from temporal_workflows.errors import Invalid


async def serve_worker(settings: Settings) -> None:
    if not settings.temporal_address:
        raise Invalid("A worker needs --temporal-address.")
    if not settings.web_host:
        raise Invalid("A worker needs --web-host, the API's public URL, for links and callbacks.")
    raise_open_file_limit()
    forward_temporal_logs()
    with own_data_directory(settings.data_dir):
        async with (
            monitoring(settings) as monitor,
            open_shared_database(settings) as db,
            working(db, settings.temporal_address, settings, monitor, closed_ports(settings)) as loops,
        ):
            print(f"The worker is ready. Its tasks' files are in {settings.data_dir}", flush=True)
            await stay_ready(db, monitor, *loops)


@asynccontextmanager
async def working(
    db: Database, temporal_address: str, settings: Settings, monitor: Monitor, closed: ClosedPorts
) -> AsyncIterator[list[asyncio.Task[None]]]:
    """Yields the worker's loops, which end only by a fault."""
    links = Links(settings.public_url)
    addresses.close_ports(closed.ports)
    with closing(open_runner(settings, closed.ports)) as runner:
        client = await connect_temporal(temporal_address, settings)
        monitor.needs["temporal"] = client.service_client.check_health
        # Installations that share a namespace must not take each other's work.
        task_queue = f"signalbox-{await db.write(installation_id)}"
        local = LocalRunner(db, runner, links, station_for(runner, settings))
        await local.report_for_duty()
        beside = (
            local.run,
            Postman(db, links).run,
            Listeners(db, links).run,
            Examiner(db, runner, client, task_queue, links, settings.max_parallel_tasks > 0, closed.random).run,
            Retention(db, settings.keep_runs_days, settings.keep_logs_days).run,
        )
        async with running_worker(db, client, task_queue, links, beside) as loops:
            yield loops
