import asyncio
import sqlite3
import threading
from contextlib import closing

import pytest
from alembic.autogenerate import compare_metadata
from alembic.runtime.migration import MigrationContext
from sqlalchemy import select
from sqlmodel import SQLModel

from store.database import Database
from store.encryption import Cipher, new_key
from store.tables import installation
from temporal_workflows.errors import Invalid, Unavailable


def open_database(directory):
    return Database(f"sqlite:///{directory}/store.db", Cipher([new_key()]), {})


@pytest.fixture
async def db(tmp_path):
    with closing(open_database(tmp_path)) as database:
        yield database


async def test_the_migrations_make_the_tables_of_the_models(db):
    assert (
        await db.read(lambda tx: compare_metadata(MigrationContext.configure(tx.connection), SQLModel.metadata)) == []
    )


async def test_a_database_of_a_newer_release_is_refused_and_left_as_it_is(tmp_path):
    open_database(tmp_path).close()
    with closing(sqlite3.connect(tmp_path / "store.db", isolation_level=None)) as file:
        file.execute("UPDATE alembic_version SET version_num = '9999'")
        before = list(file.iterdump())
        with pytest.raises(Unavailable, match="newer"):
            open_database(tmp_path)
        assert list(file.iterdump()) == before


async def test_a_refused_write_is_undone_and_the_others_of_its_batch_are_kept(db):
    def add(tx, name):
        tx.insert(installation, id=name)
        if name == "refused":
            raise Invalid("No.")
        return name

    # The writer is held until all the others are queued, so that they share a batch.
    queued = threading.Event()
    holding = asyncio.ensure_future(db.write(lambda tx: queued.wait(30)))
    writes = asyncio.gather(*(db.write(add, name) for name in ("before", "refused", "after")), return_exceptions=True)
    asyncio.get_running_loop().call_soon(queued.set)
    await holding
    before, refused, after = await writes
    assert (before, type(refused), after) == ("before", Invalid, "after")
    assert set(await db.read(lambda tx: tx.scalars(select(installation.c.id)))) == {"before", "after"}
