"""What a placeholder gives, and which execution a key means."""

from typing import Any

import pytest
from pydantic import BaseModel

from temporal_workflows.errors import Invalid
from temporal_workflows.marks import leaves
from temporal_workflows.values.placeholders import render, templated
from tests.nodes.trees import (
    boom,
    calculation,
    ends,
    flattened,
    if_,
    loop,
    ok,
    parallel,
    results,
    start,
    step,
    task,
    try_,
)
from tests.rest.helpers import refused
from tests.support.client import graph

ROWS = [{"id": 1, "tags": [{"x": "a"}, {"x": "b"}], "m": [[1], [2]]}, {"id": 2, "tags": [{"x": "c"}], "m": [[3]]}]
INPUTS = {"n": 5, "o": {"a": 1}, "l": [1, 2], "rows": ROWS, "s": "a$&b", "t": r"a\1b", "a": "{{inputs.n}}"}
UNUSUAL = {"z": None, "e": [], "my-key": "hyphen", "имя": "name", "nulls": [ROWS[0], None], "lacks": [ROWS[0], {}]}


class Config(BaseModel):
    value: Any


def under_inputs(text):
    return text.replace("{{ ", "{{\0").replace("{{", "{{inputs.").replace("inputs.\0", " inputs.")


def rendered(text):
    config = {"value": under_inputs(text)}
    return render(config, templated(leaves(config, Config)), {"inputs": INPUTS | UNUSUAL})["value"]


@pytest.mark.parametrize(
    ("text", "output"),
    [
        ("{{n}}", 5),
        ("{{ n }}", 5),
        ("{{o}}", {"a": 1}),
        (" {{n}}", " 5"),
        ("{{n}}{{n}}", "55"),
        ("x{{o}}", 'x{"a":1}'),
        ("x{{l}}", "x[1,2]"),
        ("{{z}}", None),
        ("x{{z}}", "x"),
        ("{{rows.id}}", [1, 2]),
        ("{{e.id}}", []),
        ("{{rows.tags.x}}", ["a", "b", "c"]),
        ("{{rows.m}}", [[1], [2], [3]]),
        ("{{rows.0.id}}", 1),
        ("{{my-key}}", "hyphen"),
        ("{{имя}}", "name"),
        ("x{{s}}", "xa$&b"),
        ("x{{t}}", r"xa\1b"),
        ("{{a}}-{{n}}", "{{inputs.n}}-5"),
    ],
)
def test_a_placeholder_gives(text, output):
    assert rendered(text) == output


@pytest.mark.parametrize("text", ["{{no.p}}", "x{{no.p}}", "{{nulls.id}}", "{{lacks.id}}", "{{rows.2}}", "{{n.x}}"])
def test_a_missing_path_is_named(text):
    with pytest.raises(Invalid, match=f"inputs.{text.strip('x{').rstrip('}')}"):
        rendered(text)


def test_a_run_fills_in_placeholders_at_any_depth_and_shows_the_rendered_config(project):
    texts = [under_inputs(text) for text in ("{{n}}", "x{{o}}", "{{rows.tags.x}}", "{{a}}-{{n}}")]
    node = ends(start(project, ok("A", {"deep": texts}), inputs=INPUTS), "success")["A"]
    assert node["result"] == {"deep": [5, 'x{"a":1}', ["a", "b", "c"], "{{inputs.n}}-5"]}
    assert node["executions"][0]["config"] == {"value": node["result"]}


def test_a_missing_path_fails_its_node(project):
    run = start(project, ok("A", "x{{inputs.o.no.p}}"), inputs=INPUTS)
    assert "inputs.o.no.p" in ends(run, "failed", A="failed:error")["A"]["error"]


def test_both_names_of_the_nodes_root_give_the_same_value(project):
    run = start(project, ok("my-k", {"a": 1}), ok("A", ["{{nodes.my-k}}", "{{jobsMapByNodeKey.my-k}}"]))
    assert ends(run, "success")["A"]["result"] == [{"a": 1}] * 2


@pytest.mark.parametrize("key", ["unknown", "later", "inside"])
def test_a_key_that_is_unknown_downstream_or_in_a_finished_loop_is_refused(project, key):
    steps = loop(1)(body=[ok("inside")]), ok("A", f"{{{{nodes.{key}}}}}"), ok("later")
    (problem,) = refused(project.request("POST", "/workflows", graph(*flattened(*steps))), 400)["problems"]
    assert (problem["node_id"], key in problem["message"]) == (3, True)


def test_a_failed_node_is_read_through_errors_only(project):
    failing = task(project, "work", "echo last words; exit 3")
    run = start(project, failing, ok("A", "{{errors.work}}").when("on_failure"), ok("B", "{{nodes.work}}"))
    error = ends(run, "failed", A="success", B="failed:error")["A"]["result"]
    assert (set(error), error["reason"], error["result"]["exit_code"]) == ({"reason", "message", "result"}, "failed", 3)
    assert "last words" in error["result"]["log_tail"]


def test_the_run_root_describes_the_run(server, project):
    run = project.run(*flattened(ok("A", "{{run}}")), start_version="1.2.3")
    result = ends(run, "success")["A"]["result"]
    url = result.pop("url")
    assert result == {"id": run.id, "version": "1.2.3", "user": "admin"}
    assert url.startswith("http") and f":{server.port}/" in url and url.endswith(f"/{run.id}")


