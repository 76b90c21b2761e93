import pytest

from tests.nodes.authoring import (
    BODY,
    assert_failed,
    assert_refused,
    calc,
    echo,
    finished,
    json_inputs,
    node,
    problems_of,
    side_by_side,
)
from tests.rest.helpers import APPROVAL
from tests.support.client import chain

CATCH, FINALLY = {"branch": "catch"}, {"branch": "finally"}
URL = "http://localhost/"


@pytest.fixture(scope="module")
def project(server):
    return server.admin.new_project()


@pytest.mark.parametrize(
    ("bad", "words"),
    [
        (calc("1 +"), ['"expression"', "not valid CEL"]),
        (calc(""), ['"expression"']),
        (calc("shout('a')"), ['"expression"', '"shout"']),
        (calc("input.name"), ['"expression"', '"input"']),
        (calc("nodes.my-key"), ['"expression"', 'nodes["my-key"]']),
        (calc("nodes.nobody"), ['"expression"', '"nobody"']),
        (calc("errors['no-body']"), ['"expression"', '"no-body"']),
        (calc("nodes.bad"), ['"expression"', "not upstream"]),
        (calc("run.name"), ['"expression"', "run.name"]),
        (calc("{{inputs.formula}}"), ['"expression"']),
        (calc(1), ['"expression"']),
        (node("calculation"), ['"expression" is required']),
        (node("condition", expression="true", fail_on_fasle=True), ['"fail_on_fasle"']),
        (node("switch", cases=[{"name": "a", "expression": "("}]), ['"cases[0].expression"']),
        (node("switch", cases=[{"name": "a", "expression": "true", "x": 1}]), ['"cases[0].x"']),
        (node("switch", cases=[{"name": "default", "expression": "true"}]), ['"default"']),
        (node("loop", items=1, collect="1 +"), ['"collect"']),
        (node("loop", items=-1), ['"items"']),
        (node("loop", items="{{inputs.hosts}}", concurrency=0), ['"concurrency"']),
        (node("loop", items=1), ['"body"']),
        (node("parallel", mode="most"), ['"mode"']),
        (node("parallel"), ["branch"]),
        (node("end", status="stopped"), ['"status"']),
        (node("end", output={"a": ["{{nodes.nobody.x}}"]}), ['"output.a[0]"', '"nobody"']),
        (node("end", output="{{jobsMapByNodeKey.nobody}}"), ['"output"', '"nobody"']),
        (node("end", output="{{node.first}}"), ['"output"', "node.first"]),
        (node("end", output="{{nodes.first"), ['"output"', "placeholder"]),
        (node("end", output="{{scopes.first.item}}"), ['"output"', "not inside"]),
        (node("end", output="{{callback_url}}"), ['"output"', "callback"]),
        (node("request", url="ftp://localhost/"), ['"url"']),
        (node("request", url="http://me:pw@localhost/"), ['"url"', "auth_key_id"]),
        (node("request", url=URL, method="FETCH"), ['"method"']),
        (node("request", url=URL, body="{{callback_url}}"), ["wait_for_callback"]),
        (node("request", url=URL, auth_key_id=2**31 - 1), ["no key"]),
        ({**APPROVAL, "approval_message": "{{nodes.nobody}}"}, ['"approval_message"', '"nobody"']),
        (node("nonesuch"), ['"nonesuch"']),
    ],
)
def test_a_bad_config_is_refused_with_its_node_and_field(project, bad, words):
    assert_refused(project, {"first": echo(), "bad": bad}, chain("first", "bad"), at="bad", saying=['"bad"', *words])


def test_every_problem_is_listed_at_once(project):
    nodes = {"a": calc("1 +"), "b": echo("{{nodes.c}} {{nodes.d}}"), "c": node("end", status=1)}
    assert [problem["node_id"] for problem in problems_of(project, nodes, chain(*nodes))] == [1, 2, 2, 3]


