"""Makes a restored database safe to run on. What was about to happen at the backup may have happened since."""

from sqlalchemy import select

from store.runs import outbox, stopping
from store.tables import outbox as outbox_table
from store.tables import runs, tasks
from store.tables.chat import messages
from store.tasks import endings
from store.tasks.statuses import UNFINISHED
from store.transaction import Tx

_CAUSE = "It was unfinished in the backup from which this server was restored. What it did after that is not known."


def close_the_past(tx: Tx) -> int:
    """Returns how many runs, and tasks of no run, were unfinished."""
    open_runs = tx.all(select(runs.c.id).where(runs.c.end.is_(None)).order_by(runs.c.id.desc()))
    open_tasks = tx.all(select(tasks.c.id, tasks.c.run_id).where(UNFINISHED))
    for task in open_tasks:
        endings.finish(tx, task.id, endings.Ending("lost", _CAUSE))
    # Subflows first, so that they are lost too, and not stopped by their parents.
    for run in open_runs:
        stopping.lose_run(tx, run.id, _CAUSE)
    tx.run(outbox_table.delete())
    for run in open_runs:
        outbox.send(tx, run.id, "terminate")
    tx.run(messages.update().where(messages.c.due.is_not(None)).values(due=None))
    return len(open_runs) + sum(task.run_id is None for task in open_tasks)
