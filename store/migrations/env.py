"""Alembic's entry point. `store.schema` hands it an open transaction."""

from alembic import context
from sqlmodel import SQLModel

import store.tables  # noqa: F401

context.configure(
    connection=context.config.attributes["connection"],
    target_metadata=SQLModel.metadata,
    render_as_batch=True,
)
context.run_migrations()
