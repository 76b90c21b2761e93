"""Temporal loses a run's workflow, or is set back to an older copy of it. The run goes on from what is stored."""

import shutil
import sqlite3
from contextlib import closing, contextmanager, suppress
from datetime import UTC, datetime, timedelta

import psutil
import pytest

from store.runs import runs
from tests.durability.probes import APPROVAL, delay, is_alive, serve_after
from tests.nodes.trees import Step, call_back, ends, loop, ok, parallel, save, start, step, try_, written_url
from tests.rest.helpers import in_store
from tests.support.programs import program_path
from tests.support.temporal import Temporal, replay
from tests.support.terraform import Configuration
from tests.support.waiting import eventually

SLOW_APPLY = """
resource "terraform_data" "it" {
  input = "made"
  provisioner "local-exec" {
    command = "cd %(folder)s; echo $$ >> launches; until [ -e gate ]; do sleep 0.05; done"
  }
}
"""


@contextmanager
def down(server):
    """Gives Temporal's folder."""
    temporal = psutil.Process(server.temporal_pid)
    server.kill()
    with suppress(psutil.NoSuchProcess):
        temporal.kill()
    eventually(lambda: not is_alive(temporal.pid))
    yield server.data_dir / "temporal"
    server.start()


def copy_temporal(server, copy):
    database = server.data_dir / "temporal" / "temporal.db"
    with closing(sqlite3.connect(database)) as live, closing(sqlite3.connect(copy)) as target:
        live.backup(target)


@pytest.fixture
def work(project, probe):
    """Gives a step and the probe that it runs."""

    def make(key, project=project, **options):
        made = probe(**options)
        return Step(key, made.node(project, stop_grace_seconds=600)), made

    return make


@pytest.fixture
def restart(temporal):
    """A workflow that was reset knows less than the store, and is replaced. It returns once that has happened."""

    def reset(run):
        temporal.cli("reset", run, "--type", "FirstWorkflowTask", "--reason", "a test")
        eventually(lambda: temporal.events(run, "workflow_execution_started")[0].memo.fields)

    return reset


def test_runs_go_on_after_temporals_data_is_deleted(start_server, probe, work):
    server = start_server(env={"PATH": program_path("opentofu")})
    project, apply = server.admin.new_project(), probe()
    files = {"main.tf": SLOW_APPLY % {"folder": apply.directory}}
    infra = Configuration(project, apply.directory.parent, files)
    tidy, tidied = work("tidy", project, gated=False)
    child = save(project, try_()(body=[Step("apply", {"template_id": infra.template()})], finally_=[tidy]))
    applying = start(project, step("sub", "subflow", workflow_id=child))
    gated = start(project, Step("gate", APPROVAL), Step("pause", delay(1)))
    paused = start(project, Step("pause", delay(3600)))
    (body, slow), (after, cleaned) = work("body", project, setup="trap '' TERM"), work("after", project, gated=False)
    stopped = start(project, try_()(body=[body], finally_=[after]))
    apply.started(), slow.started(), gated.reaches("gate", "waiting")
    pause = paused.reaches("pause", "waiting")
    stopped.stop()

    with down(server) as folder:
        shutil.rmtree(folder)
    gated.decide("gate")
    ends(gated, "success", gate="success", pause="success")
    assert is_alive(slow.started()) and cleaned.launches == 0
    apply.open(), slow.open()
    ends(applying, "success")
    ends(stopped, "stopped", body="stopped", after="success")
    assert list(infra.states(server).values()) == [["made"]]
    assert [each.launches for each in (apply, tidied, slow, cleaned)] == [1, 1, 1, 1]
    assert eventually(lambda: Temporal(server).events(paused, "timer_started"))
    assert paused.nodes()["pause"] == pause


def test_runs_go_on_after_an_older_copy_of_temporals_data_is_restored(start_server, work, tmp_path):
    server = start_server()
    project, temporal = server.admin.new_project(), Temporal(server)
    gate = Step("gate", APPROVAL)
    (deploy, deployed), (tidy, tidied) = work("deploy", project), work("tidy", project, gated=False)
    (body, cut), (after, cleaned) = work("body", project), work("after", project, gated=False)
    working = start(project, gate, try_()(body=[deploy], finally_=[tidy]))
    asking_again = start(project, gate, Step("second", APPROVAL))
    to_stop = start(project, gate, try_()(body=[body], finally_=[after]))
    ended = start(project, gate)
    everyone = working, asking_again, to_stop, ended
    for run in everyone:
        run.reaches("gate", "waiting"), temporal.parks(run)
    copy_temporal(server, tmp_path / "older.db")
    for run in everyone:
        run.decide("gate")
    deployed.started(), cut.started(), asking_again.reaches("second", "waiting"), ended.ends()

    with down(server) as folder:
        for file in folder.glob("temporal.db*"):
            file.unlink()
        shutil.copy(tmp_path / "older.db", folder / "temporal.db")
        in_store(server, lambda tx: runs.update(tx, ended.id, end=datetime.now(UTC) - timedelta(minutes=5)))
    to_stop.stop()
    asking_again.decide("second")
    deployed.open()
    ends(working, "success", deploy="success", tidy="success")
    ends(asking_again, "success")
    ends(to_stop, "stopped", body="stopped", after="success")
    assert [each.launches for each in (deployed, tidied, cut, cleaned)] == [1, 1, 1, 1]
    assert (temporal.closes(ended), ended.get()["run"]["status"]) == ("TERMINATED", "success")


