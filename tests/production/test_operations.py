"""Backup and restore, a forgotten password, and retention."""

import asyncio
import json
import re
import stat
import tarfile
from contextlib import closing
from datetime import UTC, datetime, timedelta
from secrets import token_hex

import pytest
from typer.testing import CliRunner

from activities.retention import Retention
from signalbox.cli import app
from signalbox.installation.opening import open_database
from signalbox.settings import Settings
from store.people.events import Actor, record
from store.tables import runs, tasks
from tests.durability.probes import APPROVAL, Probe
from tests.rest.helpers import browser, database, in_store, new_user, refused
from tests.support.client import Project, chain, unique
from tests.support.server import Server

pytestmark = pytest.mark.both_databases


def command(server, *words):
    env = {name: value for name, value in server.env.items() if name.startswith("SIGNALBOX_")}
    done = CliRunner().invoke(app, [str(word) for word in words], env=env, catch_exceptions=False)
    return done.exit_code, done.output


def test_a_backup_of_a_running_server_restores_all_and_repeats_nothing(start_server, new_database_url, tmp_path):
    server, probe, file = start_server(), Probe(tmp_path / "probe", gated=False), tmp_path / "backup.tar.gz"
    project = server.admin.new_project()
    secrets = [{"type": "env", "name": "TOKEN", "secret": "s3cret-value", "operation": "create"}]
    group = project.post("/environment", {"name": "cloud", "secrets": secrets})["id"]
    check = project.template('[ "$TOKEN" = s3cret-value ] && seq 100000', environment_ids=[group])
    done = project.start_task(check)
    before = done.reaches("success"), done.log()
    parked = project.run({"gate": APPROVAL, "work": probe.node(project)}, chain("gate", "work"))
    parked.reaches("gate", "waiting")
    running = project.start_task(project.template("echo up; exec sleep 600"))
    running.logs("up")
    project.delete(f"/templates/{(deleted := project.template('true'))}")
    state = "runner/terraform/project-1/repository-1/state/terraform.tfstate"
    (server.data_dir / state).parent.mkdir(parents=True)
    (server.data_dir / state).write_text("{}")
    (link := (server.data_dir / state).with_name("encryption.key")).symlink_to(server.data_dir / "encryption.key")

    code, said = command(server, "backup", file)
    assert (code, stat.S_IMODE(file.stat().st_mode)) == (0, 0o600), said
    assert "exists already" in command(server, "backup", file)[1]
    parked.decide("gate")
    assert parked.ends()["status"] == "success"
    server.close()
    assert "holds" in command(server, "restore", file)[1]

    with closing(Server(tmp_path / "new", database_url=new_database_url())) as new:
        (cut := tmp_path / "cut.tar.gz").write_bytes(file.read_bytes()[:-6])
        assert "not a whole backup" in command(new, "restore", cut)[1]
        code, said = command(new, "restore", file)
        assert (code, "now lost: 2" in said) == (0, True), said
        project.http.base_url = f"{new.start().url}/api"
        assert (done.get(), done.log()) == before
        assert (parked.ends()["error"]["reason"], running.get()["status"]) == ("lost", "error")
        assert project.start_task(check).ends()["status"] == "success"
        assert project.template("true") == deleted + 1
        assert ((new.data_dir / state).read_text(), probe.launches) == ("{}", 1)
        assert not (new.data_dir / link.relative_to(server.data_dir)).exists()


def test_a_copy_on_a_second_machine_starts_nothing_until_it_is_resumed(start_server, new_database_url, tmp_path):
    def active():
        listed = [each for owner in (project, moving) for path in paths for each in owner.get(path)]
        return {each["name"] for each in listed if each["active"] or "next_run" in each}

    server, file, paths = start_server(), tmp_path / "backup.tar.gz", ("/schedules", "/integrations")
    project = server.admin.new_project()
    job = {"template_id": project.template("true")}
    project.post("/schedules", {"name": "live", "cron_format": "@yearly", **job})
    project.post("/schedules", {"name": "off", "cron_format": "@yearly", "active": False, **job})
    project.post("/integrations", {"name": "hook", **job})
    moving = Project(project.http, server.admin.post("/projects/restore", project.get("/backup"))["id"])
    command(server, "backup", file)
    assert active() == {"live", "hook"}

    with closing(Server(tmp_path / "new", database_url=new_database_url())) as new:
        assert "now paused: 2" in command(new, "restore", file)[1]
        project.http.base_url = f"{new.start().url}/api"
        assert active() == set()
        assert command(new, "resume-triggers") == (0, "Schedules and webhooks that are active again: 2.\n")
        assert active() == {"live", "hook"}
        assert moving.post("/triggers/resume")["resumed"] == 2


