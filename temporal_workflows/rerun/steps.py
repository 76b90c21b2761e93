"""What the rule says of each node, and the state that it passes from node to node."""

from collections.abc import Iterable
from dataclasses import dataclass, field
from typing import Literal, NamedTuple

from temporal_workflows.graph.shape import Branch
from temporal_workflows.graph.stored import Graph
from temporal_workflows.rerun.past import INTO_SUBFLOW, Pass, Past

Action = Literal["run", "ask", "maybe", "keep"]
Use = Literal["keep", "resume", "revisit"]
"""How the past is used. An opener is resumed if it has more to do, and revisited if it only has to ask."""


class Step(NamedTuple):
    path: str
    node_id: int
    key: str
    action: Action
    why: str
    use: Use | None = None
    past: Past | None = None

    @property
    def may_keep(self) -> bool:
        """Whether it is up to the user: it succeeded and has changed since, and nothing else makes it run."""
        return bool(self.past and self.past.may_keep and (self.action == "keep" or self.why == self.past.change))

    @property
    def is_in_subflow(self) -> bool:
        return INTO_SUBFLOW in self.path


@dataclass(frozen=True)
class Place:
    """One pass through the main flow or a branch."""

    graph: Graph
    past: Pass
    prefixes: tuple[str, ...] = ("",)
    """Of each pass from its own run's main flow down to this one."""
    branch: Branch | None = None
    is_settled: bool = False
    """Its opener's outcome stands, and with it the failures and stops inside."""
    unless: str | None = None
    """Why it may never begin."""


@dataclass
class Effect:
    """What a node, or a whole pass, will do."""

    steps: list[Step] = field(default_factory=list)
    endings: tuple[str, ...] = ()
    """Every way in which it can end."""
    expected: str = "skipped"
    """How it ends if all goes well."""
    repeats: str | None = None
    """The key of something that runs here or upstream. Nothing that follows can be kept."""
    acts: bool = False
    """It runs or asks, so the approvals before it are asked again."""
    ends_the_run: bool = False
    gates: list[str] = field(default_factory=list)
    """The paths of the approvals in it that are kept so far."""

    @classmethod
    def of_all(cls, parts: Iterable["Effect"]) -> "Effect":
        whole = cls()
        for part in parts:
            whole.steps += part.steps
            whole.gates += part.gates
            whole.repeats = whole.repeats or part.repeats
            whole.acts |= part.acts
            whole.ends_the_run |= part.ends_the_run
        return whole
