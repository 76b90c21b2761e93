"""The numbered cases of branches and variables that never wait. The rest are in `test_branch_cases_waiting.py`."""

import pytest

from tests.nodes.trees import boom, calculation, ends, flattened, if_, loop, ok, parallel, results, start, step, switch
from tests.rest.helpers import refused
from tests.support.client import graph

A, B, C, D = map(ok, "ABCD")


def test_01_a_workflow_with_no_nodes_is_refused(project):
    assert refused(project.request("POST", "/workflows", graph({})), 400)["problems"]


def test_02_a_calculation_of_the_inputs_reaches_the_next_node_as_an_object(project):
    inputs = {"a": 1, "b": {"c": [None, "d"]}}
    nodes = ends(start(project, calculation("calc", "inputs"), ok("A", "{{nodes.calc}}"), inputs=inputs), "success")
    assert nodes["calc"]["result"] == nodes["A"]["result"] == inputs


def test_03_an_exception_fails_the_node_with_its_message(project):
    assert "kaboom" in ends(start(project, boom()), "failed", boom="failed:error")["boom"]["error"]


def test_07_end_with_success_gives_the_output_and_skips_the_rest(project):
    run = start(project, step("end", "end", status="success", output=2), C)
    ends(run, "success", C="skipped")
    assert run.ends()["output"] == 2


def test_07_end_with_failed_fails_the_run_and_skips_the_rest(project):
    ends(start(project, step("end", "end", status="failed"), C), "failed", C="skipped")


def test_08_a_false_condition_with_no_branch_fails(project):
    ends(start(project, if_("0 == 1"), C), "failed", if_="failed:failed", C="skipped")


def test_09_a_true_condition_runs_then_before_the_next_node(project):
    nodes = ends(start(project, if_("true")(then=[A], else_=[B]), C), "success", A="success", B="skipped", C="success")
    assert nodes["if"]["result"] is True
    assert nodes["A"]["executions"][0]["end"] <= nodes["C"]["executions"][0]["start"]


def test_10_nested_false_conditions_run_nothing_inside(project):
    run = start(project, if_("false")(else_=[if_("false", "inner")(then=[A])]), C)
    nodes = ends(run, "success", A="skipped", C="success")
    assert nodes["if"]["result"] is nodes["inner"]["result"] is False


@pytest.mark.parametrize("expression", ["true && (false || false)", '"1" == 1', "false == 0", "0 == null"])
def test_13_14_conditions_group_and_do_not_coerce(project, expression):
    assert ends(start(project, if_(expression)(then=[A])), "success", A="skipped")["if"]["result"] is False


def test_15_a_missing_input_is_not_null(project):
    nodes = ends(start(project, if_("inputs.absent == null"), inputs={"absent": None}), "failed", if_="failed:error")
    assert "inputs.absent" in nodes["if"]["error"]


def test_16_a_switch_takes_the_first_true_case(project):
    run = start(project, switch(a="false", b="true")(a=[A], b=[B], default=[D]))
    assert ends(run, "success", A="skipped", B="success", D="skipped")["switch"]["result"] == "b"


def test_17_a_switch_falls_back_on_default(project):
    run = start(project, switch(a="false")(a=[A], default=[D]))
    assert ends(run, "success", A="skipped", D="success")["switch"]["result"] == "default"


def test_18_a_case_that_cannot_be_evaluated_fails_the_switch(project):
    ends(start(project, switch(a='"1" < 2')(a=[A])), "failed", switch="failed:error", A="skipped")


def test_20_the_node_after_a_parallel_runs_once(project):
    nodes = ends(start(project, parallel("all")(a=[A], b=[B]), C), "success", A="success", B="success", C="success")
    assert len(nodes["C"]["executions"]) == 1


def test_24_any_fails_when_every_branch_does(project):
    run = start(project, parallel("any")(a=[boom("A")], b=[boom("B")]))
    ends(run, "failed", A="failed:error", B="failed:error", parallel="failed:error")


def test_26_all_settled_succeeds_and_gives_each_status(project):
    nodes = ends(start(project, parallel("all_settled")(a=[boom()], b=[ok()])), "success", boom="failed:error")
    assert nodes["parallel"]["result"] == {"a": "failed", "b": "success"}


def test_28_parallels_nest(project):
    nodes = ends(start(project, parallel("all")(a=[parallel("all", "inner")(a=[A])], b=[B]), C), "success")
    assert [node["status"] for node in nodes.values()] == ["success"] * 5


def test_30_a_parallel_with_no_branch_is_refused(project):
    body = refused(project.request("POST", "/workflows", graph(*flattened(parallel("all")))), 400)
    assert [problem["node_id"] for problem in body["problems"]] == [1]


@pytest.mark.parametrize(("items", "passes"), [([], 0), (0, 0), (2, 2), ([1, 2], 2), ([None], 1)])
def test_31_32_a_loop_makes_one_pass_for_each_item(project, items, passes):
    nodes = ends(start(project, loop(items)(body=[A]), C), "success", A="success" if passes else "skipped", C="success")
    assert nodes["loop"]["result"]["passes"] == len(results(nodes["A"])) == passes


@pytest.mark.parametrize("items", ["null", "2.5", "{}"])
def test_33_a_loop_over_neither_a_list_nor_a_count_fails_naming_the_path(project, items):
    run = start(project, calculation("calc", items), loop("{{nodes.calc}}")(body=[A]))
    assert "nodes.calc" in ends(run, "failed", loop="failed:error", A="skipped")["loop"]["error"]


def test_34_a_loop_collects_in_order(project):
    each = loop([{"content": "x"}, {"content": "y"}], collect="nodes.A")
    nodes = ends(start(project, each(body=[ok("A", "{{scopes.loop.item.content}}")])), "success")
    assert results(nodes["A"]) == nodes["loop"]["result"]["results"] == ["x", "y"]


def test_35_a_failed_pass_fails_the_loop(project):
    nodes = ends(start(project, loop(2, on_error="fail")(body=[boom()]), C), "failed", loop="failed:error", C="skipped")
    assert len(nodes["boom"]["executions"]) == 1


@pytest.mark.parametrize(
    ("count", "on_error", "body", "passes"),
    [
        pytest.param(2, "break", boom(), 1, id="36"),
        pytest.param(2, "continue", boom(), 2, id="37"),
        pytest.param(3, "break", if_("true")(then=[boom()]), 1, id="39"),
        pytest.param(2, "continue", switch(a="true")(a=[boom()]), 2, id="40"),
        pytest.param(3, "break", switch(a="true")(a=[boom()]), 1, id="break under a switch"),
        pytest.param(3, "break", step("twice", "twice")(body=[boom()]), 1, id="break under a plugin"),
    ],
)
def test_a_failure_at_any_depth_reaches_its_loop_and_the_run_goes_on(project, count, on_error, body, passes):
    nodes = ends(start(project, loop(count, on_error=on_error)(body=[body]), C), "success", loop="success", C="success")
    result = nodes["loop"]["result"]
    assert (result["passes"], result["failed"], len(nodes[body.key]["executions"])) == (passes, passes, passes)


def test_41_a_loop_past_the_limit_fails_naming_it(project):
    assert "5,000 node executions" in start(project, loop(6000)(body=[A])).ends()["error"]["message"]
