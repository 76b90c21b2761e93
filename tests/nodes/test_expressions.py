from datetime import datetime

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
from tests.support.client import chain
from tests.support.waiting import eventually


def parts_of_time(zone):
    parts = "FullYear Month DayOfYear DayOfMonth Date DayOfWeek Hours Minutes Seconds Milliseconds"
    calls = ", ".join(f"t.get{part}({zone})" for part in parts.split())
    return f"[timestamp('2030-01-01T01:30:05.25+02:00')].map(t, [{calls}])[0]"


INPUTS = {"data": {"name": "имя", "size": 7, "hosts": [{"id": 2}, {"id": 1}], "ratio": 0.5, "none": None}}
VALUES = {
    "7 / 2": 3,
    "inputs.data.ratio * 3.0": 1.5,
    "9007199254740993 + 0": 9007199254740993,
    "inputs.data.none == null": True,
    "!!true": True,
    "!!!true": False,
    "--1": 1,
    "has(inputs.data.other) ? 1 : 2": 2,
    "{'b': [1, null], 'a': true}": {"a": True, "b": [1, None]},
    "inputs.data.hosts.map(h, h.id).filter(id, id > 1)": [2],
    "' A,b '.trim().lowerAscii().split(',')": ["a", "b"],
    "['a', 'b'].join('-').replace('-', '+').upperAscii()": "A+B",
    "[inputs.data.name.substring(1), inputs.data.name.indexOf('я')]": ["мя", 2],
    "[[3, 1], [3, 2]].flatten().distinct().sort().slice(0, 2)": [1, 2],
    "lists.range(3).reverse()": [2, 1, 0],
    "chunk([1, 2, 3, 4, 5], 2)": [[1, 2], [3, 4], [5]],
    "chunk([], 2)": [],
    "inputs.data.hosts.sortBy(h, (h.id)).map(h, h.id)": [1, 2],
    "['bb', ').sortBy(x,', 'aa', 'c'].sortBy(s, size([s, ''].sortBy(t, t)[1]))": ["c", "bb", "aa", ").sortBy(x,"],
    "'%s: %d%% %.1f %e %X %b %x'.format(['%s', 7, 0.25, 1, 255, true, 'a'])": "%s: 7% 0.2 1.000000e+00 FF 1 61",
    "'%s'.format([[100.0, null, {'b': false, 'a': duration('1.5s')}]])": "[100, null, {a: 1.5s, b: false}]",
    "[size('имя'), inputs.data.name.size(), size ('🙂'), size(b'ab'), size([1]), {'a': 1}.size()]": [3, 3, 1, 2, 1, 1],
    "['size(x)', inputs.data.size]": ["size(x)", 7],
    "timestamp('2030-01-01T00:00:00Z') + duration('90m')": "2030-01-01T01:30:00Z",
    parts_of_time("'Europe/Stockholm'"): [2030, 0, 0, 0, 1, 2, 0, 30, 5, 250],
    parts_of_time("'-05:45'"): [2029, 11, 364, 30, 31, 1, 17, 45, 5, 250],
    parts_of_time(""): [2029, 11, 364, 30, 31, 1, 23, 30, 5, 250],
    "timestamp('2030-07-01T12:00:00Z').getHours('Europe/Stockholm')": 14,
    "now().getDayOfWeek('Europe/Stockholm') in [0, 1, 2, 3, 4, 5, 6]": True,
    "[duration('100h').getHours(), duration('-90m').getHours(), duration('1.5s').getMilliseconds()]": [100, -1, 1500],
    "[[[1, 2]].map(lists, lists.size()), [{'a': 1}].map(inputs, inputs.a), math . abs(-1), 1 in (['(,', 1])]": [
        [2],
        [1],
        1,
        True,
    ],
    "'{{inputs.data}} nodes.nobody'": "{{inputs.data}} nodes.nobody",
}
FAULTS = {
    "inputs.data.hosts[0].port": "inputs.data.hosts[0].port",
    "inputs.data.absent.name": "inputs.data.absent",
    "now().getHours(inputs.data.name)": "not a time zone",
    'inputs["data"]["no-such"]': 'inputs["data"]["no-such"]',
    "inputs.data.hosts[5]": "5",
    "1 / 0": "zero",
    "inputs.data.name + 1": "string",
    "size(1)": "'size'",
    "chunk([1], 0)": "at least 1",
    "'%s %s'.format([1])": "no value",
    "'%d'.format(['1'])": "%d",
    "9223372036854775807 + 1": "overflow",
    "1.0 / 0.0": "JSON",
    "lists.range(100000)": "256 KB",
}


@pytest.fixture(scope="module")
def evaluated(server):
    """One run holds every expression of the two tables."""
    keys = {expression: f"n{number}" for number, expression in enumerate([*VALUES, *FAULTS])}
    ran = side_by_side(server.admin.new_project(), {key: calc(text) for text, key in keys.items()}, **INPUTS)
    return {expression: ran[key] for expression, key in keys.items()}


