"""Scenarios that need more than REST, and so are only recorded. Each returns what has a `temporal_id`."""

from datetime import UTC, datetime, timedelta
from types import SimpleNamespace

from tests.durability.histories.scenarios import every_kind
from tests.durability.probes import APPROVAL, delay
from tests.rest.helpers import new_user
from tests.support.bots import Bot, pending_approvals, refusals, signal
from tests.support.client import chain
from tests.support.temporal import Temporal
from tests.support.terraform import VALUE, Configuration
from tests.support.waiting import eventually


def apply_plan_of(server, project):
    infra = {"template_id": Configuration(project, server.directory, {"main.tf": VALUE}).template()}
    plan, apply = {"task_params": {"params": {"plan": True}}}, {"config": {"apply_plan_of": "plan"}}
    nodes = {"plan": {**infra, **plan}, "gate": APPROVAL, "apply": {**infra, **apply}}
    run = project.run(nodes, chain(*nodes))
    run.decide("gate")
    assert run.ends()["status"] == "success"
    return run


def quorum_and_bots(server, project):
    """A refused signal, junk, a vote short of the quorum by REST, and the deciding one by a signal."""
    temporal, user = Temporal(server), new_user(server.admin)
    project.post("/users", {"user_id": user["id"], "role": "task_runner"})
    bot = Bot(project, user["username"])
    run = project.run({"gate": {**APPROVAL, "config": {"quorum": 2, "allow_self_approval": True}}})
    vote = bot.vote(eventually(lambda: pending_approvals(temporal, run).get("gate")), user["username"])
    signal(temporal, run, {**vote, "signature": "0" * 64})
    signal(temporal, run, "junk")
    refusals(project, at_least=1)
    run.decide("gate")
    signal(temporal, run, vote)
    assert run.ends()["status"] == "success"
    return run


def _set_alarm(server, project, delay):
    run_at = (datetime.now(UTC) + delay).isoformat()
    schedule = project.post("/schedules", {"run_at": run_at, "template_id": project.template("true")})
    query = "WorkflowType = 'SignalboxAlarm' AND ExecutionStatus = 'Running'"
    (alarm,) = eventually(lambda: [each for each in Temporal(server).listed(query) if run_at[:19] in each])
    return schedule, SimpleNamespace(temporal_id=alarm)


def alarm(server, project):
    _, workflow = _set_alarm(server, project, timedelta(seconds=8))
    assert Temporal(server).closes(workflow) == "COMPLETED"
    return workflow


def alarm_cancelled(server, project):
    schedule, workflow = _set_alarm(server, project, timedelta(days=1))
    eventually(lambda: Temporal(server).events(workflow, "timer_started"))
    project.delete(f"/schedules/{schedule['id']}")
    assert Temporal(server).closes(workflow) == "CANCELED"
    return workflow


def started_with_topology(server, project):
    """The runs that were recorded before this one load their topology in an activity."""
    run = every_kind(project)
    assert run.ends()["status"] == "success"
    return run


def restarted_in_a_clean_up(server, project):
    """The workflow that replaces one that was reset after a Stop. Its clean-up lasts longer than one tick."""
    temporal = Temporal(server)
    nodes = {"first": delay(1), "try": {"kind": "try"}, "gate": APPROVAL, "tidy": delay(15)}
    run = project.run(
        nodes, [("first", "try"), ("try", "gate", {"branch": "body"}), ("try", "tidy", {"branch": "finally"})]
    )
    run.reaches("gate", "waiting")
    run.stop()
    run.reaches("tidy", "waiting")
    temporal.cli("reset", run, "--type", "FirstWorkflowTask", "--reason", "a recording")
    assert run.ends()["status"] == "stopped"
    assert temporal.events(run, "workflow_execution_started")[0].memo.fields
    return run


WITH_SERVICES = {
    each.__name__: each
    for each in (apply_plan_of, quorum_and_bots, alarm, alarm_cancelled, started_with_topology, restarted_in_a_clean_up)
}
