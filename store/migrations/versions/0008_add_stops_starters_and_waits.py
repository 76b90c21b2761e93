"""Record who stopped and started, and what a run waits for"""

import json

import sqlalchemy as sa
from alembic import op

revision = "0008"
down_revision = "0007"


def upgrade() -> None:
    with op.batch_alter_table("run", schema=None) as batch_op:
        batch_op.add_column(sa.Column("waits_for", sa.String(), nullable=True))
        batch_op.add_column(sa.Column("stops", sa.Text(), nullable=True))

    with op.batch_alter_table("task", schema=None) as batch_op:
        batch_op.add_column(sa.Column("started_by", sa.String(), nullable=True))
        batch_op.add_column(sa.Column("stops", sa.Text(), nullable=True))

    _name_stoppers()
    _mark_waiting("confirmation", "SELECT run_id FROM task WHERE status = 'waiting_confirmation'")
    _mark_waiting("approval", "SELECT run_id FROM approval WHERE status = 'pending'")


def _name_stoppers() -> None:
    connection = op.get_bind()
    stoppers = "SELECT id, username FROM account WHERE id IN (SELECT stopped_by FROM run)"
    for account_id, username in connection.execute(sa.text(stoppers)).all():
        values = {"id": account_id, "stops": json.dumps([{"user": username, "force": False}])}
        connection.execute(sa.text("UPDATE run SET stops = :stops WHERE stopped_by = :id"), values)


def _mark_waiting(waits_for: str, run_ids: str) -> None:
    """The chosen runs, and those around them."""
    outwards = f"""
        WITH RECURSIVE waiting(id) AS (
            {run_ids}
            UNION
            SELECT execution.run_id FROM waiting
            JOIN run AS subflow ON subflow.id = waiting.id
            JOIN execution ON execution.id = subflow.parent_execution_id
        )
        SELECT id FROM waiting
    """
    op.execute(f"UPDATE run SET waits_for = '{waits_for}' WHERE id IN ({outwards})")
