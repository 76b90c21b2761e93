"""What only a database that several processes share has to do."""

import asyncio
from contextlib import closing

import psycopg
import pytest
from sqlalchemy import select

from signalbox.installation.opening import open_shared_database
from signalbox.maintenance.key_rotation import rotate_key
from signalbox.settings import Settings
from store.database import Database
from store.encryption import Cipher, new_key
from store.tables import installation
from temporal_workflows.errors import Invalid, Unavailable
from tests.rest.helpers import refused
from tests.support.client import chain
from tests.support.postgres import Postgres
from tests.support.waiting import eventually, free_port


def open_database(url):
    return closing(Database(url, Cipher([new_key()]), {}))


@pytest.fixture
async def pair(postgres):
    url = postgres.new_database()
    with open_database(url) as one, open_database(url) as other:
        yield one, other


@pytest.fixture
def own_postgres(tmp_path):
    """Made in a fixture, because installing it cannot happen in a test's event loop."""
    with closing(Postgres(tmp_path).start()) as server:
        yield server


async def test_a_commit_wakes_the_waiters_and_follow_ups_of_another_process(pair):
    one, other = pair
    # Far more than one notice holds.
    topics = [f"ended:1:{'é' * 400}-{number}" for number in range(50)]
    followed = asyncio.Event()
    with (
        other.changes.watch("listening") as listening,
        other.changes.watch(topics[-1]) as watch,
        other.following_up(topics[0], lambda tx: None, lambda _: followed.set()),
    ):
        async with asyncio.timeout(60):
            while not listening.is_set():
                await one.write(lambda tx: tx.announce("listening"))
            await one.write(lambda tx: tx.announce(*topics))
            await asyncio.gather(watch.wait(), followed.wait())


async def test_the_writes_of_two_processes_run_one_at_a_time(pair):
    def add_next(tx):
        tx.insert(installation, id=str(len(tx.all(select(installation)))))

    async def add_many(db):
        for _ in range(50):
            await db.write(add_next)

    await asyncio.gather(*map(add_many, pair))
    assert sorted(map(int, await pair[0].read(lambda tx: tx.scalars(select(installation.c.id))))) == [*range(100)]


async def test_a_killed_server_is_named_and_then_used_again_with_all_that_it_acknowledged(own_postgres):
    def ids(tx):
        return set(tx.scalars(select(installation.c.id)))

    server = own_postgres
    with open_database(server.new_database()) as db:
        await db.write(lambda tx: tx.insert(installation, id="before"))
        assert await db.read(ids) == {"before"}
        server.kill()
        with pytest.raises(Unavailable, match="The database failed"):
            await db.write(lambda tx: tx.insert(installation, id="during"))
        server.start()
        await db.write(lambda tx: tx.insert(installation, id="after"))
        assert await db.read(ids) == {"before", "after"}


def set_read_only(server, value):
    """As a cloud does to a primary whose disk is full."""
    with psycopg.connect(server.url("postgres"), autocommit=True) as connection:
        connection.execute(f"ALTER SYSTEM SET default_transaction_read_only = {value}")
        connection.execute("SELECT pg_reload_conf()")
        eventually(lambda: connection.execute("SHOW default_transaction_read_only").fetchone() == (value,))


def test_a_primary_that_turns_read_only_answers_503_and_all_goes_on_afterwards(start_server, tmp_path):
    with closing(Postgres(tmp_path).start()) as primary:
        server = start_server(database_url=primary.new_database())
        project = server.admin.new_project()
        script = f"echo up; until [ -e {tmp_path}/go ]; do sleep 0.02; done; echo meanwhile"
        run = project.run({"a": project.task_node(script), "b": project.task_node("true")}, chain("a", "b"))
        run.reaches("a", "running")
        (task := run.task("a")).logs("up")

        set_read_only(primary, "on")
        eventually(lambda: project.request("POST", "/views", {"title": "early"}).status_code != 201)
        refused(project.request("POST", "/views", {"title": "during"}), 503, "read-only")
        (tmp_path / "go").touch()
        eventually(lambda: not server.task_processes())
        assert eventually(lambda: task.request("GET").json().get("status")) == "running"

        set_read_only(primary, "off")
        assert (run.ends()["status"], task.log()) == ("success", "up\nmeanwhile\n")
        project.post("/views", {"title": "after"})
        assert "Traceback" not in server.output()
        server.close()


async def test_reads_and_writes_leave_a_read_only_server_for_the_next_primary(own_postgres, postgres):
    def port(tx):
        return tx.connection.exec_driver_sql("SELECT inet_server_port()").scalar()

    old, new = own_postgres, postgres
    name = new.new_database().rpartition("/")[2]
    with psycopg.connect(old.url("postgres"), autocommit=True) as connection:
        connection.execute(f'CREATE DATABASE "{name}"')
    with open_database(f"postgresql://signalbox@/{name}?host=127.0.0.1:{old.port}&host=127.0.0.1:{new.port}") as db:
        assert (await db.read(port), await db.write(port)) == (old.port, old.port)
        set_read_only(old, "on")
        async with asyncio.timeout(60):
            while (await db.read(port), await db.write(port)) != (new.port, new.port):
                await asyncio.sleep(0.03)


async def test_a_database_that_cannot_be_used_is_named_without_its_password(postgres):
    with pytest.raises(Unavailable, match="refused") as refusal:
        open_database(f"postgresql://signalbox:hunter2@127.0.0.1:{free_port()}/signalbox")
    assert "hunter2" not in str(refusal.value)
    with pytest.raises(Unavailable, match='"nowhere" does not exist'):
        open_database(postgres.url("nowhere"))
    with pytest.raises(Invalid, match="UTF8"):
        open_database(postgres.new_database("TEMPLATE template0 LOCALE_PROVIDER libc ENCODING LATIN1"))
    with pytest.raises(Invalid, match="as %40"):
        open_database("postgresql://signalbox:hunter@2@127.0.0.1/signalbox")
    with pytest.raises(Unavailable, match="invalid connection option"):
        open_database(f"{postgres.url('postgres')}?ssl=true")
    with pytest.raises(Unavailable, match="read-only"):
        open_database(f"{postgres.url('postgres')}?options=-cdefault_transaction_read_only%3Don")
    with pytest.raises(Invalid, match="must be of the form"):
        open_database("mysql://signalbox@127.0.0.1/signalbox")


async def test_processes_must_share_a_database_and_a_key(postgres, tmp_path):
    async def start(**settings):
        async with open_shared_database(Settings(data_dir=tmp_path, **settings)):
            pass

    url, old, new = postgres.new_database(), new_key(), new_key()
    with pytest.raises(Invalid, match="share a PostgreSQL database"):
        await start(encryption_key=old)
    with pytest.raises(Invalid, match="share one encryption key"):
        await start(database_url=url)
    await start(database_url=url, encryption_key=old)
    with pytest.raises(Invalid, match="another encryption key"):
        await start(database_url=url, encryption_key=new)
    await rotate_key(Settings(data_dir=tmp_path, database_url=url, encryption_key=f"{new},{old}"))
    await start(database_url=url, encryption_key=new)
