"""What someone can do to a run with Temporal's own command line."""

import asyncio
from datetime import UTC, datetime

import pytest
from temporalio.client import Client

from activities.engine.reconciler import closed_since
from tests.durability.probes import APPROVAL, delay, is_alive, run_side_by_side
from tests.support.client import chain
from tests.support.waiting import eventually

JUNK = [
    [],
    ["--input", "1", "--input", "2"],
    ["--input", "not JSON", "--input-meta", "encoding=binary/plain"],
    ["--input", "e25vdCBKU09O", "--input-base64", "--input-meta", "encoding=unheard/of"],
    ["--input", "null"],
    ["--input", '[["gate"], {"gate": 1}, 7]'],
    ["--input", '{"status": "approved", "path": "gate"}'],
    ["--input", '["gate", "pause", "work", "nowhere"]'],
]


@pytest.fixture
def busy(project, probe):
    """A run with a task and an approval in flight, the task, and the task that follows both."""
    work, last = probe(), probe(gated=False)
    nodes = {"work": work.node(project), "gate": APPROVAL, "last": last.node(project)}
    run = run_side_by_side(project, nodes, [("work", "last"), ("gate", "last")])
    work.started()
    run.reaches("gate", "waiting")
    return run, work, last


def test_junk_signals_neither_wedge_nor_fail_nor_approve_a_run(project, probe, temporal):
    work = probe()
    run = run_side_by_side(project, {"work": work.node(project), "gate": APPROVAL, "pause": delay(3600)})
    work.started(), run.reaches("gate", "waiting"), run.reaches("pause", "waiting")
    for name in ("wake", "approve"):
        for arguments in JUNK:
            temporal.cli("signal", run, "--name", name, *arguments)
    work.open()
    run.reaches("work", "success")
    temporal.parks(run)
    assert run.statuses() == {"root": "success", "work": "success", "gate": "waiting", "pause": "waiting"}
    assert temporal.events(run, "workflow_task_failed") == []
    run.decide("gate")
    run.reaches("gate", "success")
    run.stop()
    assert temporal.closes(run) == "CANCELED"


@pytest.mark.parametrize(
    ("verb", "signals", "closed"), [("cancel", ["TERM"], "CANCELED"), ("terminate", [], "TERMINATED")]
)
def test_cancel_is_stop_and_terminate_is_a_forced_stop(project, probe, temporal, verb, signals, closed):
    work, never = probe(setup="trap 'echo TERM >> signals; exit' TERM"), probe(gated=False)
    nodes = {"work": work.node(project), "gate": APPROVAL, "next": never.node(project)}
    run = run_side_by_side(project, nodes, [("work", "next", "always")])
    pid = work.started()
    run.reaches("gate", "waiting")
    temporal.cli(verb, run)
    assert run.ends(timeout=30)["status"] == "stopped"
    assert run.statuses() == {"root": "success", "work": "stopped", "gate": "stopped", "next": "skipped"}
    assert run.nodes()["gate"]["approval"]["status"] == "rejected"
    assert (is_alive(pid), work.lines("signals"), never.launches) == (False, signals, 0)
    assert temporal.closes(run) == closed


@pytest.mark.parametrize("point", ["FirstWorkflowTask", "LastWorkflowTask"])
def test_a_reset_during_a_task_launches_nothing_again(project, probe, temporal, point):
    first, work, last = probe(gated=False), probe(), probe(gated=False)
    nodes = {"first": first.node(project), "gate": APPROVAL, "work": work.node(project), "last": last.node(project)}
    run = project.run(nodes, chain(*nodes))
    run.decide("gate")
    pid = work.started()
    temporal.cli("reset", run, "--type", point, "--reason", "a test")
    assert is_alive(pid)
    work.open()
    assert run.ends()["status"] == "success"
    assert temporal.closes(run) == "COMPLETED"
    assert [each.launches for each in (first, work, last)] == [1, 1, 1]
    assert len(run.get("/approvals")) == 1


def test_a_reset_does_not_revive_a_stopped_run(busy, temporal):
    run, work, last = busy
    run.stop()
    ended = run.ends()
    temporal.closes(run)
    work.open()
    temporal.cli("reset", run, "--type", "FirstWorkflowTask", "--reason", "a test")
    assert temporal.closes(run) != "COMPLETED"
    assert run.get()["run"] == ended
    assert (work.launches, last.launches) == (1, 0)


@pytest.mark.parametrize("then", ["stop", "approve"])
def test_a_run_whose_workflow_was_deleted_is_not_left_hanging(busy, temporal, then):
    run, work, last = busy
    temporal.cli("delete", run)
    if then == "stop":
        run.stop()
    else:
        run.request("POST", f"/approvals/{run.nodes()['gate']['node']['id']}", {"status": "approved"})
        work.open()
    # Temporal terminates a workflow before it deletes it, and either may be what Signalbox sees.
    outcomes = [("stopped", 0)] if then == "stop" else [("stopped", 0), ("success", 1)]
    assert (run.ends(timeout=30)["status"], last.launches) in outcomes
    assert not is_alive(work.started())
    assert work.launches == 1


def test_the_look_at_closed_workflows_leaves_out_those_that_are_open(project, temporal):
    async def closed():
        return await closed_since(await Client.connect(temporal.address), began)

    began = datetime.now(UTC)
    parked, terminated = project.run({"gate": APPROVAL}), project.run({"gate": APPROVAL})
    for run in (parked, terminated):
        run.reaches("gate", "waiting")
    temporal.cli("terminate", terminated)
    eventually(lambda: terminated.temporal_id in asyncio.run(closed()))
    assert parked.temporal_id not in asyncio.run(closed())
