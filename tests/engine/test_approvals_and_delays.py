from concurrent.futures import ThreadPoolExecutor

import pytest

from tests.engine.scripts import APPROVAL, Gate, Tally, new_member, seconds_between
from tests.support.client import Run, chain


@pytest.fixture
def ran(tmp_path):
    return Tally(tmp_path / "ran")


@pytest.fixture
def ask(project, ran):
    """Starts a run whose root is an approval with an edge of each condition."""

    def start(**fields):
        conditions = ("on_success", "on_failure", "always")
        nodes = {"gate": {**APPROVAL, **fields}} | {key: project.task_node(ran.add(key)) for key in conditions}
        return project.run(nodes, [("gate", key, key) for key in conditions])

    return start


def test_an_approval_holds_the_run_until_it_is_approved(admin, ask, ran):
    run = ask(approval_message="Ship it?", approval_timeout=3600)
    pending = run.reaches("gate", "waiting")["approval"]
    assert (pending["status"], pending["message"], pending["path"]) == ("pending", "Ship it?", "gate")
    assert (run.get()["run"]["status"], run.statuses()["always"], ran.lines()) == ("approval", "pending", [])
    approval = run.decide("gate", comment="Go.")
    assert (approval["status"], approval["resolved_by_user_id"]) == ("approved", admin.get("/user")["id"])
    assert [(d["user"], d["status"], d["comment"]) for d in approval["decisions"]] == [("admin", "approved", "Go.")]
    assert run.ends()["status"] == "success"
    assert sorted(ran.lines()) == ["always", "on_success"]
    assert run.get("/approvals") == [approval]


def test_a_rejection_fails_the_run_and_is_final(ask, ran):
    run = ask()
    run.decide("gate", "rejected", comment="Not on a Friday.")
    assert run.request("POST", "/approvals/1", {"status": "approved"}).status_code == 400
    ended = run.ends()
    assert (ended["status"], ended["error"]["reason"], run.nodes()["gate"]["reason"]) == (
        "failed",
        "rejected",
        "rejected",
    )
    assert "Not on a Friday." in ended["error"]["message"]
    assert sorted(ran.lines()) == ["always", "on_failure"]


@pytest.mark.parametrize("field", ["approval_timeout", "timeout_seconds"])
def test_an_approval_that_times_out_is_rejected_by_nobody_and_fires_on_failure_once(ask, ran, field):
    run = ask(**{field: 1})
    assert run.ends()["status"] == "failed"
    gate = run.nodes()["gate"]
    assert (gate["status"], gate["reason"], gate["approval"]["status"]) == ("failed", "timeout", "rejected")
    assert "resolved_by_user_id" not in gate["approval"]
    assert seconds_between(gate["executions"][0]["start"], gate["approval"]["resolved"]) >= 1
    assert run.request("POST", "/approvals/1", {"status": "approved"}).status_code == 400
    assert sorted(ran.lines()) == ["always", "on_failure"]


def test_decisions_at_the_same_moment_give_one_outcome(ask, ran):
    run = ask()
    run.reaches("gate", "waiting")
    with ThreadPoolExecutor(8) as pool:
        answers = list(
            pool.map(lambda s: run.request("POST", "/approvals/1", {"status": s}), ["approved", "rejected"] * 4)
        )
    assert sorted(answer.status_code for answer in answers) == [200] + [400] * 7
    winner = next(answer.json() for answer in answers if answer.is_success)
    run.ends()
    assert run.get("/approvals") == [winner]
    assert len(winner["decisions"]) == 1
    assert sorted(ran.lines()) == ["always", "on_success" if winner["status"] == "approved" else "on_failure"]


def test_the_tasks_after_an_approval_belong_to_the_approver(server, project):
    approver, theirs = new_member(server, project)
    fine = project.task_node("true")
    nodes = {"build": fine, "gate": APPROVAL, "deploy": fine, "verify": fine}
    run = project.run(nodes, chain(*nodes))
    Run(theirs, run.started).decide("gate")
    starter = run.ends()["user_id"]
    assert [run.task(key).get()["user_id"] for key in ("build", "deploy", "verify")] == [starter, approver, approver]


def test_a_run_shows_approval_for_as_long_as_any_is_pending(project, tmp_path):
    gate = Gate(tmp_path / "gate")
    nodes = {"root": project.task_node("true"), "one": APPROVAL, "two": APPROVAL, "slow": project.task_node(gate.wait)}
    run = project.run(nodes, [("root", key) for key in ("one", "two", "slow")])
    run.reaches("two", "waiting")
    run.decide("one", "rejected")
    run.reaches("one", "failed")
    assert run.get()["run"]["status"] == "approval"
    run.decide("two")
    assert run.get()["run"]["status"] == "running"
    gate.open()
    assert run.ends()["status"] == "failed"


def test_an_approval_cannot_be_decided_ahead_of_time(project):
    run = project.run({"one": APPROVAL, "two": APPROVAL}, chain("one", "two"))
    first = run.reaches("one", "waiting")["approval"]
    assert run.request("POST", "/approvals/2", {"status": "approved"}).status_code == 404
    run.decide("one")
    assert run.reaches("two", "waiting")["approval"]["nonce"] != first["nonce"]
    run.decide("two")
    assert run.ends()["status"] == "success"


def test_a_rejection_can_be_an_allowed_failure(ask, ran):
    run = ask(allow_failure=True)
    run.decide("gate", "rejected")
    assert run.ends()["status"] == "success"
    assert sorted(ran.lines()) == ["always", "on_failure"]


def test_a_delay_holds_the_next_node_until_its_time(project):
    run = project.run(
        {"pause": {"kind": "delay", "delay_seconds": 1}, "next": project.task_node("true")}, chain("pause", "next")
    )
    assert run.ends()["status"] == "success"
    delay = run.nodes()["pause"]["delay"]
    assert delay["status"] == "success"
    assert seconds_between(delay["created"], delay["resume_at"]) >= 1
    assert seconds_between(delay["resume_at"], delay["resolved"]) >= 0
    assert seconds_between(delay["resume_at"], run.task("next").get()["created"]) >= 0


def test_a_sixty_day_delay_waits_in_a_running_run(project):
    seconds = 60 * 86_400
    nodes = {"pause": {"kind": "delay", "delay_seconds": seconds}, "next": project.task_node("true")}
    run = project.run(nodes, chain(*nodes))
    delay = run.reaches("pause", "waiting")["delay"]
    assert (delay["status"], run.get()["run"]["status"], run.statuses()["next"]) == ("waiting", "running", "pending")
    assert seconds_between(delay["created"], delay["resume_at"]) >= seconds
    run.stop()
    run.ends()
    assert run.nodes()["pause"]["delay"]["status"] == "stopped"


def test_a_nodes_timeout_cuts_a_delay_short(project):
    run = project.run({"pause": {"kind": "delay", "delay_seconds": 3600, "timeout_seconds": 1}})
    assert run.ends()["error"]["reason"] == "timeout"
