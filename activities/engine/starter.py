"""Starts a run's workflow, with what makes it readable in Temporal's Web UI."""

import logging
import time
from contextlib import suppress
from datetime import timedelta

from temporalio.client import Client
from temporalio.common import SearchAttributePair, TypedSearchAttributes
from temporalio.common import WorkflowIDConflictPolicy as Conflict
from temporalio.common import WorkflowIDReusePolicy as Reuse
from temporalio.exceptions import WorkflowAlreadyStartedError
from temporalio.service import RPCError, RPCStatusCode

from activities.engine.courier import RPC_TIMEOUT
from activities.links import Links
from store.database import Database
from store.people import projects
from store.resources.revisions import graph_of
from store.runs import runs
from store.transaction import Row, Tx
from temporal_workflows.engine import console
from temporal_workflows.engine.console import as_code
from temporal_workflows.engine.messages import RESTART_MEMO, WORKFLOW
from temporal_workflows.graph.stored import Graph

logger = logging.getLogger(__name__)

# After a restart, a run's whole history is replayed within one workflow task. If that does not fit, the run never
# goes on. A longer timeout only lengthens the pause after a crash in the middle of such a task.
_TASK_TIMEOUT = timedelta(seconds=10)
_REPLAY_PER_EXECUTION = timedelta(milliseconds=6)
_ATTRIBUTES_RETRY_SECONDS = 300


class Starter:
    def __init__(self, db: Database, client: Client, task_queue: str, links: Links) -> None:
        self._db, self._client, self._task_queue, self._links = db, client, task_queue, links
        self._no_attributes_until = 0.0

    async def start(self, run_id: int, is_restart: bool) -> None:
        """Only a start shows whether a cluster has the search attributes: listing them takes an operator's rights."""
        run, graph, project = await self._db.read(_facts, run_id)
        if time.monotonic() >= self._no_attributes_until:
            try:
                await self._start(run, graph, project, _attributes(project, graph), is_restart)
                return
            except RPCError as error:
                if error.status != RPCStatusCode.INVALID_ARGUMENT or "search attribute" not in error.message.lower():
                    raise
                logger.info("Runs start without search attributes: %s", error.message)
                self._no_attributes_until = time.monotonic() + _ATTRIBUTES_RETRY_SECONDS
        await self._start(run, graph, project, None, is_restart)

    async def _start(
        self, run: Row, graph: Graph, project: str, attributes: TypedSearchAttributes | None, is_restart: bool
    ) -> None:
        """A restart keeps the id, which bots and links have, and replaces whatever Temporal has under it."""
        version = f" {as_code(run.version, 40)}" if run.version else ""
        with suppress(WorkflowAlreadyStartedError):
            await self._client.start_workflow(
                WORKFLOW,
                args=[run.id, graph.topology],
                memo={RESTART_MEMO: True} if is_restart else None,
                id=run.temporal_workflow_id,
                task_queue=self._task_queue,
                id_reuse_policy=Reuse.ALLOW_DUPLICATE if is_restart else Reuse.REJECT_DUPLICATE,
                id_conflict_policy=Conflict.TERMINATE_EXISTING if is_restart else Conflict.USE_EXISTING,
                # Temporal takes 200 bytes of summary.
                static_summary=f"{as_code(graph.workflow.name, 100)}{version}, run #{run.id}",
                static_details=self._details(run, project),
                search_attributes=attributes,
                task_timeout=_TASK_TIMEOUT + _REPLAY_PER_EXECUTION * graph.most_executions,
                request_eager_start=True,
                rpc_timeout=RPC_TIMEOUT,
            )

    def _details(self, run: Row, project: str) -> str:
        url = self._links.run(run.project_id, run.workflow_id, run.id)
        by = f" by {as_code(run.username)}" if run.username else ""
        return f"[Open in Signalbox](<{url}>) · project {as_code(project)} · started{by} ({run.trigger})"


def _facts(tx: Tx, run_id: int) -> tuple[Row, Graph, str]:
    run: Row = runs.by_id(tx, run_id)
    project: Row = projects.with_role(tx, run.project_id, None)
    return run, graph_of(tx, run), project.name


def _attributes(project: str, graph: Graph) -> TypedSearchAttributes:
    values = {console.PROJECT: project, console.WORKFLOW_NAME: graph.workflow.name, console.STATUS: "running"}
    return TypedSearchAttributes([SearchAttributePair(key, value) for key, value in values.items()])
