import asyncio
import os
import signal
import socket
import sqlite3
import subprocess
import sys
from contextlib import closing, contextmanager, suppress
from pathlib import Path

import httpx
import psutil
import pytest
from temporalio.client import Client

from signalbox import programs
from signalbox.serving.ports import listen
from signalbox.temporal.embedded import embedded_temporal
from signalbox.temporal.files import MAX_LOG_BYTES
from temporal_workflows.errors import Unavailable
from tests.support.waiting import eventually, free_port

PARENT = """
import asyncio, pathlib, signal, sys
from signalbox.temporal.embedded import embedded_temporal

async def main(directory, port, ui_port):
    # A plain handler could run inside the print of "ready", and printing is not reentrant.
    asyncio.get_running_loop().add_signal_handler(signal.SIGINT, lambda: print("interrupted", flush=True))
    async with embedded_temporal(
        pathlib.Path(directory), port=int(port), ui_port=int(ui_port), namespace="ops", binary=None
    ):
        print("ready", flush=True)
        await asyncio.to_thread(sys.stdin.read)

asyncio.run(main(*sys.argv[1:]))
"""


class Site:
    """A directory and two ports, on which a test starts servers."""

    def __init__(self, directory):
        self.directory, self.port, self.ui_port = directory, free_port(), free_port()

    def serve(self, binary=None):
        return embedded_temporal(self.directory, port=self.port, ui_port=self.ui_port, namespace="ops", binary=binary)

    def serve_in_process(self):
        command = [sys.executable, "-c", PARENT, self.directory, str(self.port), str(self.ui_port)]
        return subprocess.Popen(
            command, stdin=subprocess.PIPE, stdout=subprocess.PIPE, text=True, start_new_session=True
        )

    async def refusal(self, binary=None):
        with pytest.raises(Unavailable) as caught:
            async with self.serve(binary):
                pass
        return str(caught.value)

    def server(self):
        return psutil.Process(int((self.directory / "temporal.pid").read_text()))


@pytest.fixture
def site(tmp_path):
    return Site(tmp_path / "an odd?name#%20")


@pytest.fixture
async def binary():
    return await programs.install(*programs.TEMPORAL_CLI) / "temporal"


async def start_run(address):
    client = await Client.connect(address, namespace="ops")
    return (await client.start_workflow("any", id="run", task_queue="nobody")).result_run_id


async def stored_run(address):
    client = await Client.connect(address, namespace="ops")
    return (await client.get_workflow_handle("run").describe()).run_id


def is_dead(process):
    with suppress(psutil.NoSuchProcess):
        return process.status() == psutil.STATUS_ZOMBIE and process.num_threads() <= 1
    return True


def accepts(port):
    with socket.socket() as probe:
        return probe.connect_ex(("127.0.0.1", port)) == 0


def answers(binary, port):
    """An open port would not tell: a starting server first opens it for a moment, to see that it is free."""
    ask = [binary, "operator", "namespace", "describe", "--namespace=ops", f"--address=127.0.0.1:{port}"]
    return subprocess.run(ask, env={"HOME": "/nonexistent"}, capture_output=True).returncode == 0


def script(path, body):
    path.write_text(f"#!/bin/sh\n{body}\n")
    path.chmod(0o700)
    return path


@contextmanager
def bare_server(binary, directory, port):
    """A server that nothing ties to its parent, like one that a crash leaves behind on macOS."""
    directory.mkdir(exist_ok=True)
    options = ["--db-filename=temporal.db", f"--port={port}", "--namespace=ops", "--headless"]
    with subprocess.Popen([binary, "server", "start-dev", *options], cwd=directory, env={}) as process:
        try:
            eventually(lambda: answers(binary, port))
            yield process
        finally:
            process.kill()


async def test_it_serves_on_loopback_whatever_the_user_has_configured(site, tmp_path, monkeypatch):
    (tmp_path / "broken.toml").write_text("[[[")
    monkeypatch.setenv("TEMPORAL_CONFIG_FILE", str(tmp_path / "broken.toml"))
    monkeypatch.setenv("TEMPORAL_ADDRESS", f"127.0.0.1:{free_port()}")
    async with site.serve() as address:
        server = site.server()
        assert address == f"127.0.0.1:{site.port}"
        assert eventually(lambda: httpx.get(f"http://127.0.0.1:{site.ui_port}/api/v1/namespaces/ops").is_success)
        assert {each.laddr.ip for each in server.net_connections()} == {"127.0.0.1"}
        assert server.environ().keys() == {"HOME", "PATH", "USER"}
    assert is_dead(server)


async def test_its_files_are_private_and_outlast_it(site):
    async with site.serve() as address:
        run = await start_run(address)
    assert not [path for path in [site.directory, *site.directory.iterdir()] if path.stat().st_mode & 0o077]
    async with site.serve() as address:
        assert await stored_run(address) == run
    with closing(sqlite3.connect(site.directory / "temporal.db")) as database:
        assert database.execute("PRAGMA journal_mode").fetchone() == ("wal",)