@pytest.mark.parametrize("expression", VALUES)
def test_an_expression_gives_its_value(evaluated, expression):
    entry, expected = evaluated[expression], VALUES[expression]
    assert (entry.get("error"), entry.get("result")) == (None, expected)
    assert type(entry["result"]) is type(expected)


@pytest.mark.parametrize("expression", FAULTS)
def test_a_fault_at_run_time_fails_the_node_and_names_its_cause(evaluated, expression):
    assert_failed(evaluated[expression], "error", expression)
    assert FAULTS[expression] in evaluated[expression]["error"].replace(expression, "", 1)


def test_an_expression_sees_every_root_and_hyphenated_keys(server, project):
    nodes = {
        "my-key": echo({"n": 1}),
        "bad": {**node("boom"), "allow_failure": True},
        "each": node("loop", items=["x"], collect="nodes.read"),
        "read": calc('[nodes["my-key"].n, errors.bad.reason, scopes.each.item, scopes.each.index, inputs.given, run]'),
    }
    edges = [("my-key", "bad"), ("bad", "each", "always"), ("each", "read", BODY)]
    run = project.run(nodes, edges, {"given": [True]}, survey_vars=json_inputs("given"), start_version="v1")
    ((*values, this_run),) = finished(run)["each"]["result"]["results"]
    assert values == [1, "error", "x", 0, [True]]
    assert this_run == {"id": run.id, "version": "v1", "user": "admin", "url": server.url + run.prefix}


def test_a_whole_root_holds_only_what_is_upstream(project):
    nodes = {"a": echo(1), "b": echo(2), "beside": echo(3), "all": calc("nodes"), "by_name": calc("nodes['a' + '']")}
    ran = finished(project.run(nodes, [("a", "beside"), *chain("a", "b", "all", "by_name")]))
    assert (ran["all"]["result"], ran["by_name"]["result"]) == ({"a": 1, "b": 2}, 1)


def test_the_result_of_a_node_that_failed_is_a_missing_path(project):
    run = project.run({"bad": node("boom"), "read": calc("nodes.bad.x")}, [("bad", "read", "always")])
    assert_failed(finished(run, "failed")["read"], "error", "nodes.bad", "missing")


def test_now_is_the_time_of_the_evaluation(project):
    run = project.run({"clock": calc("now()")})
    times = [(ended := run.ends())["start"], run.nodes()["clock"]["result"], ended["end"]]
    start, now, end = map(datetime.fromisoformat, times)
    assert start <= now <= end


def test_the_limit_on_length_is_4096_characters(project):
    assert problems_of(project, {"sum": calc(f"'{'я' * 4094}'")}) == []
    assert_refused(project, {"sum": calc(f"'{'я' * 4095}'")}, at="sum", saying=['"expression"', "4,096"])


def test_macros_nest_three_deep_and_chain_freely(project):
    for fine in ("[1].map(a, [1].filter(b, [1].all(c, true)))", "[1]" + ".map(x, x)" * 9, "'" + ".map(x, " * 9 + "'"):
        assert problems_of(project, {"sum": calc(fine)}) == []
    deep = "[1].map(a, [')'].filter(b, [1] . all (c, ([1].exists(d, true)))))"
    assert_refused(project, {"sum": calc(deep)}, at="sum", saying=['"expression"', "3 deep"])


def test_the_deepest_expressions_that_fit_are_judged_on_save(project):
    too_deep = ["(" * 2047 + "1" + ")" * 2047, "[" * 2048 + "]" * 2048, "(" * 4096, "true?1:" * 585 + "1", '"' * 4095]
    for expression in [*too_deep, "{1:" * 1023 + "1" + "}" * 1023]:
        assert_refused(project, {"sum": calc(expression)}, at="sum", saying=["not valid CEL"])
    chains = ["1" + "+1" * 2047, "!" * 4092 + "true", "inputs" + ".a" * 2045, "inputs" + "[0]" * 1363]
    for expression in [*chains, "run" + ".size()" * 584, "[1]" + ".map(x,x)" * 454]:
        assert problems_of(project, {"sum": calc(expression)}, survey_vars=json_inputs("a")) == []


def test_a_costly_expression_is_cut_off_while_other_runs_go_on(project):
    spin = "lists.range(3000).all(a, inputs.many.all(b, inputs.many.all(c, a + b + c >= 0)))"
    slow = project.run({"sum": calc(spin)}, (), {"many": list(range(3000))}, survey_vars=json_inputs("many"))
    eventually(lambda: slow.statuses()["sum"] == "running")
    assert finished(project.run({"sum": calc("1 + 1")}))["sum"]["result"] == 2
    assert slow.statuses()["sum"] == "running"
    assert_failed(finished(slow, "failed")["sum"], "error", "limit of 5 s")


def test_an_expression_that_needs_too_much_memory_fails_only_its_node(project):
    nodes = {"greedy": calc("size(lists.range(2000000000))"), "next": calc("1 + 1")}
    ran = finished(project.run(nodes, [("greedy", "next", "always")]), "failed")
    assert_failed(ran["greedy"], "error", "1,024 MB of memory")
    assert ran["next"]["result"] == 2
