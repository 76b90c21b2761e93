"""The numbered cases that wait, and what else must survive a crash.

Each scenario yields its run once that is parked. It is run as it is, and again with the server killed at that point.
"""

import os

import pytest

from tests.nodes.trees import (
    boom,
    call_back,
    child_of,
    ends,
    if_,
    lines,
    loop,
    ok,
    parallel,
    results,
    resume,
    save,
    start,
    step,
    switch,
    task,
    try_,
    unfinished_rows,
    url_of,
    wait,
    written_url,
)
from tests.rest.helpers import until_exists
from tests.support.plugins import with_test_plugin
from tests.support.server import Server
from tests.support.temporal import Temporal, replay
from tests.support.waiting import eventually

B, C, D = map(ok, "BCD")
GO = wait("go")
END = step("end", "end", status="success")


def parked(project, *steps):
    run = start(project, *steps)
    url_of(run)
    assert run.get()["run"]["status"] == "running"
    return run


def case_04_a_callback_becomes_the_result(project, directory):
    yield (run := parked(project, wait(), ok("C", "{{nodes.wait}}")))
    resume(run, 123)
    nodes = ends(run, "success")
    assert nodes["wait"]["result"] == nodes["C"]["result"] == 123


def case_05_an_exception_in_resume_fails_the_node(project, directory):
    yield (run := parked(project, wait(), C))
    resume(run, "raise")
    ends(run, "failed", wait="failed:error", C="skipped")


def case_11_the_node_after_a_condition_waits_for_its_branch(project, directory):
    yield (run := parked(project, if_("true")(then=[wait()]), C))
    assert run.statuses()["C"] == "pending"
    resume(run)
    ends(run, "success", C="success")


def case_12_a_failure_after_a_wait_fails_the_condition(project, directory):
    yield (run := parked(project, if_("true")(then=[wait()]), C))
    resume(run, "raise")
    ends(run, "failed", wait="failed:error", if_="failed:error", C="skipped")


def case_19_a_refusal_fails_the_switch_and_tries_no_other_case(project, directory):
    yield (run := parked(project, switch(a="true", b="true")(a=[wait()], b=[B])))
    resume(run, "refuse")
    ends(run, "failed", wait="failed:failed", switch="failed:failed", B="skipped")


def case_21_all_fails_and_keeps_an_earlier_success(project, directory):
    run = parked(project, parallel("all")(a=[ok()], b=[wait()]))
    run.reaches("ok", "success")
    yield run
    resume(run, "raise")
    ends(run, "failed", ok="success", parallel="failed:error")


# These end by themselves, so as scenarios they have a second wait, which holds back the branch that decides.
DECIDED_AT_ONCE = {
    "22_all_fails": ("all", boom(), "failed", {"parallel": "failed:error"}),
    "23_any_succeeds": ("any", ok(), "success", {"parallel": "success"}),
    "25_race_succeeds": ("race", ok(), "success", {"parallel": "success"}),
    "25_race_fails": ("race", boom(), "failed", {"parallel": "failed:error"}),
    "42_end_in_a_loop": ("all", loop(3)(body=[END]), "success", {"C": "skipped"}),
}


def check_decided(run, decider, status, expected):
    nodes = ends(run, status, wait="stopped", **expected)
    assert len(nodes["end" if decider.branches else decider.key]["executions"]) == 1


def held_back(mode, decider, status, expected):
    def scenario(project, directory):
        run = parked(project, parallel(mode)(a=[GO, decider], b=[wait()]), C)
        url = url_of(run)
        url_of(run, "go")
        yield run
        resume(run, key="go")
        check_decided(run, decider, status, expected)
        assert call_back(url, 1) == 409

    return scenario


def case_24_any_outlasts_a_failure(project, directory):
    run = parked(project, parallel("any")(a=[boom()], b=[wait()]))
    run.reaches("boom", "failed")
    yield run
    resume(run)
    ends(run, "success", boom="failed:error", wait="success")