@pytest.mark.parametrize(("name", "kind"), [("../../outside", tarfile.REGTYPE), ("runner", tarfile.SYMTYPE)])
def test_an_archive_cannot_reach_outside_the_data_directory(tmp_path, name, kind):
    entry = tarfile.TarInfo(name)
    entry.type, entry.linkname = kind, str(tmp_path)
    with tarfile.open(file := tmp_path / "odd.tar.gz", "w:gz") as archive:
        archive.addfile(tarfile.TarInfo("signalbox.db"))
        archive.addfile(entry)
    assert "not a whole backup" in command(Server(tmp_path), "restore", file)[1]
    assert not (tmp_path / "outside").exists()


def test_text_is_treated_alike_by_both_databases(server, project):
    name = new_user(server.admin, username=unique("Émile"))["username"]
    refused(server.admin.request("POST", "/users", {"username": name.lower(), "password": "long enough"}), 400, "taken")
    # An index of PostgreSQL's takes no key of this size.
    task = {"template_id": project.template("true"), "secret": json.dumps({f"a{token_hex(4000)}": "value"})}
    refused(project.request("POST", "/tasks", task), 400, "must be declared")
    in_store(server, record, Actor(project_id=project.id), "task", 0, "name", "said \0 and went on")
    assert project.get("/events")[0]["description"].endswith(" and went on")


def test_a_password_is_reset_while_the_server_runs(server):
    user = new_user(server.admin)
    session = browser(server, user["username"])
    (password,) = re.findall(r"with the password (\S+)", command(server, "reset-password", user["username"])[1])
    refused(session.request("GET", "/user"), 401)
    assert browser(server, user["username"], password).get("/user")["id"] == user["id"]
    assert "The admins are: admin" in command(server, "reset-password", "nobody")[1]


def test_retention_deletes_what_is_old_and_no_longer_needed(server, project):
    def sweep(**days):
        async def once():
            async with open_database(Settings(data_dir=server.data_dir, database_url=server.database_url)) as db:
                await Retention(db, days.get("runs"), days.get("logs")).sweep()

        asyncio.run(once())

    def exists(api):
        return api.request("GET").status_code == 200

    def ended(run):
        run.ends()
        return run

    workflow = project.workflow({"work": project.task_node("echo words")}, start_version="1.0.0")
    old, repeated = ended(project.start(workflow)), ended(project.start(workflow))
    old_task, newest = old.task("work"), ended(project.start(workflow))
    rerun = ended(type(old)(project, repeated.post("/rerun", {"mode": "all"})))
    waiting = project.run({"work": project.task_node("true"), "gate": APPROVAL}, chain("work", "gate"))
    waiting.reaches("gate", "waiting")
    build = project.template("true", type="build", start_version="1.0.0")
    first, last = ended(project.start_task(build)), ended(project.start_task(build))
    with database(server) as connection:
        for table in (runs, tasks):
            own = table.c.project_id == project.id, table.c.end.is_not(None)
            connection.execute(table.update().where(*own).values(end=datetime.now(UTC) - timedelta(days=10)))

    sweep(runs=11, logs=11)
    assert old_task.log() == "words\n"
    sweep(logs=9)
    assert "has been deleted" in old_task.log() and old_task.get()["status"] == "success"
    sweep(runs=9)
    assert not any(map(exists, (old, old_task, first)))
    assert all(map(exists, (repeated, repeated.task("work"), newest, rerun, waiting, waiting.task("work"), last)))
    assert project.start(workflow).started["version"] == "1.0.3"
    assert project.start_task(build).get()["version"] == "1.0.2"
