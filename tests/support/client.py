"""Small clients over REST, so that a test reads as what a user does."""

import json
import uuid
from itertools import pairwise

import httpx

from tests.support.waiting import eventually


class Api:
    """`get`, `post`, `put` and `delete` expect success and return the JSON. `request` returns any response."""

    def __init__(self, http, prefix=""):
        self.http, self.prefix = http, prefix

    @classmethod
    def log_in(cls, url, username, password):
        http = httpx.Client(base_url=f"{url}/api", timeout=180, verify=False, trust_env=False)
        api = cls(http)
        api.post("/auth/login", {"auth": username, "password": password})
        http.headers["Authorization"] = f"Bearer {api.post('/user/tokens', {})['id']}"
        http.cookies.clear()
        return api

    def request(self, method, path="", body=None, **options):
        return self.http.request(method, self.prefix + path, json=body, **options)

    def _succeed(self, method, path, body=None, **options):
        response = self.request(method, path, body, **options)
        assert response.is_success, f"{method} {self.prefix}{path}: {response.status_code} {response.text}"
        return response.json() if response.content else None

    def get(self, path="", **params):
        return self._succeed("GET", path, params=params)

    def post(self, path, body=None, **options):
        return self._succeed("POST", path, body, **options)

    def put(self, path, body):
        return self._succeed("PUT", path, body)

    def delete(self, path=""):
        return self._succeed("DELETE", path)

    def new_project(self, **fields):
        return Project(self.http, self.post("/projects", {"name": unique("project"), **fields})["id"])


def unique(stem):
    return f"{stem}-{uuid.uuid4().hex[:8]}"


def graph(nodes, edges=()):
    """`nodes` maps keys to fields. An edge is (from, to), with a condition or a dict of fields as a third item."""
    ids = {key: number for number, key in enumerate(nodes, 1)}

    def edge(source, destination, more="on_success"):
        fields = {"condition": more} if isinstance(more, str) else more
        return {"source_node_id": ids[source], "destination_node_id": ids[destination], **fields}

    return {
        "name": unique("workflow"),
        "nodes": [{"id": ids[key], "key": key, **fields} for key, fields in nodes.items()],
        "edges": [edge(*parts) for parts in edges],
    }


def chain(*keys):
    return list(pairwise(keys))


class Project(Api):
    def __init__(self, http, project_id):
        super().__init__(http, f"/project/{project_id}")
        self.id = project_id

    def template(self, script=None, **fields):
        """A bash template whose tasks may run side by side. Returns its id."""
        defaults = {"name": unique("template"), "app": "bash", "script": script, "allow_parallel_tasks": True}
        return self.post("/templates", {**defaults, **fields})["id"]

    def task_node(self, script, **template_fields):
        return {"template_id": self.template(script, **template_fields)}

    def workflow(self, nodes, edges=(), **fields):
        return self.post("/workflows", {**graph(nodes, edges), **fields})["id"]

    def start(self, workflow_id, environment=None):
        body = None if environment is None else {"environment": environment}
        return Run(self, self.post(f"/workflows/{workflow_id}/runs", body))

    def run(self, nodes, edges=(), environment=None, **fields):
        return self.start(self.workflow(nodes, edges, **fields), environment)

    def start_task(self, template_id, **fields):
        return Task(self, self.post("/tasks", {"template_id": template_id, **fields})["id"])


class Task(Api):
    def __init__(self, project, task_id):
        super().__init__(project.http, f"{project.prefix}/tasks/{task_id}")
        self.id = task_id

    def log(self):
        return self.request("GET", "/raw_output").text

    def reaches(self, *statuses, timeout=60):
        """Fails at once, with the log, if the task ends in another way."""

        def reached():
            task = self.get()
            assert task["status"] in statuses or "end" not in task, f"{task['status']}:\n{self.log()}"
            return task["status"] in statuses and task

        return eventually(reached, timeout=timeout)

    def ends(self, timeout=60):
        return self.reaches("success", "error", "stopped", timeout=timeout)

    def logs(self, text):
        return eventually(lambda: text in self.log())

    def outputs(self):
        return json.loads(self.get().get("artifacts", '{"values": {}}'))["values"]


class Run(Api):
    def __init__(self, project, run):
        super().__init__(project.http, f"{project.prefix}/workflows/{run['workflow_template_id']}/runs/{run['id']}")
        self.project, self.id, self.started = project, run["id"], run
        self.temporal_id = run["temporal_workflow_id"]

    def nodes(self):
        return {entry["node"]["key"]: entry for entry in self.get()["nodes"]}

    def statuses(self):
        return {key: entry["status"] for key, entry in self.nodes().items()}

    def ends(self, timeout=90):
        """Returns the run once nothing of it is left running."""
        run = self.get(wait=timeout)["run"]
        assert run.get("end"), f"The run has not ended: {self.statuses()}"
        return run

    def reaches(self, key, status):
        return eventually(lambda: (entry := self.nodes()[key])["status"] == status and entry)

    def task(self, key):
        return Task(self.project, eventually(lambda: self.nodes()[key].get("task"))["id"])

    def decide(self, key, status="approved", **fields):
        entry = self.reaches(key, "waiting")
        return self.post(f"/approvals/{entry['node']['id']}", {"status": status, **fields})

    def stop(self, **fields):
        return self.post("/stop", fields or None)