def test_a_path_into_a_value_of_unknown_shape_is_taken(project):
    nodes = {
        "first": echo(),
        "each": node("loop", items="{{nodes.first.no.such.path}}", concurrency="{{inputs.free.form}}"),
        "inner": echo("{{scopes.each.item.anything}} and a Go template, {{ .Name }}"),
    }
    assert (
        problems_of(project, nodes, [("first", "each"), ("each", "inner", BODY)], survey_vars=json_inputs("free")) == []
    )


@pytest.mark.parametrize("reader", [lambda path: echo(f"{{{{{path}}}}}"), calc], ids=["placeholder", "expression"])
def test_a_node_reads_only_what_is_upstream_and_outside_finished_loops(project, reader):
    nodes = {"root": echo(), "side": echo(), "each": node("loop", items=1), "guard": node("try")}
    nodes |= {key: echo() for key in ("looped", "tried", "caught", "last")}
    edges = [("root", "side"), *chain("root", "each", "guard", "last"), ("each", "looped", BODY)]
    edges += [("guard", "tried", BODY), ("guard", "caught", CATCH)]
    for key, path in [("last", "nodes.tried"), ("last", "nodes.each"), ("caught", "errors.tried")]:
        assert problems_of(project, {**nodes, key: reader(path)}, edges) == []
    for key, path in [
        ("last", "nodes.side"),
        ("last", "nodes.looped"),
        ("last", "scopes.each"),
        ("root", "errors.last"),
        ("looped", "nodes.each"),
        ("tried", "nodes.caught"),
    ]:
        assert_refused(project, {**nodes, key: reader(path)}, edges, at=key, saying=[path])


@pytest.mark.parametrize("edge", [("yes", "after"), ("before", "yes"), ("yes", "no"), ("check", "yes")], ids="-".join)
def test_an_ordinary_edge_may_not_cross_a_branchs_border(project, edge):
    nodes = {
        "before": echo(),
        "check": node("condition", expression="true"),
        "yes": echo(),
        "no": echo(),
        "after": echo(),
    }
    edges = [
        *chain("before", "check", "after"),
        ("check", "yes", {"branch": "then"}),
        ("check", "no", {"branch": "else"}),
    ]
    assert problems_of(project, nodes, edges) == []
    assert_refused(project, nodes, [*edges, edge], at=edge[1], saying=["border"])


def test_an_edge_opens_only_a_branch_that_its_node_has(project):
    switch = node("switch", cases=[{"name": "a", "expression": "true"}])
    for opener in (echo(), node("condition", expression="true"), switch):
        (problem,) = problems_of(project, {"opener": opener, "inner": echo()}, [("opener", "inner", BODY)])
        assert '"body"' in problem["message"]


def test_branches_nest_sixteen_deep_and_no_deeper(project):
    def nested(depth):
        nodes = {f"n{level}": node("try") for level in range(depth)} | {"leaf": echo("deep")}
        return nodes, [(*pair, BODY) for pair in chain(*nodes)]

    assert finished(project.run(*nested(16)))["leaf"]["result"] == "deep"
    assert_refused(project, *nested(17), at="leaf", saying=["16"])


def test_finally_holds_nothing_that_waits_for_a_person(project):
    nodes = {"guard": node("try"), "work": echo(), "each": node("loop", items=1)}
    edges = [("guard", "work", BODY), ("each", "asks", BODY)]
    key = project.post("/keys", {"name": "none", "type": "none"})["id"]
    repository = project.post("/repositories", {"name": "infra", "git_url": "/srv/infra", "ssh_key_id": key})["id"]
    tofu = {"template_id": project.template(app="tofu", repository_id=repository)}
    for params in ({"plan": True}, {"auto_approve": True}):
        unasked = {**nodes, "asks": {**tofu, "task_params": {"params": params}}}
        assert problems_of(project, unasked, [*edges, ("guard", "each", FINALLY)]) == []
    subflows = [node("subflow", workflow_id=project.workflow({"gate": inner})) for inner in (APPROVAL, tofu)]
    for asks in (APPROVAL, tofu, *subflows):
        assert problems_of(project, {**nodes, "asks": asks}, [*edges, ("guard", "each", CATCH)]) == []
        in_finally = [*edges, ("guard", "each", FINALLY)]
        assert_refused(project, {**nodes, "asks": asks}, in_finally, at="asks", saying=["person"])


