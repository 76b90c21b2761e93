"""Decides which nodes start and which are skipped. Pure, and linear in edges."""

from collections import Counter
from collections.abc import Container, Mapping
from typing import Literal, NamedTuple

from temporal_workflows.graph.model import Condition
from temporal_workflows.graph.shape import Branch, Shape

Ending = Literal["success", "failed", "stopped", "skipped"]


def fires(condition: Condition | None, ending: str) -> bool:
    if ending == "success":
        return condition != "on_failure"
    return ending == "failed" and condition != "on_success"


class Start(NamedTuple):
    node: int
    edge: int | None
    """The edge whose firing starts the node. The root has none."""


class Schedule:
    """One pass through the main flow or through one branch."""

    def __init__(self, shape: Shape, any_joins: Container[int], branch: Branch | None = None) -> None:
        self._shape = shape
        self._any_joins = any_joins
        self._branch = branch
        self._fired: Counter[int] = Counter()
        self._dead: Counter[int] = Counter()
        self._decided: set[int] = set()
        self.skipped: dict[int, int] = {}
        """Each skipped node, with the edge that decided it."""

    def begin(self) -> list[Start]:
        if self._branch is None:
            return [Start(root, None) for root in self._shape.roots]
        return self._settle([(edge, True) for edge in self._shape.opening.get(self._branch, ())])

    def finish(self, node: int, ending: Ending) -> list[Start]:
        return self._settle(self._verdicts(node, ending))

    def _verdicts(self, node: int, ending: Ending) -> list[tuple[int, bool]]:
        links = ((edge, self._shape.links[edge]) for edge in self._shape.outgoing[node])
        return [(edge, fires(link.condition, ending)) for edge, link in links if not link.branch]

    def _settle(self, verdicts: list[tuple[int, bool]]) -> list[Start]:
        starts = []
        # Skips append to the list as it is walked, so a deep graph needs no recursion.
        for edge, fired in verdicts:
            node = self._shape.links[edge].destination
            if node in self._decided:
                continue
            incoming = len(self._shape.incoming[node])
            needed = 1 if node in self._any_joins else incoming
            (self._fired if fired else self._dead)[node] += 1
            if self._fired[node] == needed:
                self._decided.add(node)
                starts.append(Start(node, edge))
            elif incoming - self._dead[node] < needed:
                self._decided.add(node)
                self.skipped[node] = edge
                verdicts.extend(self._verdicts(node, "skipped"))
        return starts


def outcome_of_pass(
    shape: Shape,
    any_joins: Container[int],
    branch: Branch | None,
    statuses: Mapping[int, str],
    tolerated: Container[int],
) -> str:
    """How a pass ended, by its nodes' statuses. It is `stopped` if a node that was due has not run to its end."""
    if any(status == "failed" and node not in tolerated for node, status in statuses.items()):
        return "failed"
    schedule = Schedule(shape, any_joins, branch)
    due = schedule.begin()
    for start in due:
        if (status := statuses.get(start.node)) not in ("success", "failed"):
            return "stopped"
        due += schedule.finish(start.node, "success" if status == "success" else "failed")
    return "success"
