from concurrent.futures import ThreadPoolExecutor

from tests.rest.helpers import APPROVAL, refused
from tests.support.client import chain, graph


def test_each_save_is_a_revision_and_a_get_can_be_put_back(project):
    nodes = {"a": project.task_node("true"), "b": APPROVAL, "c": {"kind": "note", "note": "Hello"}}
    first = project.post("/workflows", graph(nodes, chain("a", "b")))
    path = f"/workflows/{first['id']}"
    assert project.get("/workflows") == [first]
    assert {part["workflow_template_id"] for part in first["nodes"] + first["edges"]} == {first["id"]}
    project.put(path, first)
    second = project.get(path)
    assert second == {**first, "revision": 2, "revision_id": second["revision_id"]}
    assert [revision["number"] for revision in project.get(f"{path}/revisions")] == [2, 1]
    assert project.get(f"{path}/revisions/{first['revision_id']}") == first


def test_an_update_needs_the_ids_of_the_url(project):
    saved = project.post("/workflows", graph({"a": APPROVAL}))
    for field in ("id", "project_id"):
        for value in (None, saved[field] + 1):
            refused(project.request("PUT", f"/workflows/{saved['id']}", {**saved, field: value}), 400, field)


def test_of_two_tabs_that_save_one_revision_only_one_wins(project):
    saved = project.post("/workflows", graph({"a": APPROVAL}))
    path = f"/workflows/{saved['id']}"
    with ThreadPoolExecutor() as pool:
        statuses = list(pool.map(lambda name: project.request("PUT", path, {**saved, "name": name}).status_code, "ab"))
    assert sorted(statuses) == [204, 409]
    assert (project.get(path)["name"], project.get(path)["revision"]) == ("ab"[statuses.index(204)], 2)
    project.put(path, {**saved, "revision": None})


def test_positive_node_ids_are_kept_and_others_assigned(project):
    nodes = [APPROVAL, {**APPROVAL, "id": 7}, {**APPROVAL, "id": -9}]
    edges = [{"source_node_id": -1, "destination_node_id": 7}, {"source_node_id": 7, "destination_node_id": -9}]
    saved = project.post("/workflows", {"name": "w", "nodes": nodes, "edges": edges})
    assert [(node["id"], node["key"]) for node in saved["nodes"]] == [(7, "node7"), (8, "node8"), (9, "node9")]
    ends = [(edge["source_node_id"], edge["destination_node_id"], edge["condition"]) for edge in saved["edges"]]
    assert ends == [(8, 7, "on_success"), (7, 9, "on_success")]


def test_every_task_params_field_is_read_back(project):
    hosts = project.post("/inventory", {"name": "hosts"})["id"]
    repository = project.post("/repositories", {"name": "code", "git_url": "/srv/code"})["id"]
    common = {"environment": '{"a": 1}', "arguments": '["-v"]', "git_branch": "main", "message": "m", "version": "1"}
    flags = dict.fromkeys(["debug", "dry_run", "diff", "skip_galaxy_install"], True)
    ansible = {**flags, "debug_level": 3, "limit": ["web"], "tags": ["a"], "skip_tags": ["b"]}
    terraform = dict.fromkeys(["plan", "destroy", "auto_approve", "upgrade", "reconfigure"], True)
    nodes = {
        "a": {
            **project.task_node("[]", app="ansible", inventory_id=hosts),
            "task_params": {**common, "inventory_id": hosts, "params": ansible},
        },
        "b": {
            **project.task_node(None, app="terraform", repository_id=repository),
            "task_params": {"params": terraform},
        },
    }
    saved = project.get(f"/workflows/{project.workflow(nodes, chain('a', 'b'))}")
    assert {node["key"]: node["task_params"] for node in saved["nodes"]} == {
        key: node["task_params"] for key, node in nodes.items()
    }


def test_an_edit_leaves_past_runs_their_nodes(project):
    run = project.run({"old": APPROVAL})
    path = f"/workflows/{run.started['workflow_template_id']}"
    project.put(path, {**project.get(path), **graph({"new": {"kind": "delay", "delay_seconds": 1}})})
    run.decide("old")
    assert run.ends() == project.get(path)["last_run"]
    assert (run.statuses(), run.get()["revision"]) == ({"old": "success"}, 1)
    assert [revision["has_runs"] for revision in project.get(f"{path}/revisions")] == [False, True]


def test_an_unfinished_run_keeps_its_workflow_and_project(project):
    run = project.run({"gate": APPROVAL})
    paths = [f"/workflows/{run.started['workflow_template_id']}", ""]
    for path in paths:
        refused(project.request("DELETE", path), 400, "unfinished run")
    run.stop()
    run.ends()
    for path in paths:
        project.delete(path)