@pytest.fixture(scope="module")
def script(project):
    survey = [{"name": "count", "type": "int"}, {"name": "token", "type": "secret"}]
    return project.task_node('echo "got $*"', survey_vars=survey)


@pytest.fixture(scope="module")
def playbook(project):
    inventory = project.post("/inventory", {"name": "hosts", "type": "static", "inventory": "localhost"})["id"]
    return project.task_node("- hosts: all\n  gather_facts: false", app="ansible", inventory_id=inventory)


@pytest.mark.parametrize(
    ("config", "words"),
    [
        ({"inputs": {"typo": 1}}, ['"typo"']),
        ({"inputs": {"count": "many"}}, ['"count"']),
        ({"inputs": {"token": "written"}}, ['"token"', "variable group"]),
        ({"inputs": {"token": "{{inputs.x}}"}}, ['"token"', "variable group"]),
        ({"limit": ["web1"]}, ['"limit"', "bash"]),
    ],
)
def test_a_tasks_config_must_fit_its_template(project, script, config, words):
    assert_refused(project, {"work": {**script, "config": config}}, at="work", saying=words)


def test_a_tasks_inputs_are_delivered_and_one_that_does_not_fit_fails_it(project, script):
    given = {"fits": {"count": "{{inputs.n}}"}, "misfit": {"count": "{{inputs.odd}}"}, "secret": "{{inputs.odd}}"}
    given["blank"] = {"count": "{{inputs.blank}}"}
    nodes = {key: {**script, "config": {"inputs": inputs}} for key, inputs in given.items()}
    ran = side_by_side(project, nodes, n=3, odd={"token": "x"}, blank="")
    assert "got count=3" in project.request("GET", f"/tasks/{ran['fits']['task']['id']}/raw_output").text
    assert [ran[key]["status"] for key in given] == ["success", "failed", "failed", "failed"]
    assert '"count"' in ran["misfit"]["error"] and "variable group" in ran["secret"]["error"]


NOT_NAMES = [[], "", [""], "web*", "a,b", "a:b", ["web1", "!db"], "~web", "@hosts.txt", "web[0]", "-v"]


def test_a_limit_takes_names_and_no_patterns(project, playbook):
    for limit in ("web-1.example.org", ["web", "10.0.0.1", "2001:db8::1"], "{{inputs.hosts}}", ["{{inputs.host}}"]):
        work = {**playbook, "config": {"limit": limit}}
        assert problems_of(project, {"work": work}, survey_vars=json_inputs("hosts", "host")) == []
    for limit in NOT_NAMES:
        assert_refused(project, {"work": {**playbook, "config": {"limit": limit}}}, at="work", saying=['"limit"'])


def test_an_empty_or_pattern_limit_from_a_placeholder_fails_the_node_and_starts_no_task(project, playbook):
    limits = [*NOT_NAMES, None]
    nodes = {
        f"n{index}": {**playbook, "config": {"limit": f"{{{{inputs.all.{index}}}}}"}} for index in range(len(limits))
    }
    run = project.run(
        {"root": echo(), **nodes}, [("root", key) for key in nodes], {"all": limits}, survey_vars=json_inputs("all")
    )
    ran = finished(run, "failed")
    for index, key in enumerate(nodes):
        assert_failed(ran[key], "error", '"limit"', f"inputs.all.{index}")
    assert project.get(f"/templates/{playbook['template_id']}/tasks") == []
