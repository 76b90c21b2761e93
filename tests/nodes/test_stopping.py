"""Stop, `end`, a lost race and a timeout: what is cut off is dead before anything follows it."""

from datetime import UTC, datetime, timedelta

import pytest

from tests.durability.probes import delay, is_alive, serve_after
from tests.nodes.trees import (
    Step,
    boom,
    child_of,
    ends,
    if_,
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
    unfinished_rows,
    url_of,
    wait,
)
from tests.rest.helpers import until_exists
from tests.support.command_line import CommandLine
from tests.support.waiting import eventually


class Journal:
    """Tasks that write what happens to them to one file, in order."""

    def __init__(self, project, directory):
        self.project, self.path, self.pids, self.gate = project, directory / "log", directory / "pids", directory / "go"

    def lingering(self, seconds=1):
        """After its signal it goes on for a while, which is when a clean-up that starts too soon would run."""
        last_words = f"sleep {seconds} & wait; echo dead >> '{self.path}'; exit 1"
        script = f"trap \"{last_words}\" TERM; echo $$ >> '{self.pids}'; while :; do sleep 0.05; done"
        return task(self.project, "work", script, stop_grace_seconds=600)

    def note(self, key, *, gated=False):
        return task(self.project, key, f"echo {key} >> '{self.path}'; {until_exists(self.gate) if gated else ''}")

    def started(self, count=1):
        return eventually(lambda: len(pids := lines(self.pids)) == count and [int(pid) for pid in pids])

    @property
    def lines(self):
        return lines(self.path)


@pytest.fixture
def journal(project, tmp_path):
    return Journal(project, tmp_path)


def test_stop_runs_each_entered_finally_once_innermost_first_after_the_body_is_dead(server, project, journal):
    child = save(project, try_()(body=[journal.lingering()], finally_=[journal.note("child")]), ok("notice"))
    body = [parallel("all")(a=[step("sub", "subflow", workflow_id=child)], b=[wait()])]
    inner = try_("t2")(body=body, catch=[journal.note("caught")], finally_=[journal.note("inner")])
    unentered = try_("t3")(body=[ok()], finally_=[journal.note("unentered")])
    run = start(project, try_("t1")(body=[loop(3)(body=[inner]), unentered], finally_=[journal.note("outer")]))
    journal.started(), url_of(run)
    run.stop(), run.stop()
    ends(run, "stopped", t1="stopped", loop="stopped", sub="stopped", wait="stopped", t3="skipped", outer="success")
    assert journal.lines == ["dead", "child", "inner", "outer"]
    ends(child_of(project, child), "stopped", work="stopped", notice="skipped")
    assert unfinished_rows(server, run, child_of(project, child)) == []


def test_stop_runs_the_finally_of_each_concurrent_pass_after_its_task_is_dead(server, project, journal):
    each = loop(4, concurrency=2)(body=[try_()(body=[journal.lingering()], finally_=[journal.note("inner")])])
    run = start(project, try_("top")(body=[each], finally_=[journal.note("outer")]))
    journal.started(2)
    run.stop()
    ends(run, "stopped")
    assert (journal.lines[0], sorted(journal.lines[1:4]), journal.lines[4:]) == (
        "dead",
        ["dead", "inner", "inner"],
        ["outer"],
    )
    assert unfinished_rows(server, run) == []


def test_a_finally_waits_for_a_stopped_task_that_is_alone_in_the_body(project, journal):
    run = start(project, try_()(body=[journal.lingering(2)], finally_=[journal.note("tidy")]))
    journal.started()
    run.stop()
    ends(run, "stopped", tidy="success")
    assert journal.lines == ["dead", "tidy"]


def test_stop_lets_a_finally_that_had_begun_finish(project, journal):
    cleanup = [if_("true")(then=[journal.note("first", gated=True), journal.note("second")])]
    run = start(project, try_()(body=[ok()], finally_=cleanup), ok("C"))
    eventually(lambda: journal.lines)
    run.stop()
    statuses = run.statuses()
    assert (statuses["first"], statuses["second"], statuses["C"]) == ("running", "pending", "skipped")
    assert "end" not in run.get()["run"]
    journal.gate.touch()
    ends(run, "stopped", second="success", C="skipped")
    assert journal.lines == ["first", "second"]


@pytest.mark.parametrize("stops", [[True], [False, True]], ids=["at once", "as a second stop"])
def test_force_kills_and_skips_every_finally(server, project, journal, stops):
    child = save(project, try_()(body=[journal.lingering(600)], finally_=[journal.note("child")]))
    run = start(project, try_()(body=[step("sub", "subflow", workflow_id=child)], finally_=[journal.note("tidy")]))
    (pid,) = journal.started()
    for force in stops:
        run.stop(force=force)
    ends(run, "stopped", tidy="skipped")
    ends(child_of(project, child), "stopped", child="skipped")
    assert (journal.lines, is_alive(pid)) == ([], False)
    assert unfinished_rows(server, run, child_of(project, child)) == []


def test_force_cuts_off_a_finally_under_way(server, project, journal):
    inner = try_("t2")(body=[wait()], finally_=[journal.note("inner", gated=True)])
    run = start(project, try_()(body=[inner], finally_=[journal.note("outer")]))
    url_of(run)
    run.stop()
    eventually(lambda: journal.lines)
    run.stop(force=True)
    ends(run, "stopped", inner="stopped", outer="skipped")
    assert (journal.lines, unfinished_rows(server, run)) == (["inner"], [])


