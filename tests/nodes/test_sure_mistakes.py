"""What could only fail a run, or pass with the wrong value, is found on save."""

import json

import pytest

from tests.nodes.authoring import BODY, assert_failed, assert_refused, calc, echo, finished, node, problems_of
from tests.rest.helpers import APPROVAL, refused
from tests.support.client import chain, graph

SURVEY = [
    {"name": "env"},
    {"name": "count", "type": "int"},
    {"name": "data", "type": "json"},
    {"name": "zones", "type": "select", "values": ["a", "b"]},
]


@pytest.fixture(scope="module")
def project(server):
    return server.admin.new_project()


@pytest.fixture(scope="module")
def script(project):
    return project.task_node('echo "got $*"', survey_vars=[{"name": "size"}])


@pytest.mark.parametrize(
    ("fields", "words"),
    [
        ({"task_params": {"arguments": '["-var=size={{inputs.env}}"]'}}, ["task_params.arguments", "survey variable"]),
        ({"task_params": {"arguments": json.dumps(['{{inputs["env"]}}'])}}, ["task_params.arguments"]),
        ({"task_params": {"environment": '{"size": "{{ run.id }}"}'}}, ["task_params.environment", '"inputs"']),
        ({"task_params": {"git_branch": "{{inputs.env}}"}}, ["task_params.git_branch", "switch"]),
        ({"task_params": {"git_branch": "{{ inputs.env }}"}}, ["task_params.git_branch", "switch"]),
        ({"task_params": {"inventory_id": "{{inputs.count}}"}}, ["task_params.inventory_id", "switch"]),
        ({"task_params": {"params": {"limit": ["{{nodes.a.host}}"]}}}, ["task_params.params.limit[0]", "beside"]),
        ({"task_params": {"message": "For {{inputs.env}}"}}, ["task_params.message"]),
        ({"timeout_seconds": "{{inputs.count}}"}, ["timeout_seconds"]),
        ({"title": "To {{inputs.env}}"}, ["title"]),
        ({"config": {"inputs": {"{{inputs.env}}": 1}}}, ["name of a field"]),
    ],
)
def test_a_placeholder_is_refused_where_nothing_fills_it_in(project, script, fields, words):
    saying = ['Node "work"', "takes no placeholder", *words]
    assert_refused(project, {"work": {**script, **fields}}, at="work", saying=saying, survey_vars=SURVEY)


def test_so_is_one_in_a_resource_or_in_a_workflows_own_fields(project, script):
    arguments = {"arguments": '["{{inputs.env}}"]'}
    for path, body in [
        ("/templates", {"name": "t", "app": "bash", "script": "true", **arguments}),
        ("/schedules", {**script, "cron_format": "@yearly", "task_params": arguments}),
        ("/environment", {"name": "e", "env": '{"RUN": "{{run.id}}"}'}),
        ("/workflows", {**graph({"a": echo()}), "survey_vars": [{"name": "a", "default_value": "{{run.user}}"}]}),
    ]:
        refused(project.request("POST", path, body), 400, "takes no placeholder")


def test_braces_that_are_not_ours_reach_the_task(project, script):
    theirs = ["{{ item }}", "{{.Name}}", "{{ nodes }}", "{{ run.stdout }}", "{{ hostvars['a'].b }}", "{{ (inputs.a) }}"]
    nodes = {"work": {**script, "task_params": {"arguments": json.dumps(theirs)}}}
    run = project.run({**nodes, "about": {"kind": "note", "note": "Write {{inputs.env}}."}})
    finished(run)
    assert f"got {' '.join(theirs)}" in run.task("work").log()


def test_a_placeholder_names_any_key_in_brackets(project):
    count = project.task_node('echo "got $*"', survey_vars=[{"name": "n", "type": "int"}])
    texts = ['{{inputs.data["host.name"]}}', "{{inputs['data']['a }} b'][0]}}", "{{ hostvars['x'] }}"]
    nodes = {"read": echo(texts), "work": {**count, "config": {"inputs": {"n": '{{nodes["read"][1]}}'}}}}
    data = {"host.name": "web1", "host": {"name": "other"}, "a }} b": [7]}
    run = project.run(nodes, chain(*nodes), {"data": data}, survey_vars=SURVEY)
    assert finished(run)["read"]["result"] == ["web1", 7, "{{ hostvars['x'] }}"]
    assert "got n=7" in run.task("work").log()


def around(inner):
    """`inner` is in a loop, which is in a `catch`."""
    nodes = {"done": node("loop", items=1), "once": echo(), "guard": node("try"), "tried": echo()}
    nodes |= {"each": node("loop", items=1), "inner": inner}
    edges = [("done", "once", BODY), ("done", "guard"), ("guard", "tried", BODY), ("each", "inner", BODY)]
    return nodes, [*edges, ("guard", "each", {"branch": "catch"})]