def case_27_all_settled_waits_for_every_branch(project, directory):
    run = parked(project, parallel("all_settled")(a=[ok()], b=[wait(), D]))
    run.reaches("ok", "success")
    yield run
    assert run.statuses() == {"parallel": "running", "ok": "success", "wait": "waiting", "D": "pending"}
    resume(run)
    nodes = ends(run, "success", D="success")
    assert nodes["D"]["executions"][0]["end"] <= nodes["parallel"]["executions"][0]["end"]


def case_29_a_wait_deep_inside_holds_only_what_follows(project, directory):
    run = parked(project, if_("true")(then=[parallel("all")(a=[wait()], b=[ok()])]), C)
    run.reaches("ok", "success")
    yield run
    assert run.statuses()["C"] == "pending"
    resume(run)
    ends(run, "success", C="success")


def case_38_each_pass_has_its_own_execution(project, directory):
    yield (run := parked(project, loop(2, on_error="continue")(body=[wait()])))
    first = url_of(run)
    assert call_back(first, 1) == 200
    second = url_of(run, other_than=[first])
    assert run.get()["run"]["status"] == "running"
    assert call_back(second, 2) == 200
    node = ends(run, "success")["wait"]
    assert results(node) == [1, 2]
    assert len({execution["path"] for execution in node["executions"]}) == 2


def case_43_an_early_callback_is_kept(project, directory):
    gate, tally = directory / "gate", directory / "tally"
    run = start(project, wait(gate=str(gate), tally=str(tally)))
    assert [call_back(written_url(gate), event) for event in ("early", "again")] == [200, 409]
    yield run
    gate.touch()
    assert ends(run, "success")["wait"]["result"] == "early"
    assert len(lines(tally)) == 1


def case_44_an_earlier_pass_s_callback_changes_nothing(project, directory):
    run = parked(project, loop(2)(body=[wait()]))
    first = url_of(run)
    assert call_back(first, 1) == 200
    second = url_of(run, other_than=[first])
    yield run
    assert call_back(first, 99) == 409
    assert (run.get()["run"]["status"], url_of(run), results(run.nodes()["wait"])) == ("running", second, [1, None])
    assert call_back(second, 2) == 200
    assert results(ends(run, "success")["wait"]) == [1, 2]


def all_settled_holds_the_next_node_for_a_wait_beside_a_failure(project, directory):
    run = parked(project, parallel("all_settled")(a=[boom()], b=[wait()]), C)
    run.reaches("boom", "failed")
    yield run
    assert run.statuses()["C"] == "pending"
    resume(run)
    ends(run, "success", C="success")


def three_callbacks_in_a_loop_give_three_results(project, directory):
    run = parked(project, loop(3, collect="nodes.wait")(body=[wait()]))
    first = url_of(run)
    assert call_back(first, "a") == 200
    second = url_of(run, other_than=[first])
    yield run
    assert call_back(second, "b") == call_back(url_of(run, other_than=[first, second]), "c") == 200
    assert ends(run, "success")["loop"]["result"]["results"] == ["a", "b", "c"]


def a_subflow_and_its_parent_finish(project, directory):
    gate, launches = directory / "gate", directory / "launches"
    work = task(project, "work", f"echo once >> '{launches}'; {until_exists(gate)}")
    child = save(project, work, step("end", "end", output=7))
    run = start(project, step("sub", "subflow", workflow_id=child), ok("C", "{{nodes.sub}}"))
    eventually(lambda: lines(launches))
    yield run
    gate.touch()
    assert ends(run, "success")["C"]["result"] == 7
    assert [each["status"] for each in project.get(f"/workflows/{child}/runs")] == ["success"]
    assert lines(launches) == ["once"]


def a_finally_that_stop_began_runs_to_its_end_once(project, directory):
    gate, launches = directory / "gate", directory / "launches"
    tidy = task(project, "tidy", f"echo once >> '{launches}'; {until_exists(gate)}")
    child = save(project, try_()(body=[wait()], finally_=[tidy]))
    run = start(project, try_()(body=[step("sub", "subflow", workflow_id=child)], finally_=[C]))
    url_of(child_of(project, child))
    run.stop()
    eventually(lambda: lines(launches))
    yield run
    assert run.statuses()["C"] == "pending"
    gate.touch()
    ends(run, "stopped", sub="stopped", C="success")
    assert lines(launches) == ["once"]


