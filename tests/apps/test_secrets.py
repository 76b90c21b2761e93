"""Secrets of every kind reach their task, and are nowhere else."""

import json
import os
import secrets
from contextlib import suppress
from pathlib import Path

import psutil
import pytest
from sqlalchemy import select

from store.tables import secrets as stored
from tests.apps.playbooks import ansible, group, in_workflow, inventory, log_of, password_key, play, say, stats
from tests.engine.scripts import Gate, node_values, survey
from tests.rest.helpers import database
from tests.support.client import graph
from tests.support.sshd import new_key
from tests.support.temporal import Temporal, as_bytes
from tests.support.waiting import eventually

SECRET_SURVEY = survey(asked={"type": "secret"})


class Secrets:
    """Makes secrets around random marks, which are looked for in place of each form that a secret can take."""

    def __init__(self):
        self.marks = []

    def new(self, form="{}"):
        marks = [secrets.token_hex(8) for _ in range(form.count("{}"))]
        self.marks += marks
        return form.format(*marks)

    def in_group(self, project):
        values = [
            ("var", "quoted", self.new('{} it\'s "$odd" \\ é {{{{ x }}}} {}')),
            ("var", "lines", self.new("first {}\n  second {}\n")),
            ("var", "long", self.new("{}" * 20)),
            ("env", "FROM_ENV", self.new()),
        ]
        return group(project, secrets=values)

    def assert_absent(self, where, data):
        data = data.encode() if isinstance(data, str) else data
        assert not [mark for mark in self.marks if mark.encode() in data], f"A secret is in {where}."

    def assert_not_in_arguments(self):
        self.assert_absent("a command line", str([found.info for found in psutil.process_iter(["cmdline"])]))

    def assert_gone(self, server, project, task, run=None):
        listed = ("/tasks", "/templates", "/environment", "/keys", "/inventory", "/events")
        answers = [task.get(), task.get("/output"), task.log(), run and run.get(), *map(project.get, listed)]
        self.assert_absent("an answer", json.dumps(answers))
        self.assert_absent("the server's output", server.output())
        if run:
            (temporal := Temporal(server)).closes(run)
            self.assert_absent("Temporal's history", as_bytes(temporal.history(run)))
        for folder, _, names in os.walk(server.data_dir):
            for path in (Path(folder, name) for name in names):
                with suppress(FileNotFoundError):
                    self.assert_absent(path, path.read_bytes() if path.is_file() else b"")


@pytest.fixture
def made():
    return Secrets()


def test_a_script_gets_secrets_that_it_cannot_show(server, project, tmp_path, made):
    gate = Gate(tmp_path / "gate")
    script = f"""
        echo "lengths ${{#long}} ${{#FROM_ENV}}"
        for ((i = 0; i < ${{#FROM_ENV}}; i++)); do printf %s "${{FROM_ENV:i:1}}"; sleep 0.01; done; echo
        set -x
        echo "$quoted" "$lines" $lines "$long" | tee "$HOME/copy" >&2
        echo "{{\\"leak\\": [\\"is $FROM_ENV\\"], \\"plain\\": 1}}" > "$SEMAPHORE_OUTPUTS_FILE"
        set +x
        echo waiting; {gate.wait}
    """
    run = project.run({"work": project.task_node(script, **made.in_group(project))})
    (task := run.task("work")).logs("waiting")
    made.assert_not_in_arguments()
    gate.open()
    assert log_of(task).startswith("lengths 320 16\n********\n")
    assert json.loads(task.get()["artifacts"]) == {"values": {"plain": 1}, "skipped": {"leak": "sensitive"}}
    assert 'Not captured: output "leak"' in task.log()
    made.assert_gone(server, project, task, run)


