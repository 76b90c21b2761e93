"""Whether this worker gets work from Temporal, and its runner can start a process."""

import shutil
import time
from datetime import timedelta
from functools import partial

from temporalio.api.enums.v1 import TaskQueueType
from temporalio.api.taskqueue.v1 import TaskQueue
from temporalio.api.workflowservice.v1 import DescribeTaskQueueRequest
from temporalio.client import Client
from temporalio.service import RPCError

from activities.runner.job import Job, JobFailed
from activities.runner.runner import Runner
from store.runners.stations import HOW_TO_ISOLATE
from temporal_workflows.findings import Finding
from temporal_workflows.limits import LOG_BYTES, MB

_SECONDS = 10


async def check_worker(client: Client, task_queue: str, host: str) -> list[Finding]:
    found = partial(Finding, check="worker", subject=host)
    request = DescribeTaskQueueRequest(
        namespace=client.namespace,
        task_queue=TaskQueue(name=task_queue),
        task_queue_type=TaskQueueType.TASK_QUEUE_TYPE_WORKFLOW,
    )
    try:
        queue = await client.workflow_service.describe_task_queue(request, timeout=timedelta(seconds=_SECONDS))
    except RPCError as error:
        fix = "Start Temporal, or correct --temporal-address. Runs wait, and go on when it is back."
        return [found(status="failed", message=f"Temporal does not answer ({error.status.name}).", fix=fix)]
    if not any(poller.identity == client.identity for poller in queue.pollers):
        message, fix = "It has not asked Temporal for work yet.", "Try again in a minute, then look at its log."
        return [found(status="warning", message=message, fix=fix)]
    return [found(status="ok", message="It takes runs from Temporal.")]


async def check_ports(random_ports: frozenset[int], host: str) -> list[Finding]:
    if not random_ports:
        return []
    message = (
        "Signalbox could not choose the embedded Temporal's internal ports. "
        "Once Temporal restarts, tasks and requests can reach its new ones."
    )
    fix = "Use Linux 5.8 or later on x86-64 or ARM64, with kernel.yama.ptrace_scope below 2, or a Temporal cluster."
    return [Finding(status="warning", check="worker", subject=host, message=message, fix=fix)]


async def check_runner(runner: Runner, host: str) -> list[Finding]:
    found = partial(Finding, check="runner", subject=host)
    try:
        async with runner.trial(Job(key="", deadline=time.time() + _SECONDS)) as session:
            await session.run("trial", ["/bin/sh", "-c", ":"], cwd=session.home, install_hint="")
            free = shutil.disk_usage(session.home).free
    except (JobFailed, OSError) as error:
        fix = "Make sure that the server may write to its data directory, and has disk space and memory."
        return [found(status="failed", message=f"It cannot start a process: {error}", fix=fix)]
    if free < LOG_BYTES:
        message = f"It starts processes, but its disk has only {free // MB} MB left."
        return [found(status="warning", message=message, fix="Make room on the disk of its data directory.")]
    if runner.isolation == "none":
        message = "It starts processes, but does not isolate them, so a task can read every project's secrets."
        return [found(status="warning", message=message, fix=HOW_TO_ISOLATE)]
    return [found(status="ok", message=f"It starts processes, isolated by {runner.isolation}.")]
