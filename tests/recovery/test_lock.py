"""The `lock` node: one holder, a fair queue, and freed however its run ends."""

import shutil

import pytest

from tests.durability.probes import is_alive
from tests.nodes.authoring import BODY, echo, node, problems_of
from tests.nodes.trees import (
    boom,
    child_of,
    ends,
    lines,
    loop,
    ok,
    parallel,
    resume,
    save,
    start,
    step,
    task,
    try_,
    url_of,
    wait,
)
from tests.rest.helpers import until_exists
from tests.support.temporal import Temporal
from tests.support.waiting import eventually


def lock(key="lock", name="prod", **config):
    return step(key, "lock", name=name, **config)


def queues(project):
    """By lock, the runs that hold it and that wait for it."""
    found = project.get("/locks")
    return {each["name"]: [claim["run_id"] for claim in (each["holder"], *each["waiting"])] for each in found}


def joined(project, workflow_id, name="prod"):
    run = project.start(workflow_id)
    eventually(lambda: run.id in queues(project).get(name, ()))
    return run


def test_only_the_front_of_a_long_queue_names_the_holder(project):
    run = start(project, loop(23, concurrency=23)(body=[lock()(body=[wait()])]))

    def holders_named():
        [queue] = eventually(lambda: [each for each in project.get("/locks") if each["name"] == "prod"])
        whys = {step["path"]: step.get("why", "") for step in run.get("/steps")}
        return [f'"{queue["holder"]["path"]}"' in whys.get(claim["path"], "") for claim in queue["waiting"]]

    eventually(lambda: holders_named() == [True] * 20 + [False] * 2)
    resume(run)
    eventually(lambda: holders_named() == [True] * 20 + [False])
    run.stop()


@pytest.mark.both_databases
def test_waiters_get_it_in_order_and_one_that_is_stopped_leaves(project, admin):
    workflow_id = save(project, lock()(body=[wait()]))
    first, second, quitter, last = (joined(project, workflow_id) for _ in range(4))
    assert f"#{first.id} holds" in last.reaches("lock", "waiting")["why"]
    ends(start(admin.new_project(), lock()(body=[ok()])), "success")
    quitter.stop()
    assert queues(project) == {"prod": [first.id, second.id, last.id]}
    resume(first)
    assert ends(first, "success")["lock"]["result"] is True
    assert f"#{second.id} holds" in last.reaches("lock", "waiting")["why"]
    assert last.statuses()["wait"] == "pending"
    resume(second)
    resume(last)
    ends(last, "success")
    ends(quitter, "stopped", wait="skipped")
    assert queues(project) == {}


@pytest.mark.both_databases
def test_a_busy_lock_is_skipped_or_fails_or_is_given_up_on(project):
    holder = joined(project, save(project, lock()(body=[wait()])))
    run = start(
        project,
        parallel("all_settled")(
            a=[lock("skips", if_busy="skip")(body=[boom()])],
            b=[lock("fails", if_busy="fail")(body=[ok("b")])],
            c=[lock("tires").having(timeout_seconds=1)(body=[ok("c")])],
        ),
        wait(),
    )
    url_of(run)
    assert queues(project) == {"prod": [holder.id]}
    resume(run)
    nodes = ends(run, "success", skips="success", boom="skipped", fails="failed:failed", tires="failed:timeout")
    assert nodes["skips"]["result"] is False
    assert f"#{holder.id} holds" in nodes["fails"]["error"]
    holder.stop()


@pytest.mark.parametrize("how", ["stop", "end", "race"])
@pytest.mark.both_databases
def test_it_is_held_until_a_subflows_process_is_dead_and_the_clean_up_is_over(project, tmp_path, how):
    log, gate = tmp_path / "log", tmp_path / "gate"
    dying = f"echo dying >> '{log}'; {until_exists(gate)}; echo dead >> '{log}'; exit 1"
    script = f"die() {{ {dying}; }}; trap die TERM; echo alive >> '{log}'; while :; do sleep 0.05; done"
    child = save(project, task(project, "work", script, stop_grace_seconds=600))
    tidy = task(project, "tidy", f"echo tidy >> '{log}'")
    held = lock()(body=[try_()(body=[step("sub", "subflow", workflow_id=child)], finally_=[tidy])])
    rival = [wait(), *([step("end", "end")] if how == "end" else [])]
    # The outer clean-up outlasts the lock, so it is not the run's end that frees it.
    holder = start(project, try_("outer")(body=[parallel("race")(a=[held], b=rival)], finally_=[wait("after")]))
    eventually(lambda: lines(log))
    waiter = joined(project, save(project, lock()(body=[task(project, "next", f"echo next >> '{log}'")])))
    holder.stop() if how == "stop" else resume(holder)
    eventually(lambda: "dying" in lines(log))
    assert queues(project) == {"prod": [holder.id, waiter.id]}
    gate.touch()
    ends(waiter, "success")
    assert lines(log) == ["alive", "dying", "dead", "tidy", "next"]
    resume(holder, key="after")
    holder.ends()


