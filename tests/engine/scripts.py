"""Scripts for the engine's tests, and ways to see from outside what they did."""

import json
import shlex
from datetime import datetime

from tests.support.client import Api, Project, unique

APPROVAL = {"kind": "approval"}
PRINT_ARGUMENTS = 'for argument in "$@"; do printf "argument %s\\n" "$argument"; done'


class Gate:
    """A file that a script waits for."""

    def __init__(self, path):
        self._path = path
        self.wait = f"until [ -e {shlex.quote(str(path))} ]; do sleep 0.05; done"

    def open(self):
        self._path.touch()


class Tally:
    """A file that scripts add a line to."""

    def __init__(self, path):
        self._path = path
        self.file = shlex.quote(str(path))
        path.touch()

    def add(self, words):
        return f'echo "{words}" >> {self.file}'

    def lines(self):
        return self._path.read_text().splitlines()


def publish(outputs):
    return f'printf %s {shlex.quote(json.dumps(outputs))} > "$SEMAPHORE_OUTPUTS_FILE"'


def survey(*names, **described):
    return [{"name": name, "title": name, **described.get(name, {})} for name in (*names, *described)]


def choices(*values):
    return [{"name": value, "value": value} for value in values]


def producer(project, **outputs):
    return project.task_node(publish(outputs))


def consumer(project, *names, **described):
    return project.task_node(PRINT_ARGUMENTS, survey_vars=survey(*names, **described))


def node_values(**values):
    return {"task_params": {"environment": json.dumps(values)}}


def explicit(**keys_by_variable):
    return {"input_mode": "explicit", "input_mappings": [{"var": v, "key": k} for v, k in keys_by_variable.items()]}


def arguments(task):
    """What `PRINT_ARGUMENTS` printed."""
    task.reaches("success")
    return [line.removeprefix("argument ") for line in task.log().splitlines() if line.startswith("argument ")]


def received(task):
    return dict(argument.split("=", 1) for argument in arguments(task))


def seconds_between(earlier, later):
    return (datetime.fromisoformat(later) - datetime.fromisoformat(earlier)).total_seconds()


def local_repository(project, folder):
    key = project.post("/keys", {"name": unique("key"), "type": "none"})["id"]
    return project.post("/repositories", {"name": unique("folder"), "git_url": str(folder), "ssh_key_id": key})["id"]


def new_member(server, project):
    """Returns a task runner's user id, and the project as that user sees it."""
    name, password = unique("user"), "another password for tests"
    user = server.admin.post(
        "/users", {"username": name, "name": name, "email": f"{name}@example.com", "password": password}
    )
    project.post("/users", {"user_id": user["id"], "role": "task_runner"})
    return user["id"], Project(Api.log_in(server.url, name, password).http, project.id)