def test_a_play_gets_secrets_that_it_cannot_show(server, project, tmp_path, made):
    gate, passphrase = Gate(tmp_path / "gate"), made.new()
    key = {"private_key": new_key(tmp_path / "key", passphrase), "passphrase": passphrase}
    made.marks += key["private_key"].splitlines()[2:-2]
    # The same key without its passphrase begins as every key of its type does.
    made.marks.append("b3BlbnNzaC1rZXktdjEAAAAABG5vbmU")
    ssh_key = project.post("/keys", {"name": "ssh", "type": "ssh", "ssh": key})["id"]
    script = play(
        say(["{{ quoted }}", "{{ lines }}", "{{ long }}", "{{ lookup('env', 'FROM_ENV') }}"]),
        {"shell": 'set -x; echo "$(cat)"', "args": {"stdin": "{{ quoted }} {{ lines }}"}},
        say("a failure quotes where its value came from", loop="{{ long }}", ignore_errors=True),
        say("so does this", when="long", ignore_errors=True),
        stats(leak="is {{ quoted }}", length="{{ long | length }}"),
        {"raw": f"touch {tmp_path}/waiting; {gate.wait}"},
    )
    template = ansible(
        project,
        script,
        inventory_id=inventory(project, ssh_key_id=ssh_key, become_key_id=password_key(project, made.new())),
        vaults=[{"vault_key_id": password_key(project, made.new())}],
        **made.in_group(project),
    )
    run = project.run({"work": {"template_id": template, "task_params": {"params": {"debug": True, "debug_level": 3}}}})
    task = run.task("work")
    eventually(lambda: (tmp_path / "waiting").exists() or "end" in task.get())
    made.assert_not_in_arguments()
    gate.open()
    assert "********" in log_of(task)
    assert json.loads(task.get()["artifacts"]) == {"values": {"length": 320}, "skipped": {"leak": "sensitive"}}
    made.assert_gone(server, project, task, run)


@pytest.mark.parametrize("app", ["bash", "ansible"])
def test_a_secret_survey_value_arrives_and_is_never_shown(server, project, made, app):
    if app == "bash":
        template = project.template('echo "got ${#asked} $asked $*"', survey_vars=SECRET_SURVEY)
    else:
        hosts = inventory(project, ssh_key_id=password_key(project, made.new()))
        script = play(say("got {{ asked | length }} {{ asked }}"))
        template = ansible(project, script, survey_vars=SECRET_SURVEY, inventory_id=hosts)
    task = project.start_task(template, secret=json.dumps({"asked": made.new()}))
    assert "got 16 ********" in log_of(task)
    made.assert_gone(server, project, task)


def test_a_failed_task_leaves_no_secret_either(server, project, made):
    task = in_workflow(project, project.template('env > "$HOME/all"; env; exit 3', **made.in_group(project)))
    task.reaches("error")
    made.assert_gone(server, project, task)


def test_a_secret_on_a_node_is_refused(project):
    node = project.task_node("true", survey_vars=SECRET_SURVEY) | node_values(asked="in the open")
    response = project.request("POST", "/workflows", graph({"work": node}))
    assert response.status_code == 400
    assert "variable group" in response.text and "in the open" not in response.text


def test_a_secret_that_changes_during_a_restart_stays_masked_with_what_is_inside_it(start_server, tmp_path, made):
    server, gate = start_server(), Gate(tmp_path / "gate")
    project, password = server.admin.new_project(), made.new()
    fields = group(project, secrets=[("env", "LOGIN", json.dumps({"password": password})), ("env", "GONE", made.new())])
    script = f"""
        echo waiting; {gate.wait}
        echo "is ${{LOGIN:14:16}} $GONE"
        printf '{{"inner": "%s", "gone": "%s", "plain": 1}}' "${{LOGIN:14:16}}" "$GONE" > "$SEMAPHORE_OUTPUTS_FILE"
    """
    run = project.run({"work": project.task_node(script, **fields)})
    (task := run.task("work")).logs("waiting")
    found = project.get(path := f"/environment/{fields['environment_ids'][0]}")
    login, gone = found["secrets"]
    changes = [{**login, "secret": made.new(), "operation": "update"}, {**gone, "operation": "delete"}]
    project.put(path, {**found, "secrets": changes})
    server.kill()
    server.start()
    gate.open()
    assert "is ******** ********" in log_of(task)
    skipped = {"inner": "sensitive", "gone": "sensitive"}
    assert json.loads(task.get()["artifacts"]) == {"values": {"plain": 1}, "skipped": skipped}
    made.assert_gone(server, project, task, run)
    with database(server) as connection:
        assert connection.scalars(select(stored.c.name)).all() == ["LOGIN"]