@pytest.mark.both_databases
def test_a_failure_a_timeout_and_a_forced_stop_free_it(project):
    failing = lock("fails")(body=[boom()])
    timed = lock("tires").having(timeout_seconds=1)(body=[wait("slow")]).when("always")
    holder = start(project, failing, timed, lock()(body=[task(project, "work", "sleep 600")]).when("always"))
    holder.task("work").reaches("running")
    waiter = joined(project, save(project, lock()(body=[ok()])))
    holder.stop(force=True)
    ends(waiter, "success")
    assert holder.task("work").get()["status"] == "stopped"
    ends(holder, "stopped", fails="failed:error", tires="failed:timeout")
    assert queues(project) == {}


@pytest.mark.both_databases
def test_passes_of_one_run_take_turns(project, tmp_path):
    alone = task(project, "alone", f"mkdir '{tmp_path}/in' && sleep 0.05 && rmdir '{tmp_path}/in'")
    nodes = ends(start(project, loop(5, concurrency=5)(body=[lock()(body=[alone])])), "success")
    assert len(nodes["alone"]["executions"]) == 5


@pytest.mark.both_databases
def test_taking_it_again_from_inside_fails_at_once(project):
    child = save(project, lock(if_busy="skip")(body=[ok()]))
    inner = [lock("again")(body=[ok()]), step("sub", "subflow", workflow_id=child).when("always")]
    nodes = ends(start(project, lock()(body=inner)), "failed", again="failed:error", sub="failed:error")
    assert 'already inside the lock "prod"' in nodes["again"]["error"]
    ends(child_of(project, child), "failed", ok="skipped")


@pytest.mark.both_databases
def test_the_run_that_would_close_a_deadlock_fails_and_the_other_goes_on(project):
    one, other = (
        joined(project, save(project, lock("outer", first)(body=[wait(), lock("inner", second)(body=[ok()])])), first)
        for first, second in ("ab", "ba")
    )
    resume(one)
    one.reaches("inner", "waiting")
    resume(other)
    error = ends(other, "failed", inner="failed:failed")["inner"]["error"]
    assert "deadlock" in error
    assert f"#{one.id}" in error
    ends(one, "success", ok="success")


def test_an_approval_inside_with_no_timeout_is_warned_of(project):
    def problems(on_lock=None, **on_gate):
        nodes = {"lock": node("lock", name="x") | (on_lock or {}), "a": echo(), "gate": {"kind": "approval", **on_gate}}
        return problems_of(project, nodes, [("lock", "a", BODY), ("a", "gate")])

    [warning] = problems()
    assert (warning["severity"], warning["node_id"]) == ("warning", 3)
    assert "no timeout" in warning["message"]
    assert problems(approval_timeout=60) == problems({"timeout_seconds": 60}) == []


def test_an_approval_with_no_timeout_is_warned_of_through_subflows(project):
    def problems(on_gate=None, on_inner=None, on_outer=None):
        asking = project.workflow({"gate": {"kind": "approval", **(on_gate or {})}})
        calling = project.workflow({"inner": node("subflow", workflow_id=asking) | (on_inner or {})})
        nodes = {"lock": node("lock", name="x"), "outer": node("subflow", workflow_id=calling) | (on_outer or {})}
        return problems_of(project, nodes, [("lock", "outer", BODY)])

    [warning] = problems()
    assert (warning["severity"], warning["node_id"]) == ("warning", 2)
    assert 'An approval in the subflow "outer" has no timeout' in warning["message"]
    limit = {"timeout_seconds": 60}
    assert problems({"approval_timeout": 60}) == problems(on_inner=limit) == problems(on_outer=limit) == []


@pytest.mark.both_databases
def test_the_queue_outlives_kill_9_and_moves_on_after_a_stop_a_terminate_and_the_loss_of_temporals_data(
    start_server, tmp_path
):
    server, log = start_server(), tmp_path / "log"
    project = server.admin.new_project()
    work = task(project, "work", f"trap \"echo out >> '{log}'; exit 1\" TERM; echo in >> '{log}'; sleep 600 & wait")
    workflow_id = save(project, lock()(body=[work]))
    first, second, third = (joined(project, workflow_id) for _ in range(3))
    eventually(lambda: lines(log))
    for waiter in (second, third):
        Temporal(server).parks(waiter)
    server.kill(group=True)
    server.start()
    assert queues(project) == {"prod": [first.id, second.id, third.id]}

    first.stop()
    eventually(lambda: len(lines(log)) >= 3)
    assert (lines(log), queues(project)) == (["in", "out", "in"], {"prod": [second.id, third.id]})
    Temporal(server).cli("terminate", second)
    third.task("work")
    assert second.task("work").get()["status"] == "stopped"
    eventually(lambda: lines(log).count("in") == 3)

    temporal_pid = server.temporal_pid
    server.kill(group=True)
    eventually(lambda: not is_alive(temporal_pid))
    shutil.rmtree(server.data_dir / "temporal")
    server.start()
    last = start(project, lock()(body=[task(project, "next", "true")]))
    eventually(lambda: queues(project) == {"prod": [third.id, last.id]})
    third.stop()
    ends(last, "success")
    ends(third, "stopped", work="stopped")
    assert queues(project) == {}
