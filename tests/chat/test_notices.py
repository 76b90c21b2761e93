"""A workflow's `notify`, however its run ends."""

import pytest

from store.runs.stopping import lose_run
from tests.chat.helpers import POSTING, gate, received
from tests.rest.helpers import APPROVAL, in_store
from tests.support.temporal import Temporal

ALWAYS = {"channel": "hook"}
DONE = {"kind": "end"}


def subflow(workflow):
    return {"kind": "subflow", "config": {"workflow_id": workflow}}


@pytest.mark.parametrize("chat", POSTING, indirect=True)
def test_a_failure_names_the_node_the_reason_and_the_last_log_lines(project, chat):
    chat.add_channel(project)
    secret = {"name": "TOKEN", "type": "env", "secret": "s3cr3t-value", "operation": "create"}
    group = project.post("/environment", {"name": "cloud", "secrets": [secret]})["id"]
    script = r"seq -f 'line %g.' 40; printf '\033[31mdenied for %s\033[0m\n' $TOKEN; exit 3"
    run = project.run({"deploy": project.task_node(script, environment_ids=[group])}, notify={"channel": "ops"})
    text = chat.post_with(f"#{run.id} failed", 'Node "deploy" (failed)', "line 40.", "denied for ").text
    assert not [hidden for hidden in ("s3cr3t", "[31m", "line 1.") if hidden in text]


def test_each_ending_sends_one_notice_if_its_status_is_asked_for(server, project, hook):
    project.run({"done": DONE}, notify={**ALWAYS, "statuses": ["failed"]}).ends()
    succeeded = project.run({"done": DONE}, notify=ALWAYS)
    waiting = project.workflow({"gate": APPROVAL}, notify=ALWAYS)
    stopped, forced, terminated, lost = runs = [project.start(waiting) for _ in range(4)]
    for run in runs:
        run.reaches("gate", "waiting")
    stopped.stop()
    forced.stop(force=True)
    Temporal(server).cli("terminate", terminated)
    Temporal(server).cli("delete", lost)
    # Temporal terminates a workflow before it deletes it, so this run ends as stopped or as lost.
    lost.request("POST", f"/approvals/{lost.nodes()['gate']['node']['id']}", {"status": "approved"})
    endings = {run.id: run.ends()["status"] for run in (succeeded, *runs)}
    assert [endings[run.id] for run in (succeeded, stopped, forced, terminated)] == ["success", *["stopped"] * 3]
    told = received(hook, len(endings), event="run")
    assert sorted((notice["run_id"], notice["status"]) for notice in told) == sorted(endings.items())


def test_a_subflow_tells_its_own_ending_and_lends_its_parent_the_log(project, hook):
    child = project.workflow({"gate": APPROVAL}, notify=ALWAYS)
    parent = project.run({"sub": subflow(child)})
    parent.reaches("sub", "waiting")
    parent.stop()
    assert [notice["status"] for notice in received(hook, workflow_id=child)] == ["stopped"]

    failing = project.workflow({"deploy": project.task_node("echo no space left; exit 1")})
    run = project.run({"sub": subflow(failing)}, notify=ALWAYS)
    (notice,) = received(hook, run_id=run.id)
    assert notice["error"]["path"] == "sub" and "no space left" in notice["log_tail"]


def test_a_stopped_run_tells_that_its_clean_up_was_cut_short(project, hook):
    nodes = {"try": {"kind": "try"}, "done": DONE, "tidy": {"kind": "delay", "delay_seconds": 3600}}
    run = project.run(
        nodes, [("try", "done", {"branch": "body"}), ("try", "tidy", {"branch": "finally"})], notify=ALWAYS
    )
    run.reaches("tidy", "waiting")
    run.stop(force=True)
    (notice,) = received(hook, run_id=run.id)
    assert notice["status"] == "stopped" and "The clean-up was cut short" in notice["error"]["message"]


def test_a_lost_run_tells_that_it_failed_and_closes_its_approval(server, project, hook):
    run = project.run({"gate": gate(channel="hook")}, notify={**ALWAYS, "statuses": ["failed"]})
    received(hook, outcome="pending")
    in_store(server, lose_run, run.id, "Temporal no longer knows the run's workflow.")
    (notice,) = received(hook, event="run")
    assert (notice["status"], notice["error"]["reason"], notice["log_tail"]) == ("failed", "lost", "")
    received(hook, outcome="stopped")
    Temporal(server).cli("terminate", run)
