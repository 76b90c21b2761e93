"""A full disk fails tasks with a clear cause, and corrupts nothing."""

import asyncio
import re
import shutil
import sqlite3
from contextlib import closing
from datetime import timedelta
from itertools import count

import pytest
from temporalio.client import Client
from temporalio.service import RPCError

from tests.durability.probes import APPROVAL, Probe, delay
from tests.rest.helpers import refused, until_exists
from tests.support.client import Run, chain
from tests.support.runner import RemoteRunner, register
from tests.support.server import Server
from tests.support.waiting import eventually

NO_SPACE = "No space left on device"
GIVES_OUTPUT = """echo '{"answer": 42}' > "$SEMAPHORE_OUTPUTS_FILE" """


def test_a_full_disk_fails_tasks_with_a_clear_cause_and_corrupts_nothing(on_a_small_disk, tmp_path):
    """One test, so that the databases are checked after all of it."""
    server, numbers = on_a_small_disk(Server(tmp_path / "server"), 48), count()

    def new_probe(**options):
        return Probe(tmp_path / f"probe-{next(numbers)}", **options)

    _the_server_waits_for_room_and_goes_on(server, new_probe)
    _a_full_runner_fails_new_tasks(server, new_probe, on_a_small_disk)
    _a_crash_on_a_full_disk_loses_nothing(server, new_probe)
    assert server.stop() == 0
    copy = shutil.copytree(server.disk.path, tmp_path / "copy")
    for database in ("signalbox.db", "temporal/temporal.db"):
        with closing(sqlite3.connect(f"file:{copy / database}?mode=rw", uri=True)) as connection:
            assert connection.execute("PRAGMA integrity_check").fetchall() == [("ok",)]
            assert connection.execute("PRAGMA foreign_key_check").fetchall() == []


def _chatty(probe):
    """It prints far more than fits once its gate is open, and a last line when it is told to end."""
    more = f"seq 100000; touch printed; {until_exists('end')}; echo last"
    return probe.script.replace("echo after", more)


def _start_until_refused(server, project, workflow):
    """The database takes writes for as long as they fit into the room that its files have already."""
    runs = []
    while True:
        server.disk.fill()
        if not (response := project.request("POST", f"/workflows/{workflow}/runs")).is_success:
            refused(response, 503, "disk is full")
            return runs
        runs.append(Run(project, response.json()))


async def _signal_until_refused(server, run):
    """So that Temporal meets the full disk too. It may have exited already."""
    with pytest.raises((RPCError, RuntimeError)):
        handle = (await Client.connect(server.temporal_address)).get_workflow_handle(run.temporal_id)
        for _ in range(1000):
            await handle.signal("wake", ["x" * 100_000], rpc_timeout=timedelta(seconds=3))


def _the_server_waits_for_room_and_goes_on(server, new_probe):
    project = server.admin.new_project()
    quiet, chatty, later = new_probe(setup=GIVES_OUTPUT), new_probe(), new_probe(gated=False)
    ending = project.run({"work": quiet.node(project), "next": later.node(project)}, chain("work", "next"))
    printing = project.run({"work": project.task_node(_chatty(chatty))})
    parked, waiting = project.run({"gate": APPROVAL}), project.run({"pause": delay(2)})
    workflow = project.workflow({"gate": APPROVAL})
    quiet.started(), chatty.started(), parked.reaches("gate", "waiting")

    accepted = _start_until_refused(server, project, workflow)
    quiet.open(), chatty.open(), quiet.dies()
    eventually((chatty.directory / "printed").exists)
    assert parked.get()["run"]["status"] == "approval"
    eventually(lambda: "disk is full" in server.output())
    asyncio.run(_signal_until_refused(server, parked))

    server.disk.make_room()
    (chatty.directory / "end").touch()
    for run in (parked, *accepted):
        run.decide("gate")
    assert {run.ends()["status"] for run in (ending, printing, parked, waiting, *accepted)} == {"success"}
    assert len(project.get(f"/workflows/{workflow}/runs", limit=1000)) == len(accepted)
    assert [probe.launches for probe in (quiet, chatty, later)] == [1, 1, 1]
    assert (ending.task("work").log(), ending.task("work").outputs()) == ("before\nafter\n", {"answer": 42})
    *lines, last, notice = printing.task("work").log().splitlines()
    assert f"Output is missing here ({NO_SPACE})." in lines
    assert (last, NO_SPACE in notice) == ("last", True)


def _a_full_runner_fails_new_tasks(server, new_probe, on_a_small_disk):
    project, chatty, never = server.admin.new_project(), new_probe(), new_probe(gated=False)
    registration = register(server.admin, project)
    runner = on_a_small_disk(RemoteRunner(server.directory / "runner", server.url, registration["token"]), 1)
    remote, stopped = {"runner_tag": registration["tags"][0]}, new_probe()
    printing = project.start_task(project.template(_chatty(chatty), **remote))
    stopping = project.start_task(project.template(stopped.script, **remote))
    chatty.started(), stopped.started()

    runner.disk.fill()
    error = project.run({"work": never.node(project, **remote)}).ends()["error"]
    assert (error["reason"], NO_SPACE in error["message"], never.launches) == ("error", True, 0)
    # With room for the script and none for the start mark, it must not start either.
    with open(runner.disk.path / "ballast", "ab") as ballast:
        ballast.truncate(ballast.tell() - 4096)
    error = project.run({"work": never.node(project, **remote)}).ends()["error"]
    assert (error["reason"], NO_SPACE in error["message"], never.launches) == ("error", True, 0)
    (chatty.directory / "end").touch(), chatty.open()
    printing.reaches("success")
    assert "missing from this log" in printing.log().splitlines()[-1]
    runner.disk.fill()
    stopping.post("/stop")
    stopped.dies()

    runner.disk.make_room()
    assert project.run({"work": never.node(project, **remote)}).ends()["status"] == "success"


def _a_crash_on_a_full_disk_loses_nothing(server, new_probe):
    project, work = server.admin.new_project(), new_probe(setup=GIVES_OUTPUT)
    run, workflow = project.run({"work": work.node(project)}), project.workflow({"end": {"kind": "end"}})
    work.started()
    accepted = _start_until_refused(server, project, workflow)
    work.open(), work.dies()
    server.kill()
    server.disk.fill()
    before = server.output()
    server.launch()
    # A start needs little room, so it may also succeed.
    eventually(lambda: server.process.poll() is not None or "Signalbox is at" in server.output()[len(before) :])
    if server.process.poll() is None:
        server.kill()
    else:
        assert re.search(f"is full|{NO_SPACE}", server.output().splitlines()[-1])
    assert "Traceback" not in server.output()
    server.disk.make_room()
    server.start()
    assert {each.ends()["status"] for each in (run, *accepted)} == {"success"}
    assert (work.launches, run.task("work").outputs()) == (1, {"answer": 42})
