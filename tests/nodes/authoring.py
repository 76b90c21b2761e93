"""Short ways to write nodes, to save them and to run them."""

from tests.rest.helpers import refused
from tests.support.client import graph

BODY = {"branch": "body"}


def node(kind, /, **config):
    return {"kind": kind, "config": config}


def calc(expression):
    return node("calculation", expression=expression)


def echo(value=None):
    return node("echo", value=value)


def json_inputs(*names):
    return [{"name": name, "type": "json"} for name in names]


def string_key(project, name, value):
    return project.post("/keys", {"name": name, "type": "string", "string": value})["id"]


def finished(run, status="success"):
    """The run's nodes by key, once it has ended in this way."""
    __tracebackhide__ = True
    ended = run.ends()
    assert ended["status"] == status, ended.get("error")
    return run.nodes()


def side_by_side(project, nodes, **inputs):
    """Runs the nodes after one root, whatever becomes of each. Returns them by key."""
    edges = [("root", key) for key in nodes]
    run = project.run({"root": echo(), **nodes}, edges, inputs, survey_vars=json_inputs(*inputs))
    run.ends()
    return run.nodes()


def assert_failed(entry, reason, *words):
    __tracebackhide__ = True
    assert (entry["status"], entry.get("reason")) == ("failed", reason), entry
    for word in words:
        assert word in entry["error"], entry["error"]


def assert_refused(project, nodes, edges=(), *, at, saying, **fields):
    """The save gets 400, with a problem on the node `at` that has all the words."""
    __tracebackhide__ = True
    problems = refused(project.request("POST", "/workflows", {**graph(nodes, edges), **fields}), 400)["problems"]
    messages = [found["message"] for found in problems if found.get("node_id") == list(nodes).index(at) + 1]
    assert any(all(word in message for word in saying) for message in messages), problems


def problems_of(project, nodes, edges=(), **fields):
    return project.post("/workflows/validate", {**graph(nodes, edges), **fields})["problems"]


def resave(project, workflow_id, nodes, edges=(), **fields):
    body = {**graph(nodes, edges), **fields, "id": workflow_id, "project_id": project.id}
    return project.request("PUT", f"/workflows/{workflow_id}", body)
