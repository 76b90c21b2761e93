"""What passes between the workflow and its activities. All of it is kept in Temporal's history."""

from dataclasses import dataclass, field
from typing import Any, Literal, NamedTuple

from temporal_workflows.graph.model import Retry
from temporal_workflows.graph.shape import Link
from temporal_workflows.nodes.contract import Failure

WORKFLOW = "SignalboxRun"
WAKE_SIGNAL = "wake"
EVERY_PATH = "*"
RESTART_MEMO = "restart"

LOAD_RUN = "load_run"
ADVANCE_NODE = "advance_node"
CLOSE_CONTROL = "close_control"
CUT_OFF = "cut_off"
STOP_RUN = "stop_run"
FINISH_RUN = "finish_run"
REACH_STORE = "reach_store"

CUT_SHORT = "The clean-up was cut short"


class PlannedNode(NamedTuple):
    id: int
    key: str
    control: str | None
    """The kind, if the node runs in the workflow."""
    waits: bool
    any_join: bool
    allow_failure: bool
    timeout_seconds: int | None
    retry: Retry | None


@dataclass(frozen=True)
class Topology:
    """Tuples keep the largest graph within one payload."""

    nodes: list[PlannedNode]
    links: list[Link]


@dataclass(frozen=True)
class Call:
    """An action that a control node runs: `<module>:<class>`, or one of the names below."""

    action: str
    config: dict[str, Any]


EVALUATE, KEEP, SLEEP, WAIT, CHILD = "evaluate", "keep", "sleep", "wait", "child"


def action_name(action: type[Any]) -> str:
    return f"{action.__module__}:{action.__qualname__}"


@dataclass(frozen=True)
class Step:
    """One attempt at one node in one pass. With the run, `path` and `attempt` are its key in SQL."""

    run_id: int
    node_id: int
    path: str
    attempt: int = 1
    started_by: int | None = None
    """The edge that fired last. It is fixed here, so that a retry at an `any` join sees no later parent."""
    cleanup: bool = False
    scopes: dict[str, dict[str, Any] | str] = field(default_factory=dict)
    """By opener, its locals, or for large ones the path of the execution that keeps them."""
    call: Call | None = None
    new_in_graph: str | None = None
    """Set if the workflow takes the step to be new. It is the key of the edges that the workflow follows."""


@dataclass(frozen=True)
class Progress:
    status: Literal["running", "waiting", "success", "failed", "stopped"]
    error: Failure | None = None
    wait_seconds: float | None = None
    """How long a waiting node may go without a wake-up."""
    run_over: bool = False
    """The store refuses this run any more work."""
    value: Any = None
    """A control node's rendered config, the result of a call, or the fields of a `Wait`."""
    callback_url: str | None = None
    is_kept: bool = False
    """A rerun keeps this failure as it was, so it is not retried."""


@dataclass(frozen=True)
class Closing:
    step: Step
    error: Failure | None
    result: Any = None


@dataclass(frozen=True)
class RunEnding:
    run_id: int
    error: Failure | None
    output: Any = None
    executions: int | None = None
    """If the run ends early: how many node executions the workflow knows of."""
