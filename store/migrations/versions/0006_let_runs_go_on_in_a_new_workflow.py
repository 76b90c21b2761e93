"""Let runs go on in a new workflow"""

import sqlalchemy as sa
from alembic import op

revision = "0006"
down_revision = "0005"


def upgrade() -> None:
    with op.batch_alter_table("run", schema=None) as batch_op:
        batch_op.add_column(sa.Column("workflow_faults", sa.Integer(), nullable=True))
        batch_op.add_column(sa.Column("last_wake", sa.String(), nullable=True))
