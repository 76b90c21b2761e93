"""A run uses one version of each role or collection that floats: the first that one of its tasks found.

Its subflows share them, as they do its commits.
"""

from sqlalchemy import bindparam, select

from store import changes
from store.runs import children
from store.tables import pinned_requirements
from store.transaction import Tx
from temporal_workflows.errors import Invalid

_MOST = 5000
_OF_RUN = select(pinned_requirements).where(pinned_requirements.c.run_id == bindparam("run_id"))


def of_run(tx: Tx, run_id: int) -> dict[str, str]:
    return {row.name: row.version for row in tx.all(_OF_RUN, run_id=children.outermost_id(tx, run_id))}


def pin(tx: Tx, run_id: int, name: str, version: str) -> str:
    if name in (known := of_run(tx, run_id)):
        return known[name]
    if len(known) >= _MOST:
        raise Invalid(f"A run may use at most {_MOST} roles and collections.")
    tx.insert(pinned_requirements, run_id=(holder := children.outermost_id(tx, run_id)), name=name, version=version)
    tx.announce(changes.run_changed(holder))
    return version


def copy(tx: Tx, run_id: int, rerun_id: int) -> None:
    for name, version in of_run(tx, run_id).items():
        tx.insert(pinned_requirements, run_id=rerun_id, name=name, version=version)
