"""The clock is a day ahead, and is then corrected. Only the server's own process is given the wrong time."""

from datetime import UTC, datetime, timedelta

import httpx
from sqlalchemy import select

from store.tables import executions, guesses, stations
from store.tables.triggers import schedules
from tests.durability.probes import delay, serve_after
from tests.rest.helpers import database
from tests.support.temporal import Temporal
from tests.support.waiting import eventually

AHEAD_WHILE_THE_FILE_EXISTS = """
import datetime, os, activities.engine.clock, store.transaction
class Ahead(datetime.datetime):
    @classmethod
    def now(cls, zone):
        return datetime.datetime.now(zone) + datetime.timedelta(days=os.path.exists({file!r}))
activities.engine.clock.datetime = store.transaction.datetime = Ahead
"""


def test_schedules_waits_and_throttles_go_on_once_the_clock_is_corrected(start_server, tmp_path):
    ahead, began = tmp_path / "ahead", datetime.now(UTC)
    server = start_server(command=serve_after(AHEAD_WHILE_THE_FILE_EXISTS.format(file=str(ahead))))
    project = server.admin.new_project()
    flow = project.workflow({"end": {"kind": "end"}})
    in_six_hours = (began + timedelta(hours=6)).replace(second=0, microsecond=0)
    timings = {
        "hourly": {"cron_format": f"{(began.minute + 30) % 60} * * * *"},
        "daily": {"cron_format": f"{in_six_hours.minute} {in_six_hours.hour} * * *"},
        "passed over": {"run_at": in_six_hours.isoformat()},
        "started early": {"run_at": (began + timedelta(hours=23, minutes=40)).isoformat()},
    }
    for name, timing in timings.items():
        project.post("/schedules", {"name": name, "workflow_id": flow, **timing})

    def next_runs():
        return {each["name"]: each.get("next_run") for each in project.get("/schedules")}

    def latest(column):
        with database(server) as connection:
            return connection.scalar(select(column).order_by(column.desc()).limit(1)).replace(tzinfo=UTC)

    right = next_runs()
    ahead.touch()
    eventually(lambda: all(due != right[name] for name, due in next_runs().items()))
    paused = project.run({"pause": delay(3600)})
    paused.reaches("pause", "waiting")
    httpx.post(f"{server.url}/api/auth/login", json={"auth": "admin", "password": "wrong"}, trust_env=False)
    stored = executions.c.resume_at, guesses.c.expires, stations.c.seen
    eventually(lambda: all(latest(column) > began + timedelta(days=1) for column in stored))

    ahead.unlink()
    eventually(lambda: next_runs() == {**right, "started early": None})
    assert all(latest(column) < began + timedelta(hours=2) for column in stored)
    assert latest(executions.c.resume_at) > began + timedelta(hours=1)


def test_a_start_corrects_what_was_stored_a_day_ahead_and_repeats_no_time_for_a_small_step(start_server):
    server = start_server()
    project = server.admin.new_project()
    flow, soon = project.workflow({"end": {"kind": "end"}}), datetime.now(UTC) + timedelta(minutes=30)
    hourly, daily = (
        project.post("/schedules", {"workflow_id": flow, "cron_format": f"{soon.minute} {hour} * * *"})
        for hour in ("*", soon.hour)
    )
    right = datetime.fromisoformat(daily["next_run"])
    assert server.stop() == 0
    # The daily one looks as if it had just started, on a clock that was half an hour ahead.
    with database(server) as connection:
        connection.execute(schedules.update().values(due=right + timedelta(days=1)))
    server.start()

    def next_run(schedule):
        return datetime.fromisoformat(project.get(f"/schedules/{schedule['id']}")["next_run"])

    eventually(lambda: next_run(hourly) == right)
    assert next_run(daily) == right + timedelta(days=1)


def test_a_delay_ends_although_its_timer_in_temporal_stands_still(start_server):
    server = start_server()
    run = server.admin.new_project().run({"pause": delay(3600)})
    run.reaches("pause", "waiting")
    eventually(lambda: Temporal(server).events(run, "timer_started"))
    assert server.stop() == 0
    with database(server) as connection:
        connection.execute(executions.update().values(resume_at=datetime.now(UTC) - timedelta(minutes=5)))
    server.start()
    assert run.ends(timeout=30)["status"] == "success"
