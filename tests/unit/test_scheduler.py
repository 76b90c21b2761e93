"""Holds the scheduler to a naive model, which works everything out again from the endings so far."""

from dataclasses import dataclass

from hypothesis import given, settings
from hypothesis import strategies as st

from signalbox.node_types import load_node_types
from temporal_workflows import limits
from temporal_workflows.graph.model import Edge, Node, Workflow
from temporal_workflows.graph.scheduler import Schedule
from temporal_workflows.graph.standing import standings
from temporal_workflows.graph.stored import Graph

FIRED_BY = {"success": ("on_success", "always"), "failed": ("on_failure", "always"), "stopped": (), "skipped": ()}
TYPES = load_node_types()

quick = settings(max_examples=250, derandomize=True, database=None, deadline=None)


@dataclass
class Attempt:
    node_id: int
    status: str = "running"
    path: str = ""
    attempt: int = 1
    reason: str | None = None
    why: str | None = None


def build(ids, edges, any_joins=()):
    nodes = [Node(id=n, key=f"n{n}", convergence_mode="any" if n in any_joins else "all") for n in sorted(ids)]
    links = [Edge(source_node_id=a, destination_node_id=b, condition=condition) for a, b, condition in edges]
    return Graph(Workflow(name="graph", nodes=nodes, edges=links), TYPES)


@st.composite
def graphs(draw):
    """One root and no cycle. Neither ids nor edges are in the graph's order, and a pair may be joined twice."""
    ids = draw(st.permutations(range(1, draw(st.integers(1, 9)) + 1)))
    conditions = st.sampled_from(["on_success", "always", "on_failure"])
    edges = [
        (parent, node, draw(conditions))
        for position, node in enumerate(ids[1:], 1)
        for parent in draw(st.lists(st.sampled_from(ids[:position]), min_size=1, max_size=3))
    ]
    return build(ids, draw(st.permutations(edges)), draw(st.sets(st.sampled_from(ids))))


def model(graph, endings):
    def status(node):
        if node in endings:
            return endings[node]
        edges = [edge for edge in graph.workflow.edges if edge.destination_node_id == node]
        parents = [(status(edge.source_node_id), edge.condition) for edge in edges]
        fired = [condition in FIRED_BY.get(parent, ()) for parent, condition in parents]
        possible = [parent not in FIRED_BY or condition in FIRED_BY[parent] for parent, condition in parents]
        enough = any if edges and graph.nodes[node].convergence_mode == "any" else all
        return "running" if enough(fired) else "pending" if enough(possible) else "skipped"

    return {node: status(node) for node in graph.nodes}


def play(graph, data):
    """Ends the running nodes in a drawn order. Yields the schedule, the attempts and the model after each."""
    schedule = Schedule(graph.shape, graph.any_joins)
    attempts, endings = [Attempt(start.node) for start in schedule.begin()], {}
    yield schedule, attempts, model(graph, endings)
    while running := [attempt for attempt in attempts if attempt.status == "running"]:
        ended = running[data.draw(st.integers(0, len(running) - 1))]
        ended.status = endings[ended.node_id] = data.draw(
            st.sampled_from(["success"] * 3 + ["failed"] * 2 + ["stopped"])
        )
        for start in schedule.finish(ended.node_id, ended.status):
            edge = graph.workflow.edges[start.edge]
            assert (edge.source_node_id, edge.destination_node_id) == (ended.node_id, start.node)
            assert edge.condition in FIRED_BY[ended.status]
            attempts.append(Attempt(start.node))
        yield schedule, attempts, model(graph, endings)


@quick
@given(graphs(), st.data())
def test_nodes_start_once_and_are_skipped_just_when_the_model_says(graph, data):
    for schedule, attempts, expected in play(graph, data):
        started = [node for node, status in expected.items() if status not in ("pending", "skipped")]
        assert sorted(attempt.node_id for attempt in attempts) == started
        assert set(schedule.skipped) == {node for node, status in expected.items() if status == "skipped"}
    assert "pending" not in expected.values()


@quick
@given(graphs(), st.data())
def test_the_executions_alone_give_the_same_statuses(graph, data):
    for _, attempts, expected in play(graph, data):
        found = standings(graph, attempts, "running", ended=False)
        assert {node: standing.status for node, standing in found.items()} == expected
        assert all(standing.why for standing in found.values() if standing.status == "skipped")


def test_a_skip_reaches_the_end_of_the_longest_chain():
    ids = range(1, limits.NODES + 1)
    graph = build(ids, [(node, node + 1, "on_success") for node in ids[:-1]])
    found = standings(graph, [Attempt(1, "failed")], "running", ended=False)
    assert [found[node].status for node in ids] == ["failed"] + ["skipped"] * (limits.NODES - 1)
