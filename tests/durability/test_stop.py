"""Stop means stop: no process of a running task survives, and nothing more starts."""

import random
import sys
from concurrent.futures import ThreadPoolExecutor
from datetime import timedelta

import pytest

from tests.durability.probes import APPROVAL, delay, is_alive
from tests.support.waiting import eventually

STUBBORN_FAMILY = """
    stubborn='trap "" TERM; echo $$ >> family; exec sleep 600'
    bash -c "bash -c '$stubborn' & wait" &
    setsid bash -c "$stubborn" &
    (env -i "$(command -v setsid)" bash -c "$stubborn" &)
    until [ "$(cat family 2> /dev/null | wc -l)" = 3 ]; do sleep 0.02; done
"""

# Python runs a handler for each signal, where bash would merge two that come close together.
SIGNAL_COUNTER = """
import os, signal, sys, time
def note(text):
    with open(sys.argv[1], "a") as file:
        print(text, file=file)
signal.signal(signal.SIGTERM, lambda *_: note("TERM"))
signal.signal(signal.SIGINT, lambda *_: note("INT"))
note("ready")
time.sleep(600)
"""


def family_of(work):
    return [work.started(), *map(int, work.lines("family"))]


def test_stop_ends_descendants_that_ignore_the_signal_or_left_the_session(project, probe):
    work = probe(setup=STUBBORN_FAMILY)
    run = project.run({"work": work.node(project, stop_grace_seconds=1)})
    family = family_of(work)
    assert [is_alive(pid) for pid in family] == [True] * 4
    assert run.stop()["status"] == "stopped"
    assert run.ends()["status"] == "stopped"
    assert [is_alive(pid) for pid in family] == [False] * 4


def test_a_timeout_ends_descendants_that_ignore_the_signal_or_left_the_session(project, probe):
    work = probe(setup=STUBBORN_FAMILY)
    run = project.run({"work": {**work.node(project, stop_grace_seconds=1), "timeout_seconds": 5}})
    assert run.ends()["error"]["reason"] == "timeout"
    assert [is_alive(pid) for pid in family_of(work)] == [False] * 4


def test_each_process_gets_one_graceful_signal_however_often_it_is_stopped(project, probe, tmp_path):
    (tmp_path / "counter.py").write_text(SIGNAL_COUNTER)
    counter = f"'{sys.executable}' '{tmp_path}/counter.py'"
    work = probe(setup=f"{counter} child & setsid {counter} detached &")
    run = project.run({"work": work.node(project, stop_grace_seconds=2)})
    eventually(lambda: work.lines("child") and work.lines("detached"))
    run.stop()
    eventually(lambda: "TERM" in work.lines("child"))
    run.stop()
    run.task("work").post("/stop")
    run.ends()
    assert work.lines("child") == work.lines("detached") == ["ready", "TERM"]


def test_a_forced_stop_kills_at_once_with_no_graceful_signal(project, probe, temporal):
    work = probe(setup=f"trap 'echo TERM >> signals' TERM\n{STUBBORN_FAMILY}")
    run = project.run({"work": work.node(project, stop_grace_seconds=3600)})
    family = family_of(work)
    run.stop(force=True)
    assert run.ends()["status"] == "stopped"
    assert not any(map(is_alive, family))
    assert work.lines("signals") == []
    assert temporal.closes(run) == "TERMINATED"


def test_a_run_ends_only_with_its_processes_and_a_second_forced_stop_cuts_their_grace_short(project, probe):
    work = probe(setup="trap 'echo TERM >> signals' TERM")
    run = project.run({"work": work.node(project, stop_grace_seconds=3600)})
    pid = work.started()
    run.stop()
    eventually(lambda: work.lines("signals"))
    assert not run.get()["run"].get("end")
    assert run.task("work").get()["status"] == "stopping"
    run.stop(force=True)
    assert run.ends()["status"] == "stopped"
    assert not is_alive(pid)


