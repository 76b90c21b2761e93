"""Today's server opens what earlier releases left behind. `record.py` stores such an installation."""

import hashlib
import json
import tarfile
from contextlib import closing

import pytest

from tests.rest.helpers import browser
from tests.support.client import Project, Run
from tests.support.server import Server
from tests.support.temporal import Temporal
from tests.upgrades.record import CONTENTS, INSTALLATIONS, SECRET, SETTINGS

# They depend on a port, or on the run whose delay is over when the server starts.
_CHANGING = {"temporal_url", "last_run", "last_task", "tasks"}


def differences(now, then, at):
    """Fields that are newer than the stored installation are none."""
    if isinstance(now, dict) and isinstance(then, dict):
        for name in then.keys() - _CHANGING:
            yield from differences(now.get(name), then[name], f"{at}.{name}")
    elif isinstance(now, list) and isinstance(then, list) and len(now) == len(then):
        for index, pair in enumerate(zip(now, then, strict=True)):
            yield from differences(*pair, f"{at}[{index}]")
    elif now != then:
        yield f"{at} was {then!r}, and is {now!r}"


@pytest.mark.parametrize("archive", sorted(INSTALLATIONS.iterdir()), ids=lambda path: path.name)
def test_a_stored_installation_is_migrated_and_shown_whole_and_its_runs_in_flight_finish(archive, tmp_path):
    server = Server(tmp_path, env=SETTINGS)
    with tarfile.open(archive) as stored:
        # Debian 12's Python has no `filter` argument, and later ones warn where none is chosen.
        stored.extraction_filter = lambda member, _: member
        stored.extractall(server.data_dir)
    then = json.loads((server.data_dir / CONTENTS).read_text())
    with closing(server.start()):
        admin, project = server.admin, Project(server.admin.http, then["project"])
        assert admin.request("GET", "/user", headers={"Authorization": then["token"]}).json()["username"] == "admin"
        shown = {path: admin.get(path) for path in then["shown"]}
        events = project.get("/events", limit=1000)[-len(then["events"]) :]
        assert [*differences(shown, then["shown"], ""), *differences(events, then["events"], "events")] == []

        runs = {name: Run(project, started) for name, started in then["in_flight"].items()}
        assert runs["approval"].get()["run"]["waits_for"] == "approval"
        (stopped,) = project.get("/runs", status="stopped")
        assert stopped["stops"] == [{"user": "admin", "force": False}]
        Run(Project(browser(server, "ana").http, project.id), runs["approval"].started).decide("wait")
        for run in runs.values():
            assert run.ends()["status"] == "success"
            assert Temporal(server).closes(run) == "COMPLETED"
            assert Temporal(server).events(run, "workflow_task_failed") == []
            log = run.task("deploy").log()
            assert "tag=v7" in log and hashlib.sha256(SECRET.encode()).hexdigest() in log
        assert sum(task["status"] == "success" for task in project.get("/tasks")) == _successes(then) + len(runs)


def _successes(then):
    return sum(shown["status"] == "success" for path, shown in then["shown"].items() if path.split("/")[-2] == "tasks")
