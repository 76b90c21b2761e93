"""The activities with which a workflow that was started again catches up with its run."""

from temporalio import activity

from activities.links import Links
from store.database import Database
from store.resources.revisions import graph_of
from store.runs import executions, restarting, runs
from store.transaction import Row, Tx
from temporal_workflows.engine.catch_up import RECALL, REENTER, Past
from temporal_workflows.engine.messages import Progress, Step


class RecallActivities:
    def __init__(self, db: Database, links: Links) -> None:
        self._db, self._links = db, links

    @activity.defn(name=RECALL)
    async def recall(self, run_id: int) -> Past:
        return await self._db.read(_past, run_id, activity.info().workflow_id or "")

    @activity.defn(name=REENTER)
    async def reenter(self, step: Step) -> Progress:
        """A control node's config, as when it was opened. Stop may have ended its row, and it still owes clean-up."""
        return await self._db.read(_opened, self._links, step, activity.info().workflow_id or "")


def _past(tx: Tx, run_id: int, caller: str) -> Past:
    run = runs.driven_by(tx, run_id, caller)
    return restarting.past_of(tx, run) if run else Past()


def _opened(tx: Tx, links: Links, step: Step, caller: str) -> Progress:
    run: Row = runs.driven_by(tx, step.run_id, caller)
    execution = run and executions.by_step(tx, step)
    if not execution or execution.is_call or not (control := (graph := graph_of(tx, run)).control(execution.node_id)):
        return Progress("stopped", run_over=True)
    token = restarting.callback_token(tx, execution) if control.takes_callbacks else None
    config = graph.configs[execution.node_id] if execution.config is None else execution.config
    return Progress("running", value=config, callback_url=token and links.callback(token))