@pytest.mark.parametrize("body", [None, {}, {"force": True}])
def test_a_task_stops_with_any_form_of_the_request(project, probe, body):
    work = probe()
    task = project.start_task(project.template(work.script))
    pid = work.started()
    task.post("/stop", body)
    assert task.ends()["status"] == "stopped"
    assert not is_alive(pid)


def test_a_task_that_exits_with_zero_after_stop_stays_stopped_and_fires_nothing(project, probe):
    work, never = probe(setup="trap 'echo cleaned up; exit 0' TERM"), probe(gated=False)
    run = project.run({"work": work.node(project), "next": never.node(project)}, [("work", "next")])
    work.started()
    run.stop()
    assert run.ends()["status"] == "stopped"
    assert run.statuses() == {"work": "stopped", "next": "skipped"}
    assert run.task("work").get()["status"] == "stopped"
    assert "cleaned up" in run.task("work").log()
    assert never.launches == 0


def test_stop_at_an_approval_rejects_it_and_fires_no_edge(project, probe, temporal):
    never, conditions = probe(gated=False), ["on_success", "on_failure", "always"]
    nodes = {"gate": APPROVAL, **dict.fromkeys(conditions, never.node(project))}
    run = project.run(nodes, [("gate", condition, condition) for condition in conditions])
    gate = run.reaches("gate", "waiting")["node"]["id"]
    run.stop()
    assert run.request("POST", f"/approvals/{gate}", {"status": "approved"}).status_code == 400
    assert run.ends()["status"] == "stopped"
    assert temporal.closes(run) == "CANCELED"
    assert run.nodes()["gate"]["approval"]["status"] == "rejected"
    assert run.statuses() == {"gate": "stopped", **dict.fromkeys(conditions, "skipped")}
    assert never.launches == 0


def test_a_delay_of_sixty_days_has_a_timer_that_long_and_stop_cancels_it(project, temporal):
    length = timedelta(days=60)
    run = project.run({"pause": delay(int(length.total_seconds()))})
    run.reaches("pause", "waiting")
    (timer,) = eventually(lambda: temporal.events(run, "timer_started"))
    assert length - timedelta(seconds=1) < timer.start_to_fire_timeout.ToTimedelta() <= length
    run.stop()
    assert run.ends()["status"] == "stopped"
    assert run.nodes()["pause"]["delay"]["status"] == "stopped"
    assert temporal.closes(run) == "CANCELED"


def test_stop_cuts_short_the_wait_between_two_attempts(project, probe):
    work = probe(gated=False, exit_code=1)
    run = project.run({"work": {**work.node(project), "retry": {"attempts": 2, "delay_seconds": 3600}}})
    run.task("work").ends()
    run.stop()
    assert run.ends()["status"] == "stopped"
    assert work.launches == 1


@pytest.mark.parametrize("rival", ["start", "completion", "approval"])
def test_nothing_is_queued_or_changes_back_after_a_stop_in_a_race(project, probe, temporal, rival):
    def race(seed):
        first, second = works[seed]
        opener = APPROVAL if rival == "approval" else first.node(project)
        run = project.run({"first": opener, "second": second.node(project)}, [("first", "second")])
        if rival == "approval":
            run.decide("first")
        elif rival == "completion":
            first.started()
            first.open()
        for _ in range(random.Random(seed).randrange(8)):
            run.get()
        assert run.stop()["status"] == "stopped"
        at_stop = run.nodes()
        assert run.ends()["status"] == "stopped"
        assert temporal.closes(run) == "CANCELED"
        for key, node in run.nodes().items():
            assert node["status"] in ("success", "stopped", "skipped")
            assert node["status"] == at_stop[key]["status"]
            assert node.get("task", {}).get("id") == at_stop[key].get("task", {}).get("id")
        assert not [pid for work in works[seed] for pid in work.lines("launches") if is_alive(int(pid))]

    works = [(probe(), probe()) for _ in range(12)]
    with ThreadPoolExecutor(3) as pool:
        list(pool.map(race, range(len(works))))
