"""What lies behind a gate: an approval, or a node that asks for one in a subflow."""

from collections.abc import Iterable

from temporal_workflows.graph.shape import Link
from temporal_workflows.graph.stored import Graph


def after(graph: Graph, gate: int) -> set[int]:
    """Every node that can start once the gate has been decided, whichever way."""
    starts = [graph.shape.links[edge].destination for edge in graph.shape.outgoing[gate]]
    for opener, _ in graph.shape.enclosing(gate):
        control = graph.control(opener)
        # Any other opener may go on to another branch, or to another pass of this one.
        is_done = control and control.takes_one_branch and not graph.nodes[opener].retry
        starts += _next(graph, opener) if is_done else [opener]
    return _reached(graph, starts, set())


def guarded(graph: Graph, gates: Iterable[int]) -> dict[int, int]:
    """Each node that a gate's success leads to, with the first such gate."""
    result: dict[int, int] = {}
    seen: set[int] = set()
    for gate in gates:
        around = (gate, *(branch.opener for branch in graph.shape.enclosing(gate)))
        starts = [node for source in around for node in _next(graph, source, "on_success")]
        result |= dict.fromkeys(_reached(graph, starts, seen), gate)
    return result


def steers(graph: Graph, node: int) -> bool:
    """Whether the node has a say in which way a run goes, and so in which gates it meets."""
    decides = graph.control(node) or graph.asks_a_person(node) or graph.called_workflows(node)
    return bool(decides) or any("x-expression" in leaf.marks for leaf in graph.leaves.get(node, []))


def avoidable(graph: Graph) -> set[int]:
    """The nodes that a run reaches or not by what its tasks report: those in a chosen branch, or behind a failure."""

    def is_choice(link: Link) -> bool:
        if not (link.branch and (control := graph.control(link.source))):
            return link.condition == "on_failure"
        is_foreign = control.calls is None
        return (
            is_foreign or control.takes_one_branch or link.branch in control.private_branches + control.undoing_branches
        )

    return _reached(graph, [link.destination for link in graph.shape.links if is_choice(link)], set())


def _next(graph: Graph, node: int, condition: str | None = None) -> list[int]:
    links = (graph.shape.links[edge] for edge in graph.shape.outgoing[node])
    return [link.destination for link in links if not link.branch and condition in (None, link.condition)]


def _reached(graph: Graph, starts: list[int], seen: set[int]) -> set[int]:
    """Those that are not in `seen` yet. It adds them there."""
    found = set()
    for node in starts:
        if node not in seen:
            seen.add(node)
            found.add(node)
            starts += (graph.shape.links[edge].destination for edge in graph.shape.outgoing[node])
    return found
