from datetime import UTC, datetime

import pytest

from temporal_workflows.graph.model import Retry
from tests.engine.scripts import Gate, Tally, producer, publish, seconds_between, survey
from tests.support.client import chain
from tests.support.waiting import eventually


def test_each_attempt_has_its_own_timeout_and_the_handler_runs_once(project, tmp_path):
    ran = Tally(tmp_path / "ran")
    hangs = project.task_node(f"trap 'exit 0' TERM; {Gate(tmp_path / 'never').wait}")
    nodes = {
        "hangs": {**hangs, "timeout_seconds": 1, "retry": {"attempts": 2}},
        "handler": project.task_node(ran.add("handler")),
    }
    run = project.run(nodes, [("hangs", "handler", "on_failure")])
    assert run.ends()["error"]["reason"] == "timeout"
    attempts = run.nodes()["hangs"]["executions"]
    assert [attempt["reason"] for attempt in attempts] == ["timeout", "timeout"]
    assert all(seconds_between(attempt["start"], attempt["end"]) >= 1 for attempt in attempts)
    assert run.task("hangs").get()["status"] == "error"
    assert ran.lines() == ["handler"]


def test_time_in_the_queue_does_not_count_towards_a_timeout(project, tmp_path):
    gate = Gate(tmp_path / "gate")
    template = project.template(gate.wait, allow_parallel_tasks=False)
    project.start_task(template).reaches("running")
    run = project.run({"queued": {"template_id": template, "timeout_seconds": 2}})
    created = run.task("queued").get()["created"]
    eventually(lambda: seconds_between(created, datetime.now(UTC).isoformat()) > 2.2)
    assert (run.statuses()["queued"], run.task("queued").get()["status"]) == ("running", "waiting")
    gate.open()
    assert run.ends()["status"] == "success"


def test_a_retry_gets_the_same_inputs_and_only_the_last_attempt_fires_edges(project, tmp_path):
    ran = Tally(tmp_path / "ran")
    script = f"""
        {ran.add("$*")}
        tries=$(wc -l < {ran.file})
        printf '{{"tries": %d}}' $tries > "$SEMAPHORE_OUTPUTS_FILE"
        [ $tries = 3 ]
    """
    nodes = {
        "build": producer(project, tag="v1"),
        "flaky": {**project.task_node(script, survey_vars=survey("tag")), "retry": {"attempts": 5}},
        "next": project.task_node(ran.add("$*"), survey_vars=survey("tries")),
        "handler": project.task_node(ran.add("handler")),
    }
    run = project.run(nodes, [*chain("build", "flaky", "next"), ("flaky", "handler", "on_failure")])
    assert run.ends()["status"] == "success"
    assert ran.lines() == ["tag=v1", "tag=v1", "tag=v1", "tries=3"]
    assert [attempt["status"] for attempt in run.nodes()["flaky"]["executions"]] == ["failed", "failed", "success"]


def test_attempts_count_the_first_and_wait_longer_each_time(project):
    retry = {"attempts": 3, "delay_seconds": 0.2, "backoff": 3}
    run = project.run({"bad": {**project.task_node("false"), "retry": retry}})
    assert run.ends()["status"] == "failed"
    first, second, third = run.nodes()["bad"]["executions"]
    assert seconds_between(first["end"], second["start"]) >= 0.2
    assert seconds_between(second["end"], third["start"]) >= 0.6


def test_a_node_between_attempts_is_waiting_and_decides_nothing(project):
    nodes = {
        "bad": {**project.task_node("false"), "retry": {"attempts": 2, "delay_seconds": 3600}},
        "next": project.task_node("true"),
    }
    run = project.run(nodes, chain(*nodes))
    assert "1 of 2" in run.reaches("bad", "waiting")["why"]
    assert (run.get()["run"]["status"], run.statuses()["next"]) == ("running", "pending")
    run.stop()
    assert run.ends()["status"] == "stopped"


def test_a_retry_at_an_any_join_does_not_see_a_parent_that_ended_since(project, tmp_path):
    late, first_attempt, ran = Gate(tmp_path / "late"), Gate(tmp_path / "first"), Tally(tmp_path / "ran")
    join = project.task_node(f"{ran.add('$*')}; {first_attempt.wait}; false", survey_vars=survey("tag"))
    nodes = {
        "root": project.task_node("true"),
        "late": project.task_node(f"{late.wait}; {publish({'tag': 'late'})}"),
        "early": producer(project, tag="early"),
        "join": {**join, "convergence_mode": "any", "retry": {"attempts": 2}},
    }
    run = project.run(nodes, chain("root", "late", "join") + chain("root", "early", "join"))
    eventually(ran.lines)
    late.open()
    run.reaches("late", "success")
    first_attempt.open()
    run.ends()
    assert ran.lines() == ["tag=early", "tag=early"]


@pytest.mark.parametrize(
    ("reason", "repeated"), [("failed", True), ("error", True), ("timeout", True), ("rejected", False), ("lost", False)]
)
def test_a_retry_never_repeats_a_rejection_or_a_lost_task(reason, repeated):
    assert (Retry(attempts=2).delay_after(1, reason) is not None) == repeated


def test_a_retry_is_refused_on_an_approval(project):
    body = {"name": "ask twice", "nodes": [{"kind": "approval", "retry": {"attempts": 2}}]}
    answer = project.request("POST", "/workflows", body)
    assert answer.status_code == 400
    assert "retry" in answer.json()["error"]
