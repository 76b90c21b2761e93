"""What became of a run's nodes, as a tree that follows its branches and its subflows."""

import re
from collections.abc import Iterator
from dataclasses import dataclass, field
from typing import NamedTuple

from temporal_workflows.graph.model import Condition
from temporal_workflows.graph.paths import key_of, pass_prefix
from temporal_workflows.graph.scheduler import fires
from temporal_workflows.graph.stored import Graph

INTO_SUBFLOW = ">"
"""In a path, what follows it is a place in the subflow's run."""


@dataclass
class Past:
    """The last attempt at one node in one pass."""

    status: str
    execution_id: int | None = None
    reason: str | None = None
    was_kept: bool = False
    was_finished: bool = False
    """An opener that had finished in an earlier run, and was opened again only to ask."""
    asked_in_a_call: bool = False
    """A plugin's own subflow had an approval, which only running the node again can ask."""
    verdicts: dict[str, int] = field(default_factory=dict)
    """The executions of the expressions that it evaluated, by the ending of their paths."""
    passes: dict[tuple[str, int], dict[int, "Past"]] = field(default_factory=dict)
    """By label and number. Those of its earlier attempts are below 0."""
    subflow: "History | None" = None
    change: str | None = None
    """For a rerun with the latest workflow: why its work would now differ. A node that never ran is `skipped`."""
    may_keep: bool = False
    """The user may keep it despite that change."""
    is_kept_anyway: bool = False


Pass = dict[int, Past]
"""By node."""


class History(NamedTuple):
    graph: Graph
    main: Pass


def outwards(path: str) -> list[str]:
    """The path, and those of the openers and subflows around it."""
    return [path, *(path[: step.start()] for step in re.finditer(f"[/{INTO_SUBFLOW}]", path))]


def place_of(path: str) -> str:
    """The node's key, after those of the subflow nodes that lead to it. It is the same in every pass."""
    return INTO_SUBFLOW.join(map(key_of, path.split(INTO_SUBFLOW)))


def work_after_failures(history: History, condition: Condition) -> list[str]:
    """The paths of the nodes with effects that ran anywhere behind an edge of this kind out of a failed node."""
    return list(_work_behind(history.graph, history.main, "", condition, all_of_them=False))


def _work_behind(graph: Graph, past: Pass, prefix: str, condition: Condition, *, all_of_them: bool) -> Iterator[str]:
    behind: set[int] = set()
    for node in sorted(past, key=graph.shape.bit.__getitem__):
        links = (graph.shape.links[edge] for edge in graph.shape.incoming[node])
        fired = [link for link in links if link.source in past and fires(link.condition, past[link.source].status)]
        failures = [
            link.source for link in fired if link.condition == condition and past[link.source].status == "failed"
        ]
        # An `always` edge is simply how a run goes on from a failure that is allowed.
        after_failure = any(condition != "always" or not graph.nodes[source].allow_failure for source in failures)
        if all_of_them or after_failure or any(link.source in behind for link in fired):
            behind.add(node)
        # Whoever made the run that kept it has already answered for it.
        if past[node].was_kept or past[node].status == "skipped":
            continue
        path = prefix + graph.nodes[node].key
        if node in behind and graph.has_effects(node):
            yield path
        for (label, index), inner in past[node].passes.items():
            yield from _work_behind(
                graph, inner, pass_prefix(path, label, index), condition, all_of_them=node in behind
            )
        if subflow := past[node].subflow:
            yield from _work_behind(*subflow, path + INTO_SUBFLOW, condition, all_of_them=node in behind)


def has_asked(graph: Graph, past: Pass) -> bool:
    return any(
        graph.asks_a_person(node)
        or each.asked_in_a_call
        or (each.subflow and has_asked(*each.subflow))
        or any(has_asked(graph, inner) for inner in each.passes.values())
        for node, each in past.items()
    )