def a_control_node_gets_its_callback(project, directory):
    gate = directory / "gate"
    run = start(project, step("shake", "handshake", file=f"{gate}.url"))
    assert "callback" in run.reaches("shake", "waiting")["why"]
    yield run
    assert [call_back(written_url(gate), event) for event in (5, 6)] == [200, 409]
    assert ends(run, "success")["shake"]["result"] == ["announced", 5]


def an_action_that_is_not_idempotent_is_lost_and_not_run_again(project, directory):
    slow = step("slow", "slow", gate=str(directory / "gate")).having(retry={"attempts": 3})
    run = start(project, if_("true")(then=[slow]), C.when("on_failure"))
    eventually(lambda: lines(directory / "gate.started"))
    yield run
    ends(run, "failed", slow="failed:lost", if_="failed:lost", C="success")
    assert lines(directory / "gate.started") == ["started"]


def case_06_a_wait_times_out(project, directory):
    run = start(project, wait().having(timeout_seconds=3))
    eventually(lambda: run.statuses()["wait"] in ("waiting", "failed"))
    yield run
    ends(run, "failed", wait="failed:timeout")


def by_name(*scenarios):
    return {scenario.__name__: scenario for scenario in scenarios}


# The one with a timeout is last, so that the crash comes while it waits.
SCENARIOS = {f"case_{name}": held_back(*case) for name, case in DECIDED_AT_ONCE.items()} | by_name(
    case_04_a_callback_becomes_the_result,
    case_05_an_exception_in_resume_fails_the_node,
    case_11_the_node_after_a_condition_waits_for_its_branch,
    case_12_a_failure_after_a_wait_fails_the_condition,
    case_19_a_refusal_fails_the_switch_and_tries_no_other_case,
    case_21_all_fails_and_keeps_an_earlier_success,
    case_24_any_outlasts_a_failure,
    case_27_all_settled_waits_for_every_branch,
    case_29_a_wait_deep_inside_holds_only_what_follows,
    case_38_each_pass_has_its_own_execution,
    case_43_an_early_callback_is_kept,
    case_44_an_earlier_pass_s_callback_changes_nothing,
    all_settled_holds_the_next_node_for_a_wait_beside_a_failure,
    three_callbacks_in_a_loop_give_three_results,
    a_subflow_and_its_parent_finish,
    a_finally_that_stop_began_runs_to_its_end_once,
    a_control_node_gets_its_callback,
    case_06_a_wait_times_out,
)
WITH_A_CRASH = by_name(an_action_that_is_not_idempotent_is_lost_and_not_run_again) | SCENARIOS


@pytest.mark.parametrize("name", DECIDED_AT_ONCE)
def test_a_decided_outcome_stops_the_wait_beside_it(project, name):
    mode, decider, status, expected = DECIDED_AT_ONCE[name]
    check_decided(start(project, parallel(mode)(a=[decider], b=[wait()]), C), decider, status, expected)


@pytest.mark.parametrize("name", SCENARIOS)
def test_undisturbed(server, project, tmp_path, name):
    (run,) = SCENARIOS[name](project, tmp_path)
    assert unfinished_rows(server, run) == []


@pytest.fixture(scope="module")
def crashed(tmp_path_factory):
    """A server that was killed with every scenario parked on it, and started again."""
    server = Server(tmp_path_factory.mktemp("crashed"), env=with_test_plugin(tmp_path_factory.mktemp("plugin")))
    try:
        project = server.start().admin.new_project()
        scenarios = {name: make(project, tmp_path_factory.mktemp("scenario")) for name, make in WITH_A_CRASH.items()}
        runs = {name: next(scenario) for name, scenario in scenarios.items()}
        server.kill()
        yield server.start(), scenarios, runs
    finally:
        server.close()


@pytest.mark.parametrize("name", WITH_A_CRASH)
def test_across_a_crash_and_a_replay(crashed, monkeypatch, name):
    server, scenarios, runs = crashed
    assert list(scenarios[name]) == []
    assert unfinished_rows(server, runs[name]) == []
    temporal = Temporal(server)
    temporal.closes(runs[name])
    monkeypatch.syspath_prepend(server.env["PYTHONPATH"].split(os.pathsep)[0])
    replay(temporal.history(runs[name]))
