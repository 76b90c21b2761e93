"""PostgreSQL behind PgBouncer."""

import asyncio
from contextlib import ExitStack, closing

import psycopg
import pytest

from signalbox.maintenance.key_rotation import rotate_key
from signalbox.settings import Settings
from temporal_workflows.errors import Invalid
from tests.production.test_postgres import open_database
from tests.support.client import chain
from tests.support.pgbouncer import pooled_database
from tests.support.server import Server


@pytest.mark.parametrize("idle_sessions", [0, 2, 3])
@pytest.mark.parametrize("round_robin", [0, 1])
async def test_a_pooler_that_shares_sessions_is_refused(postgres, tmp_path, round_robin, idle_sessions):
    with pooled_database(postgres, tmp_path, pool_mode="transaction", server_round_robin=round_robin) as url:
        with ExitStack() as clients:
            for _ in range(idle_sessions):
                clients.enter_context(psycopg.connect(url)).execute("SELECT 1")
        with pytest.raises(Invalid, match="set pool_mode = session"):
            open_database(url)


@pytest.mark.parametrize("mode", ["transaction", "statement"])
def test_the_server_says_so_and_does_not_start(postgres, tmp_path, mode):
    with pooled_database(postgres, tmp_path, pool_mode=mode) as url, closing(Server(tmp_path, database_url=url)) as own:
        assert own.launch().process.wait(60) == 1
        assert "set pool_mode = session" in own.output() and "Traceback" not in own.output()


def test_a_session_pooler_works(postgres, tmp_path):
    with pooled_database(postgres, tmp_path, pool_mode="session") as url:
        with closing(Server(tmp_path, database_url=url)) as own:
            project = own.start().admin.new_project()
            nodes = {f"step{number}": project.task_node("true") for number in range(8)}
            assert project.run(nodes, chain(*nodes)).ends()["status"] == "success"
        # It refuses while another process is connected, and the pooler's idle sessions must not pass for one.
        asyncio.run(rotate_key(Settings(data_dir=own.data_dir, database_url=url)))
