"""A Temporal worker with the loops that belong beside it."""

import asyncio
from collections.abc import AsyncIterator, Callable, Coroutine, Iterable
from contextlib import asynccontextmanager
from datetime import timedelta
from importlib.metadata import version

from temporalio.client import Client
from temporalio.worker import UnsandboxedWorkflowRunner, Worker

from activities.engine.actions import ActionHost
from activities.engine.activities import RunActivities
from activities.engine.clock import Clock
from activities.engine.context import Services
from activities.engine.courier import Courier
from activities.engine.recall import RecallActivities
from activities.engine.reconciler import Reconciler
from activities.engine.signals import SignalActivities
from activities.engine.starter import Starter
from activities.expressions.evaluator import Evaluator
from activities.links import Links
from activities.loops import cancel_all
from store.database import Database
from temporal_workflows.alarm import Alarm
from temporal_workflows.engine.runtime import HEARTBEAT_TIMEOUT, HEARTBEATS_PER_TIMEOUT
from temporal_workflows.engine.workflow import RunWorkflow

# To hand in the last results. A Temporal that does not answer has them tried again, and must not hold a shutdown.
_FAREWELL_SECONDS = 3

Loop = Callable[[], Coroutine[None, None, None]]


@asynccontextmanager
async def running_worker(
    db: Database, client: Client, task_queue: str, links: Links, beside: Iterable[Loop]
) -> AsyncIterator[list[asyncio.Task[None]]]:
    """Starts the engine's loops and those `beside` them. Yields their tasks, which end only by a fault."""
    RunWorkflow.node_types = db.node_types
    host = ActionHost(Services(db, links, Evaluator()))
    clock, past = Clock(db, client, task_queue), RecallActivities(db, links)
    worker = Worker(
        client,
        task_queue=task_queue,
        workflows=[RunWorkflow, Alarm],
        activities=[
            *RunActivities(db, host).all(),
            SignalActivities(db).hear_signals,
            past.recall,
            past.reenter,
            clock.fire_schedules,
        ],
        # The sandbox would only import the same modules again for each run. An import rule keeps I/O out.
        workflow_runner=UnsandboxedWorkflowRunner(),
        # Without one, the SDK reads and hashes every loaded module at each start.
        build_id=version("signalbox"),
        # An activity is a coroutine that mostly waits, and a full worker would hold up approvals and Stop.
        max_concurrent_activities=20_000,
        max_eager_activity_reservations_per_workflow_task=100,
        max_heartbeat_throttle_interval=HEARTBEAT_TIMEOUT / HEARTBEATS_PER_TIMEOUT,
        # How long a killed worker's runs wait before another may take them.
        sticky_queue_schedule_to_start_timeout=timedelta(seconds=3),
    )
    reconciler = Reconciler(db, client)
    courier = Courier(db, client, Starter(db, client, task_queue, links).start, reconciler.check)
    polling = asyncio.create_task(worker.run())
    loops = [asyncio.create_task(run()) for run in (courier.run, reconciler.run, clock.run, *beside)]
    try:
        yield [polling, *loops]
    finally:
        # Polling ends first, so that no new action begins while the last ones finish.
        stopping = asyncio.create_task(worker.shutdown())
        await cancel_all(loops)
        await host.close()
        await asyncio.wait([stopping], timeout=_FAREWELL_SECONDS)
