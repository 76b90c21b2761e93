import pytest

from signalbox.node_types import load_node_types
from temporal_workflows.graph.hazards import hazards
from temporal_workflows.graph.model import Workflow
from temporal_workflows.graph.stored import Graph
from tests.support.client import graph

CONDITIONS = {">": "on_success", "!": "on_failure", "*": "always", "[": {"branch": "then"}}
KINDS = {"G": "approval", "H": "approval", "W": "delay", "I": "condition", "J": "condition", "S": "subflow"}


def warnings(sketch, any_joins=""):
    """`a>b a!c a*d` are edges on success, on failure and always, and `I[a` opens a branch. KINDS has the capitals."""
    edges = [(source, destination, CONDITIONS[sign]) for source, sign, destination in sketch.split()]
    nodes = {
        key: {"kind": KINDS.get(key, "task"), "convergence_mode": "any" if key in any_joins else "all"}
        for edge in edges
        for key in edge[:2]
    }
    nodes.get("S", {})["config"] = {"workflow_id": 1}
    stored = Graph(Workflow.model_validate(graph(nodes, edges)), load_node_types())
    problems = list(hazards(stored, project=None))
    assert all(problem.severity == "warning" for problem in problems)
    return {stored.nodes[problem.node_id].key: problem.message for problem in problems}


@pytest.mark.parametrize(
    "sketch", ["a>z a!z", "a>b a!c b>z c>z", "a>b a!z b!z", "a>b a!c b*d d*z c*z", "a>z a!z z>y y>x"]
)
def test_the_first_all_node_that_can_never_start_is_warned_of(sketch):
    found = warnings(sketch)
    assert list(found) == ["z"]
    assert "never start" in found["z"]
    assert warnings(sketch, any_joins="z") == {}


@pytest.mark.parametrize(
    ("sketch", "any_joins"),
    [
        ("G*z", ""),
        ("G*z z>y", ""),
        ("G*W W>z", ""),
        ("G>z G!z", "z"),
        ("a>G G>z a>z", "z"),
        ("G>a G!b a>z b>z", "z"),
        ("G*H H>z", ""),
        ("a>G G>b b>z a>c c>z", "z"),
        ("I[G I*z", ""),
        ("a>G a>c G>b b>z c!z", "z"),
        ("a*G G>b b!z a!z", "z"),
        ("I[a a>J J[G G>W G!b I>z I!z", "z"),
    ],
)
def test_the_first_task_that_can_run_past_a_rejection_is_warned_of(sketch, any_joins):
    found = warnings(sketch, any_joins)
    assert list(found) == ["z"]
    assert '"G" is rejected' in found["z"]


@pytest.mark.parametrize(
    ("sketch", "any_joins"),
    [
        ("a>b a>c b>z c!z", ""),
        ("a>z a*z", ""),
        ("G>a G!b", ""),
        ("G>a a*z", ""),
        ("G!a a*z", ""),
        ("a>G G>z a>z", ""),
        ("G>a G>b a>z b>z", "z"),
        ("G*W", ""),
        ("a>G G>b a!z b!z", "z"),
        ("a>c c>G G>b a!z c!z b*z", "z"),
        ("a!G G>b a>z b>z", "z"),
        ("a>I I[G I>b a!z b!z", "z"),
        ("I[G I>z I!y", ""),
        ("I[G G>a I*z", ""),
    ],
)
def test_a_sound_graph_gets_no_warning(sketch, any_joins):
    assert warnings(sketch, any_joins) == {}


def test_a_subflow_that_can_run_past_a_rejection_is_warned_of():
    assert list(warnings("G*S S>z")) == ["S"]