def test_results_from_inside_finished_branches_stay_readable(project):
    inner = parallel("all_settled")(a=[ok("A", 1)], b=[boom()])
    run = start(project, if_("true")(then=[inner]), ok("C", ["{{nodes.A}}", "{{errors.boom.reason}}", "{{nodes.if}}"]))
    assert ends(run, "success")["C"]["result"] == [1, "error", True]


@pytest.mark.parametrize("concurrency", [1, 4])
def test_a_key_means_this_pass_s_result_in_nested_loops(project, concurrency):
    body = [if_("true")(then=[ok("B", "{{scopes.inner.item}}")]), ok("C", "{{nodes.top}}{{nodes.A}}{{nodes.B}}")]
    inner = loop(["x", "y"], "inner", concurrency=concurrency, collect="nodes.C")(body=body)
    outer = loop(3, "outer", concurrency=concurrency, collect="nodes.inner.results")
    run = start(project, ok("top", "-"), outer(body=[ok("A", "{{scopes.outer.index}}"), inner]))
    assert ends(run, "success")["outer"]["result"]["results"] == [[f"-{index}x", f"-{index}y"] for index in range(3)]


def test_a_node_that_this_pass_skipped_has_no_result_from_an_earlier_one(project):
    each = loop(2, collect="[has(nodes.A), has(nodes.B)]")
    gate = if_("scopes.loop.index == 0", "gate").having(allow_failure=True)
    run = start(project, each(body=[if_("scopes.loop.index == 0")(then=[ok("A", 1)]), gate, ok("B", 1)]))
    assert ends(run, "success")["loop"]["result"]["results"] == [[True, True], [False, False]]


def test_an_opener_s_earlier_attempt_leaves_no_result(project, tmp_path):
    first_time = f"[ -e '{tmp_path}/seen' ] && v=false || v=true; touch '{tmp_path}/seen'"
    probe = task(project, "probe", f'{first_time}; echo "{{\\"first\\": $v}}" > "$SEMAPHORE_OUTPUTS_FILE"')
    body = [probe, if_("nodes.probe.first")(then=[ok("A", 1), boom()])]
    after = calculation("C", "[nodes.probe.first, has(nodes.A), has(errors.boom)]")
    run = start(project, try_().having(retry={"attempts": 2})(body=body), after)
    assert ends(run, "success")["C"]["result"] == [False, False, False]


def test_a_branch_s_earlier_pass_leaves_no_result(project):
    body = [if_("scopes.twice.attempt == 1")(then=[ok("A", 1)], else_=[ok("B", 2)])]
    body += [if_("scopes.twice.attempt == 1", "first")(then=[boom()])]
    run = start(
        project, step("twice", "twice")(body=body), calculation("C", "[has(nodes.A), has(errors.boom), nodes.B]")
    )
    assert ends(run, "success")["C"]["result"] == [False, False, 2]


def test_a_handler_that_only_an_earlier_pass_ran_leaves_no_result(project):
    body = [if_("scopes.twice.attempt == 2"), ok("A", 1).when("on_failure")]
    run = start(project, step("twice", "twice")(body=body), calculation("C", '[nodes["if"], has(nodes.A)]'))
    assert ends(run, "success")["C"]["result"] == [True, False]


def test_large_locals_reach_nested_branches_and_collect(project):
    items = [letter * 60_000 for letter in "ab"]
    each = loop("{{inputs.items}}", concurrency=2, collect="[size(scopes.loop.item), nodes.A == scopes.loop.item]")
    body = [if_("size(scopes.loop.item) > 0")(then=[ok("A", "{{scopes.loop.item}}")])]
    nodes = ends(start(project, each(body=body), inputs={"items": items}), "success")
    assert sorted(results(nodes["A"])) == items
    assert nodes["loop"]["result"]["results"] == [[60_000, True]] * 2


def test_an_approval_message_is_filled_in_as_text(project):
    run = start(project, ok("A", {"add": 2}), step("gate", "approval").having(approval_message="{{nodes.A}}"))
    assert run.reaches("gate", "waiting")["approval"]["message"] == '{"add":2}'
    run.stop()


def producer(project):
    return task(project, "make", """echo '{"size": 1, "name": "edge"}' > "$SEMAPHORE_OUTPUTS_FILE" """)


def consumer(project, key="use"):
    return task(project, key, 'echo "got $*"', survey_vars=[{"name": "size", "type": "int"}, {"name": "name"}])


def test_outputs_are_handed_on_into_branches_and_past_their_opener(project):
    inside = loop(1)(body=[if_("true")(then=[consumer(project)])])
    run = start(project, producer(project), ok(), inside, consumer(project, "after"))
    ends(run, "success")
    assert ["name=edge" in run.task(key).log() for key in ("use", "after")] == [True, True]


def test_a_task_s_inputs_beat_its_edges(project):
    run = start(
        project, producer(project), ok("A", 7), consumer(project).having(config={"inputs": {"size": "{{nodes.A}}"}})
    )
    ends(run, "success")
    log = run.task("use").log()
    assert ("size=7" in log, "name=edge" in log) == (True, True)


def test_a_task_s_input_that_does_not_fit_fails_it_without_falling_back_on_an_edge(project):
    use = consumer(project).having(config={"inputs": {"size": "{{nodes.A}}"}})
    run = start(project, producer(project), ok("A", "many"), use)
    assert "size" in ends(run, "failed", use="failed:error")["use"]["error"]
    assert "got " not in run.task("use").log()
