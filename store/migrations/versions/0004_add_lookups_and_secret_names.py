"""Add lookups, and put the names of secrets into snapshots"""

import json
from collections import defaultdict

import sqlalchemy as sa
from alembic import op

revision = "0004"
down_revision = "0003"


def upgrade() -> None:
    op.create_table(
        "lookup",
        sa.Column("id", sa.Integer(), nullable=False),
        sa.Column("project_id", sa.Integer(), nullable=False),
        sa.Column("run_id", sa.Integer(), nullable=True),
        sa.Column("execution_id", sa.Integer(), nullable=True),
        sa.Column("snapshot", sa.String(), nullable=False),
        sa.Column("repository_id", sa.Integer(), nullable=False),
        sa.Column("branch", sa.String(), nullable=False),
        sa.Column("runner_tag", sa.String(), nullable=False),
        sa.Column("created", sa.DateTime(timezone=True), nullable=False),
        sa.Column("commit_hash", sa.String(), nullable=True),
        sa.Column("fault", sa.String(), nullable=True),
        sa.ForeignKeyConstraint(
            ["execution_id"], ["execution.id"], name=op.f("fk_lookup_execution_id"), ondelete="CASCADE"
        ),
        sa.ForeignKeyConstraint(["project_id"], ["project.id"], name=op.f("fk_lookup_project_id"), ondelete="CASCADE"),
        sa.ForeignKeyConstraint(["run_id"], ["run.id"], name=op.f("fk_lookup_run_id"), ondelete="CASCADE"),
        sa.PrimaryKeyConstraint("id", name=op.f("pk_lookup")),
        sqlite_autoincrement=True,
    )
    with op.batch_alter_table("lookup", schema=None) as batch_op:
        batch_op.create_index(batch_op.f("ix_lookup_execution_id"), ["execution_id"], unique=False)
        batch_op.create_index(batch_op.f("ix_lookup_run_id"), ["run_id"], unique=False)

    _name_secrets_in_snapshots()


def _name_secrets_in_snapshots() -> None:
    """A run in flight goes on with the secrets that its variable groups have at the upgrade."""
    connection = op.get_bind()
    of_project = (
        "SELECT owner_id, type, name FROM secret WHERE owner_kind = 'environment' AND project_id = :id ORDER BY id"
    )
    # A body is a JSON object, which gets one more field before its closing brace.
    extend = "UPDATE snapshot SET body = substr(body, 1, length(body) - 1) || :ending WHERE project_id = :id"
    for project_id in connection.scalars(sa.text("SELECT id FROM project")).all():
        names = defaultdict(list)
        for group_id, secret_type, name in connection.execute(sa.text(of_project), {"id": project_id}):
            names[group_id].append([secret_type, name])
        ending = f',"secrets":{json.dumps(list(names.items()))}}}'
        connection.execute(sa.text(extend), {"id": project_id, "ending": ending})
