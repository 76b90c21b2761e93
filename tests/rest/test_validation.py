"""Each rule refuses a create and an update, and shows in `validate` with the place of the fault."""

import pytest

from tests.rest.helpers import APPROVAL, contents, refused
from tests.support.client import chain, graph

NOTE = {"kind": "note"}
TASK = {"template_id": "the shared template"}
SURVEY = [{"name": "tag"}, {"name": "token", "type": "secret"}]


def alone(node, **fields):
    return graph({"a": {**node, **fields}})


def joined(destination=TASK, **edge):
    return graph({"a": TASK, "b": destination}, [("a", "b", edge)])


def mapped(*pairs, destination=TASK):
    mappings = [{"var": var, "key": key} for var, key in pairs]
    return joined(destination, input_mode="explicit", input_mappings=mappings)


NODE, EDGE, WHOLE = {"node_id": 1}, {"edge_index": 0}, {}
RULES = {
    "no name": ({**alone(TASK), "name": None}, '"name" is required', WHOLE),
    "blank name": ({**alone(TASK), "name": " "}, "blank", WHOLE),
    "no nodes": (graph({}), "at least one node", WHOLE),
    "notes alone": (alone(NOTE), "at least one node", WHOLE),
    "two roots": (graph({"a": TASK, "b": TASK}), "exactly one root", NODE),
    "cycle": (graph(dict.fromkeys("abc", TASK), chain(*"abcb")), "cycle", WHOLE),
    "same id": (graph({"a": TASK, "b": {**TASK, "id": 1}}), "same id", NODE),
    "same key": (joined({**TASK, "key": "a"}), "key", {"node_id": 2}),
    "bad key": (alone(TASK, key="a b"), "key", NODE),
    "unknown kind": (alone({"kind": "teleport"}), "teleport", NODE),
    "unknown convergence": (alone(TASK, convergence_mode="most"), "convergence_mode", NODE),
    "field of another kind": (alone(TASK, delay_seconds=1), "another kind", NODE),
    "template on an approval": (alone(TASK, kind="approval"), "another kind", NODE),
    "no template": (alone({}), "template_id", NODE),
    "unknown template": (alone({"template_id": 2**31 - 1}), "no template", NODE),
    "zero timeout": (alone(APPROVAL, approval_timeout=0), "approval_timeout", NODE),
    "zero delay": (alone({"kind": "delay", "delay_seconds": 0}), "delay_seconds", NODE),
    "endless delay": (alone({"kind": "delay", "delay_seconds": 10**30}), "delay_seconds", NODE),
    "no delay": (alone({"kind": "delay"}), "delay_seconds", NODE),
    "retried approval": (alone(APPROVAL, retry={"attempts": 2}), "retry", NODE),
    "unknown node field": (alone(APPROVAL, aproval_timeout=5), "aproval_timeout", NODE),
    "unknown config field": (alone(APPROVAL, config={"qorum": 2}), "qorum", NODE),
    "wrong type": (alone(TASK, allow_failure="yes"), "allow_failure", NODE),
    "node without an id": (alone(TASK, id=None, position_x=1.5), "position_x", {"node_id": -1}),
    "secret value": (alone(TASK, task_params={"environment": '{"token": "x"}'}), "variable group", NODE),
    "dangling edge": (joined(destination_node_id=9), "does not exist", EDGE),
    "edge end of zero": (joined(source_node_id=0), "does not exist", EDGE),
    "self-loop": (joined(destination_node_id=1), "itself", EDGE),
    "edge into a note": (joined(NOTE), "note", EDGE),
    "edge out of a note": (graph({"a": NOTE, "b": TASK}, chain("a", "b")), "note", EDGE),
    "unknown condition": (joined(condition="maybe"), "condition", EDGE),
    "unknown edge field": (joined(conditon="always"), "conditon", EDGE),
    "inputs into an approval": (mapped(("tag", "tag"), destination=APPROVAL), "into a task", EDGE),
    "unknown variable": (mapped(("nope", "tag")), "nope", EDGE),
    "secret variable": (mapped(("token", "tag")), "secret", EDGE),
    "variable twice": (mapped(("tag", "a"), ("tag", "b")), "2 times", EDGE),
    "bad output name": (mapped(("tag", "no good")), "output name", EDGE),
    "mappings by name": (joined(input_mappings=[{"var": "tag", "key": "a"}]), "explicit", EDGE),
    "secret input": ({**alone(TASK), "survey_vars": SURVEY}, "secret", WHOLE),
    "notify": ({**alone(TASK), "notify": {"channel": "ops"}}, "notify", WHOLE),
    "too many nodes": (graph({f"n{i}": NOTE for i in range(2001)}), "2000", WHOLE),
    "too many edges": (graph({"a": TASK, "b": TASK}, [("a", "b")] * 20_001), "20000", WHOLE),
}


@pytest.fixture(scope="module")
def shared(server):
    project = server.admin.new_project()
    return project, project.template("true", survey_vars=SURVEY), project.workflow({"a": APPROVAL})


def with_template(body, template_id):
    filled = {"template_id": template_id}
    return {**body, "nodes": [node | filled if node.items() >= TASK.items() else node for node in body["nodes"]]}


@pytest.mark.parametrize("rule", RULES)
def test_a_broken_rule_is_named_and_nothing_is_saved(shared, rule):
    project, template_id, workflow_id = shared
    body, words, place = RULES[rule]
    body = {**with_template(body, template_id), "id": workflow_id, "project_id": project.id}
    before = contents(project)
    problems = project.post("/workflows/validate", body)["problems"]
    assert any(words in found["message"] and found.items() >= place.items() for found in problems), problems
    for method, path in [("POST", "/workflows"), ("PUT", f"/workflows/{workflow_id}")]:
        assert refused(project.request(method, path, body), 400)["problems"] == problems
    assert contents(project) == before


def test_every_problem_is_listed(project):
    body = graph({"a": {"kind": "teleport"}, "b": {"kind": "delay"}}, [("a", "b"), ("b", "b")])
    assert len(refused(project.request("POST", "/workflows", body), 400, "3 problems")["problems"]) == 3


def test_a_warning_does_not_block_a_save_and_two_edges_may_join_one_pair(project):
    body = graph({"a": APPROVAL, "b": APPROVAL}, [("a", "b", "on_success"), ("a", "b", "on_failure")])
    assert {found["severity"] for found in project.post("/workflows/validate", body)["problems"]} == {"warning"}
    project.post("/workflows", body)


def test_a_start_checks_the_graph_against_the_templates_as_they_now_are(project):
    template_id = project.template("true", survey_vars=SURVEY)
    workflow = project.post("/workflows", with_template(mapped(("tag", "tag")), template_id))
    project.put(f"/templates/{template_id}", {"name": "t", "app": "bash"})
    assert refused(project.request("POST", f"/workflows/{workflow['id']}/runs"), 400, "tag")["problems"]
    assert project.get(f"/workflows/{workflow['id']}/runs") == []