def test_end_stops_the_rest_and_then_runs_each_finally(server, project, journal):
    inner = try_("t2")(body=[journal.lingering()], finally_=[journal.note("inner")])
    both = parallel("all")(a=[inner], b=[wait(), step("end", "end", output="done")])
    run = start(project, try_()(body=[both], catch=[ok("caught")], finally_=[journal.note("outer")]), ok("C"))
    journal.started()
    resume(run)
    ends(run, "success", work="stopped", end="success", caught="skipped", C="skipped")
    assert (journal.lines, run.ends()["output"]) == (["dead", "inner", "outer"], "done")
    assert unfinished_rows(server, run) == []


@pytest.mark.parametrize(("allow_failure", "status"), [(False, "failed"), (True, "success")])
def test_end_cannot_erase_a_failure_of_the_main_flow(project, allow_failure, status):
    run = start(project, boom().having(allow_failure=allow_failure), step("end", "end").when("on_failure"))
    ends(run, status, end="success")


def test_a_race_kills_the_loser_and_runs_its_finally_before_the_next_node(project, journal):
    loser = try_()(body=[journal.lingering()], finally_=[journal.note("tidy")])
    run = start(project, parallel("race")(a=[loser], b=[wait()]), journal.note("next"))
    (pid,) = journal.started()
    resume(run)
    nodes = ends(run, "success", work="stopped", try_="stopped")
    assert nodes["parallel"]["result"] == {"a": "stopped", "b": "success"}
    assert (journal.lines, is_alive(pid), nodes["work"]["task"]["status"]) == (
        ["dead", "tidy", "next"],
        False,
        "stopped",
    )


def test_an_opener_s_timeout_stops_its_branch_and_runs_its_finally(server, project):
    timed = try_().having(timeout_seconds=2)(body=[wait()], finally_=[ok("tidy")])
    run = start(project, timed, ok("C").when("on_failure"))
    ends(run, "failed", try_="failed:timeout", wait="stopped", tidy="success", C="success")
    assert unfinished_rows(server, run) == []


def test_a_subflow_that_times_out_fires_its_edges_only_when_its_child_has_ended(project, journal):
    child = save(project, try_()(body=[wait()], finally_=[task(project, "slow", "sleep 1"), journal.note("child")]))
    timed = step("sub", "subflow", workflow_id=child).having(timeout_seconds=4)
    run = start(project, timed, journal.note("handler").when("on_failure"))
    handler = ends(run, "failed", sub="failed:timeout", handler="success")["handler"]
    ended = child_of(project, child).ends()
    assert ended["status"] == "stopped"
    assert ended["end"] <= handler["executions"][0]["start"]


def test_a_finally_that_fails_after_end_fails_the_run(project):
    run = start(project, try_()(body=[step("done", "end")], finally_=[boom()]))
    ends(run, "failed", done="success", boom="failed:error")


def test_clean_up_is_cut_off_at_its_limit(start_server, tmp_path):
    server = start_server(command=serve_after("from temporal_workflows import limits; limits.CLEANUP_SECONDS = 2"))
    project = server.admin.new_project()
    journal = Journal(project, tmp_path)
    inner = try_("t2")(body=[journal.lingering(0)], finally_=[journal.note("inner", gated=True)])
    run = start(project, try_("t1")(body=[inner], finally_=[journal.note("outer")]))
    journal.started()
    run.stop()
    ends(run, "stopped", inner="stopped", outer="skipped")
    assert server.task_processes() == []
    said = 'The clean-up was cut short by its limit of 2 s, at "t1/body[0]/t2/finally[0]/inner".'
    assert run.get()["run"]["error"] == {"path": "", "reason": "timeout", "message": said}
    assert said in " ".join(CommandLine(tmp_path / "home", server.admin)("show", run.id).output.split())

    child = save(project, try_()(body=[step("done", "end")], finally_=[Step("pause", delay(3600))]))
    assert project.start(child).ends()["status"] == "failed"
    parent = start(project, step("sub", "subflow", workflow_id=save(project, inner)))
    journal.started(2)
    parent.stop()
    assert parent.ends()["error"]["message"].startswith("The clean-up was cut short in a subflow")


def test_a_forced_stop_during_a_clean_up_says_that_it_cut_that_short(project, journal):
    run = start(project, try_()(body=[ok()], finally_=[journal.note("tidy", gated=True)]))
    eventually(lambda: journal.lines)
    run.stop(force=True)
    assert run.ends()["error"]["message"] == 'The clean-up was cut short by a forced Stop, at "try/finally[0]/tidy".'


def test_an_outage_does_not_count_against_the_time_of_a_clean_up(start_server, tmp_path):
    shorter = "import temporal_workflows.engine.whole_run as it; it.limits.CLEANUP_SECONDS, it._TICK_SECONDS = 20, 1"
    server = start_server(command=serve_after(shorter))
    project = server.admin.new_project()
    journal = Journal(project, tmp_path)
    run = start(project, try_()(body=[journal.lingering(0)], finally_=[Step("pause", delay(2)), journal.note("last")]))
    journal.started()
    run.stop()
    run.reaches("pause", "waiting")
    assert server.stop() == 0
    back = datetime.now(UTC) + timedelta(seconds=21)
    eventually(lambda: datetime.now(UTC) > back)
    server.start()
    ends(run, "stopped", pause="success", last="success")
    assert "error" not in run.get()["run"]