@pytest.mark.parametrize("reader", [lambda path: echo(f"{{{{{path}}}}}"), calc], ids=["placeholder", "expression"])
def test_a_path_that_cannot_be_there_is_refused(project, reader):
    for path in ("inputs.data.a.b", "inputs.zones[0]", "scopes.each.item.a", "scopes.guard.error.message"):
        assert problems_of(project, *around(reader(path)), survey_vars=SURVEY) == []
    for path, words in {
        "inputs.gone": 'no input "gone"',
        'inputs["gone"]': 'no input "gone"',
        "inputs.env.name": "is text",
        "scopes.each.itme": "only item, index",
        "scopes.guard.error.mesage": "only path, reason, message",
        "errors.tried.mesage": "only reason, message, result",
        "nodes.done.reslts": "only passes, failed, results",
    }.items():
        assert_refused(project, *around(reader(path)), at="inner", saying=[words], survey_vars=SURVEY)


def test_a_loop_over_text_is_refused(project):
    def looping(items):
        return {"each": node("loop", items=items), "inner": echo()}, [("each", "inner", BODY)]

    for items in ("{{inputs.count}}", "{{inputs.data}}", "{{inputs.zones}}", ["{{inputs.env}}"]):
        assert problems_of(project, *looping(items), survey_vars=SURVEY) == []
    for items in ("{{inputs.env}}", "[{{inputs.data}}]", "{{inputs.zones.0}}"):
        assert_refused(project, *looping(items), at="each", saying=['"items" cannot be text'], survey_vars=SURVEY)


@pytest.mark.parametrize(
    ("expression", "words"),
    [
        ("inputs.nope == 1", 'no input "nope"'),
        ("now(1)", '"now" takes 0 arguments, not 1'),
        ("now().getHours('UTC', 1)", "takes 0 or 1 arguments, not 2"),
        ("now().getHours('Europe/Stokholm')", "not a time zone"),
        ("'a'.startsWith()", "takes 1 argument, not 0"),
        ("'a'.replace([1, 2])", "takes 2 or 3 arguments, not 1"),
        ("chunk([1, 2])", "takes 2 arguments, not 1"),
        ("[1].all(x)", "takes 2 arguments, not 1"),
        ("'a'.toUpperCase()", '"toUpperCase", which is not a known function'),
        ("abs(-1)", "math.abs"),
        ("startsWith('a', 'b')", "x.startsWith"),
        ("'1'.int()", "int(x)"),
        ("value == 1", '"value" is not one of'),
    ],
)
def test_an_expression_that_can_never_work_is_refused(project, expression, words):
    assert_refused(project, {"bad": calc(expression)}, at="bad", saying=[words])


def test_a_required_variable_without_a_source_is_a_warning_and_fails_the_task(project, script):
    needy = project.task_node("true", survey_vars=[{"name": "image", "required": True}])

    def warnings(first, edge="on_success", **fields):
        nodes = {"first": first, "gate": APPROVAL, "work": {**needy, **fields}}
        found = problems_of(project, nodes, [("first", "gate"), ("gate", "work", edge)], survey_vars=SURVEY)
        return [(problem["severity"], 'required variable "image"' in problem["message"]) for problem in found]

    assert warnings(script) == []
    assert warnings(script, {"input_mode": "explicit", "input_mappings": [{"var": "image", "key": "a"}]}) == []
    assert warnings(echo(), config={"inputs": {"image": "a"}}) == []
    assert warnings(echo(), task_params={"environment": '{"image": "a"}'}) == []
    assert warnings(echo(), survey_inputs=[{"var": "image", "workflow_var": "env"}]) == []
    for unfilled in (warnings(echo()), warnings(script, "on_failure"), warnings(script, {"input_mode": "explicit"})):
        assert unfilled == [("warning", True)]
    assert_failed(finished(project.run({"work": needy}), "failed")["work"], "error", "image")


def test_an_error_names_the_node_or_the_edge_and_shows_no_pattern(project):
    nodes = {"a": echo(), "gate": APPROVAL}
    for workflow, message in [
        (graph({**nodes, "gate": {**APPROVAL, "approval_timeout": "soon"}}), 'Node "gate": "approval_timeout" is inv'),
        (graph(nodes, [("a", "gate", "never")]), 'The edge from "a" to "gate": "condition" is invalid'),
        (graph({"a b": echo()}), 'Node "a b": "key" is invalid: it must be letters from a to z, digits, "_" and "-".'),
        ({**graph(nodes), "survey_vars": ["a"]}, 'survey_vars[0]" is invalid: it must be an object.'),
    ]:
        refused(project.request("POST", "/workflows", workflow), 400, message)
        refused(project.request("POST", "/workflows/simulate", {"workflow": workflow}), 400, message)