def test_a_workflow_that_times_out_is_replaced_until_that_has_happened_too_often(start_server, probe):
    short_lived = """
import datetime, functools, temporalio.client as it, store.runs.restarting as restarting
restarting._MOST_FAULTS = 1
start = it.Client.start_workflow
it.Client.start_workflow = functools.partialmethod(start, execution_timeout=datetime.timedelta(seconds=2))
"""
    project = start_server(command=serve_after(short_lived)).admin.new_project()
    task = probe(setup="trap 'echo TERM >> signals; exit' TERM")
    error = project.run({"work": task.node(project)}).ends()["error"]
    assert error["reason"] == "lost" and "timed out. It was started again 1 times" in error["message"]
    assert (task.launches, task.lines("signals")) == (1, ["TERM"])


def test_a_run_that_its_workflow_has_finished_is_lost_if_an_older_database_has_it_open(server, project, temporal):
    run = project.run({"work": project.task_node("false")})
    assert (run.ends()["status"], temporal.closes(run)) == ("failed", "FAILED")
    in_store(server, lambda tx: runs.update(tx, run.id, status="running", end=None, error=None))
    assert run.ends(timeout=30)["error"]["reason"] == "lost"


def test_a_race_keeps_its_winner_and_the_losers_clean_up(project, work, restart, temporal):
    (first, won), (slow, lost), (tidy, tidied) = work("first"), work("slow"), work("tidy")
    never, unreached = work("never", gated=False)
    winner = [*(ok(f"ok{number}") for number in range(5)), first]
    run = start(project, parallel("race")(a=winner, b=[try_()(body=[slow], finally_=[tidy]), never]))
    lost.started(), won.open(), tidied.started()
    restart(run)
    tidied.open()
    nodes = ends(run, "success", slow="stopped", tidy="success", never="skipped")
    assert nodes["parallel"]["result"] == {"a": "success", "b": "stopped"}
    assert [each.launches for each in (won, lost, tidied, unreached)] == [1, 1, 1, 0]
    temporal.closes(run)
    replay(temporal.history(run))


def test_the_retry_of_an_any_join_sees_the_parent_that_came_first(project, probe, restart):
    late, join = probe(), probe(exit_code=1)
    said = """; echo '{"by": "%s"}' > "$SEMAPHORE_OUTPUTS_FILE" """
    script = f"echo \"$@\" >> '{join.directory}/arguments'\n{join.script}"
    nodes = {
        "root": ok("root").fields,
        "late": project.task_node(f"({late.script})" + said % "late"),
        **{key: ok(key).fields for key in "abc"},
        "early": project.task_node("true" + said % "early"),
        "join": {
            **project.task_node(script, survey_vars=[{"name": "by"}]),
            "convergence_mode": "any",
            "retry": {"attempts": 2},
        },
    }
    edges = [("root", "late"), ("root", "a"), ("a", "b"), ("b", "c"), ("c", "early")]
    run = project.run(nodes, [*edges, ("late", "join"), ("early", "join")])
    join.started(), late.open(), run.reaches("late", "success")
    restart(run)
    join.open()
    run.ends()
    assert join.lines("arguments") == ["by=early"] * 2


def test_a_loop_collects_each_value_for_its_own_pass(project, restart, tmp_path):
    body = step("slow", "slow", gate=f"{tmp_path}/{{{{scopes.loop.index}}}}")
    run = start(project, loop(3, concurrency=3, collect="scopes.loop.index")(body=[body]))

    def ended():
        return sum(each["status"] == "success" for each in run.nodes()["slow"].get("executions", []))

    for count, index in enumerate([2, 1], 1):
        (tmp_path / str(index)).touch()
        eventually(lambda: ended() == count)  # noqa: B023
    restart(run)
    (tmp_path / "0").touch()
    assert ends(run, "success")["loop"]["result"]["results"] == [0, 1, 2]


def test_a_run_that_end_has_ended_stays_ended(project, work, restart):
    (tidy, tidied), (never, unreached) = work("tidy"), work("never", gated=False)
    run = start(project, try_()(body=[step("done", "end", output="early")], finally_=[tidy]), never)
    tidied.started()
    restart(run)
    tidied.open()
    ends(run, "success", tidy="success", never="skipped")
    assert (run.get()["run"]["output"], tidied.launches, unreached.launches) == ("early", 1, 0)


def test_a_timeout_that_has_fired_still_fails_its_node(project, work, restart):
    tidy, tidied = work("tidy")
    run = start(project, try_()(body=[Step("pause", delay(3600))], finally_=[tidy]).having(timeout_seconds=2))
    tidied.started()
    restart(run)
    tidied.open()
    ends(run, "failed", try_="failed:timeout", pause="stopped", tidy="success")


def test_a_control_nodes_retry_goes_on_in_its_own_pass(project, work, restart):
    body, tried = work("body", setup="[ -e failed ] || { touch failed; exit 1; }")
    run = start(project, try_()(body=[body]).having(retry={"attempts": 2}))
    tried.started()
    restart(run)
    tried.open()
    executions = ends(run, "success")["body"]["executions"]
    assert [each["path"] for each in executions] == ["try/body[0]/body", "try/body[1]/body"]
    assert tried.launches == 1


def test_a_plugins_control_node_keeps_its_calls_and_its_callback(project, restart, tmp_path):
    run = start(project, step("shake", "handshake", file=f"{tmp_path}/gate.url"))
    url = written_url(tmp_path / "gate")
    run.reaches("shake", "waiting")
    (tmp_path / "gate.url").unlink()
    restart(run)
    assert call_back(url, "hello") == 200
    assert ends(run, "success")["shake"]["result"] == ["announced", "hello"]
    assert not (tmp_path / "gate.url").exists()