async def test_a_dead_server_is_restarted_once_its_port_is_free(site, binary, caplog):
    async with site.serve() as address:
        run = await start_run(address)
        first = site.server()
        first.kill()
        eventually(lambda: is_dead(first))  # Blocks the loop, so the restart cannot take the port first.
        with listen("127.0.0.1", site.port, "--port"):
            await asyncio.to_thread(eventually, lambda: f"Port {site.port} is in use" in caplog.text)
        await asyncio.to_thread(eventually, lambda: answers(binary, site.port))
        assert await stored_run(address) == run
        second = site.server()
    assert is_dead(second)


@pytest.mark.parametrize(("name", "option"), [("port", "--temporal-port"), ("ui_port", "--temporal-ui-port")])
async def test_a_busy_port_is_named_with_its_option(site, name, option):
    port = getattr(site, name)
    with listen("127.0.0.1", port, "--port"):
        refusal = await site.refusal()
    assert refusal.startswith(f"Port {port} is in use")
    assert refusal.endswith(f"{option}.")


async def test_a_port_in_time_wait_is_free(site):
    with (
        listen("127.0.0.1", site.port, "--port") as listener,
        socket.create_connection(listener.getsockname()),
    ):
        listener.accept()[0].close()
    async with site.serve() as address:
        assert await start_run(address)


async def test_a_temporal_that_takes_the_port_after_the_check_is_not_taken_for_ours(site, binary, tmp_path):
    os.mkfifo(tmp_path / "gate")
    late = script(tmp_path / "late", f'read go <"{tmp_path}/gate"; exec "{binary}" "$@"')
    refusal = asyncio.create_task(site.refusal(late))
    await asyncio.to_thread(eventually, (site.directory / "temporal.pid").exists)
    with bare_server(binary, tmp_path / "other", site.port):
        await Client.connect(f"127.0.0.1:{site.port}")
        (tmp_path / "gate").write_text("go\n")
        assert f"Port {site.port} is in use" in await refusal


async def test_a_leftover_server_is_replaced(site, binary):
    with bare_server(binary, site.directory, site.port) as leftover:
        run = await start_run(f"127.0.0.1:{site.port}")
        (site.directory / "temporal.pid").write_text(str(leftover.pid))
        async with site.serve() as address:
            assert leftover.poll() == -signal.SIGKILL
            assert await stored_run(address) == run


async def test_a_recorded_pid_that_is_now_another_server_is_spared(site, binary, tmp_path):
    with bare_server(binary, tmp_path / "other", free_port()) as other:
        site.directory.mkdir()
        (site.directory / "temporal.pid").write_text(str(other.pid))
        async with site.serve():
            assert other.poll() is None


@pytest.mark.skipif(sys.platform != "linux", reason="only Linux has a parent-death signal")
def test_it_dies_with_its_parent(site):
    with site.serve_in_process() as parent:
        assert parent.stdout.readline() == "ready\n"
        server = site.server()
        parent.kill()
    assert eventually(lambda: is_dead(server))


def test_ctrl_c_reaches_only_the_parent(site):
    with site.serve_in_process() as parent:
        assert parent.stdout.readline() == "ready\n"
        server = site.server()
        os.killpg(parent.pid, signal.SIGINT)
        assert parent.stdout.readline() == "interrupted\n"
        assert os.getsid(server.pid) != parent.pid
        assert accepts(site.port)
    assert is_dead(server)


async def test_a_kill_during_the_first_start_does_no_lasting_harm(site, tmp_path):
    killed_before_the_schema = script(tmp_path / "killed", "touch temporal.db; kill -9 $$")
    assert "exited with status -9" in await site.refusal(killed_before_the_schema)
    async with site.serve() as address:
        assert await start_run(address)


async def test_a_served_database_is_kept_even_if_it_no_longer_opens(site):
    async with site.serve():
        pass
    for file in site.directory.glob("temporal.db*"):
        file.write_text("damaged")
    for _ in range(2):
        assert f"see {site.directory}/temporal.log." in await site.refusal()
    assert (site.directory / "temporal.db").read_text() == "damaged"


async def test_a_large_log_is_rotated(site):
    site.directory.mkdir()
    (site.directory / "temporal.log").write_bytes(b"x" * (MAX_LOG_BYTES + 1))
    async with site.serve():
        assert (site.directory / "temporal.log").stat().st_size < MAX_LOG_BYTES
        assert (site.directory / "temporal.log.1").stat().st_size > MAX_LOG_BYTES


async def test_a_missing_binary_names_the_setting(site):
    assert "--temporal-binary" in await site.refusal(Path("no-such-temporal"))


async def test_a_failed_download_names_the_setting(site, tmp_path, monkeypatch):
    monkeypatch.setenv("HOME", str(tmp_path))
    monkeypatch.setenv("XDG_CACHE_HOME", str(tmp_path / "cache"))
    monkeypatch.setenv("SIGNALBOX_CONDA_CHANNEL", f"http://127.0.0.1:{free_port()}")
    assert (await site.refusal()).endswith("--temporal-binary or SIGNALBOX_TEMPORAL_BINARY.")


@pytest.mark.parametrize("port", [0, 70_000])
async def test_an_impossible_port_is_refused(site, port):
    site.port = port
    assert "--temporal-port" in await site.refusal()
