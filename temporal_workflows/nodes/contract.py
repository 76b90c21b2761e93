"""What a node type is. Built-in types and plugins are written on this one contract."""

from collections.abc import Container, Iterable, Mapping
from dataclasses import dataclass
from datetime import timedelta
from typing import Any, ClassVar, Generic, Literal, Protocol, get_args

from pydantic import BaseModel
from typing_extensions import TypeVar

from temporal_workflows.errors import SignalboxError
from temporal_workflows.graph.model import Edge, Node, Problem, Workflow

Reason = Literal["failed", "error", "rejected", "timeout", "lost"]
MESSAGE_LENGTH = 10_000
MESSAGE_LENGTH_IN_HISTORY = 500


@dataclass(frozen=True)
class Failure:
    """Why a node failed. An opener that fails because of a branch keeps the path of the node inside."""

    path: str
    reason: Reason
    message: str

    def __str__(self) -> str:
        return self.message


@dataclass(frozen=True)
class Outcome:
    """How a node or one pass of a branch ended."""

    status: Literal["success", "failed", "stopped"]
    error: Failure | None = None
    path: str = ""

    @property
    def ok(self) -> bool:
        return self.status == "success"


class Failed(Exception):
    """Raise it to fail a node in an expected way. Later nodes read it under `errors.<key>`."""

    def __init__(self, cause: str | Failure | None, *, result: Any = None, reason: Reason = "failed") -> None:
        text = str(cause or "The node failed.")[:MESSAGE_LENGTH]
        # No database takes a NUL or half a surrogate pair.
        self.message = text.encode(errors="replace").decode().replace("\0", "?")
        super().__init__(self.message)
        self.result = result
        self.reason = cause.reason if isinstance(cause, Failure) else reason
        if self.reason not in get_args(Reason):
            raise ValueError(f"a reason is one of {', '.join(get_args(Reason))}")
        self.origin = cause.path if isinstance(cause, Failure) else None


@dataclass(frozen=True)
class Suspend:
    """Return it from an action to wait, holding no worker, until `resume` is called with an event."""

    state: Any = None
    """Any JSON value. `resume` gets it back."""
    timeout: timedelta | None = None
    """After this long without an event, the node fails with `timeout`."""
    resume_after: timedelta | None = None
    """After this long without an event, `resume` is called with `None`."""
    why: str = "It waits for a callback."


class Project(Protocol):
    """The resources that a workflow may refer to."""

    def find(self, kind: str, resource_id: int) -> Any | None: ...

    def id_of(self, kind: str, name: str) -> int | None: ...


@dataclass(frozen=True)
class Placement:
    """A place in a workflow where a node is, or could be put."""

    workflow: Workflow
    upstream: Node | None
    """The source of the node's first incoming edge."""
    branch: str | None
    """The label of the innermost branch around it."""


@dataclass(frozen=True)
class Site:
    """A node in its graph, as its type sees it on save."""

    node: Node
    workflow: Workflow
    incoming: Mapping[int, Edge]
    """By position in the workflow's `edges`."""
    branches: list[str]
    project: Project
    workflow_id: int | None
    """None for a workflow that has not been saved."""
    in_cleanup: bool
    edges_with_outputs: Container[int] = ()
    """The positions of the edges along which a task's outputs may travel."""

    def problem(self, message: str, *, edge_index: int | None = None) -> Problem:
        return Problem(message=message, node_id=self.node.id, edge_index=edge_index)


class NodeType:
    """The description of a type. Subclass `Action` or `Control`; a bare `NodeType` never runs."""

    kind: ClassVar[str]
    title: ClassVar[str] = ""
    group: ClassVar[str] = "extended"
    Config: ClassVar[type[Any]] = type("Config", (BaseModel,), {"__module__": __name__})
    Result: ClassVar[type[Any] | None] = None

    waits: ClassVar[bool] = False
    """It waits for a person, a timer or a callback, so it has no place in a synchronous workflow."""
    asks_a_person: ClassVar[bool] = False
    """Its failure is somebody's "no": it is never retried, and has no place in a clean-up branch."""
    has_effects: ClassVar[bool] = True
    """It may change something outside the run. If it ran after a failure, a rerun must be told where to start."""
    exchanges_outputs: ClassVar[bool] = False
    """It takes the outputs on its incoming edges and gives its own. Every other node hands them on."""
    takes_callbacks: ClassVar[bool] = False
    """Each execution has a callback URL. That is the default for an action."""

    @classmethod
    def result_model(cls, config: Mapping[str, Any]) -> type[Any] | None:
        """The shape of this node's result, for the variable picker."""
        return cls.Result

    @classmethod
    def is_available(cls, placement: Placement) -> bool:
        """Veto a placement, in the palette and on save."""
        return True

    @classmethod
    def check(cls, config: Mapping[str, Any], site: Site) -> Iterable[Problem]:
        """Find what the `Config` model cannot. `config` is as it was written, placeholders included."""
        return ()


class Context(Protocol):
    """What an action can know about its execution."""

    @property
    def idempotency_key(self) -> str:
        """The same each time this attempt runs, and different for every other."""

    @property
    def callback_url(self) -> str:
        """Takes one POST, whose JSON becomes the `event` of `resume`. It works before `run` has returned."""

    @property
    def upstream(self) -> Mapping[str, Any]:
        """The results of the nodes whose edges started this one, by key."""

    async def secret(self, name: str) -> str:
        """The password, string or private key of the project's key with this name.

        It is masked in whatever the action returns or raises.
        """


ContextT = TypeVar("ContextT", default=Context)


class Action(NodeType, Generic[ContextT]):
    """A node that runs in an activity, where it may do any I/O."""

    idempotent: ClassVar[bool] = False
    """Whether `run` and `resume` may be repeated after a crash. If not, the node fails as `lost`."""
    takes_callbacks = True
    reads_upstream: ClassVar[bool] = True
    """Turn it off to spare each execution the loading of `ctx.upstream`."""
    is_ended_by_store: ClassVar[bool] = False
    """For a task, whose own row ends the node. It is never resumed, and its timeout leaves out the queue."""
    cleans_up: ClassVar[bool] = False
    """A control node can still call it while being stopped, and the call then runs to its end."""

    def __init_subclass__(cls) -> None:
        super().__init_subclass__()
        if "resume" in vars(cls) and "waits" not in vars(cls):
            cls.waits = True

    @classmethod
    def is_repeatable(cls, config: Mapping[str, Any]) -> bool:
        """For a type that is `idempotent` with some configs only."""
        return cls.idempotent

    async def run(self, ctx: ContextT, config: Any) -> Any:
        """Return any JSON value or a `Suspend`, or raise `Failed`."""
        raise NotImplementedError(f'The node type "{self.kind}" has no `run` method.')

    async def resume(self, ctx: ContextT, config: Any, state: Any, event: Any) -> Any:
        """Carry on after a `Suspend`. It ends in the same ways as `run`."""
        raise NotImplementedError(f'The node type "{self.kind}" has no `resume` method.')


class Flow(Protocol):
    """All that a control node can do. Every call is durable."""

    @property
    def branches(self) -> list[str]:
        """The labels that have at least one node, in the order of their edges."""

    async def branch(self, label: str, /, **local: Any) -> Outcome:
        """Run one pass of a branch. Nodes inside read `local` under `scopes.<key>`.

        Cancelling the call stops the pass. Passes still going when the node ends are stopped too.
        """

    async def evaluate(self, expression: str, *, within: Outcome | None = None) -> Any:
        """The value of a CEL expression at this node, or at the end of one of its passes."""

    async def call(self, action: type[Action[Any]], /, **config: Any) -> Any:
        """Run an action and return its result. Its failure is raised as `Failed`."""

    async def sleep(self, duration: timedelta | float) -> None:
        """A durable timer."""

    @property
    def callback_url(self) -> str:
        """For a type that sets `takes_callbacks`."""

    async def wait(self, timeout: timedelta | None = None) -> Any:
        """Wait for the one POST to `callback_url`, and return its JSON. Running out of time raises `Failed`."""

    async def child(self, workflow_id: int, inputs: Mapping[str, Any] | None = None) -> Any:
        """Run another workflow and return its output. The id must be in a field marked `refers_to("workflow")`."""

    async def end(self, status: Literal["success", "failed"] = "success", output: Any = None) -> None:
        """End the run: nothing more starts, what is running is stopped, and clean-up branches run."""


class Record(Protocol):
    """What the store knows of one attempt of a control node."""

    @property
    def branches(self) -> list[str]:
        """As in `Flow`."""

    def passes(self, label: str) -> list[str]:
        """How each pass of a branch ended: `success`, `failed`, or `stopped` if it did not run to its end."""

    def result_of_call(self, **config: Any) -> Any:
        """What the call with this config gave, or None. For `flow.evaluate`, the config is its `expression`."""


class Control(NodeType):
    """A node that runs in the workflow and steers branches. It is replayed, so it must be deterministic."""

    branches: ClassVar[tuple[str, ...] | None] = ()
    """The labels that its edges may have. None allows any."""
    cleanup_branches: ClassVar[tuple[str, ...]] = ()
    """Branches that still run, and run to their end, when the node is stopped."""
    undoing_branches: ClassVar[tuple[str, ...]] = ()
    """Branches that may take back what the others did. After one, or a clean-up, a rerun repeats the whole node."""
    private_branches: ClassVar[tuple[str, ...]] = ()
    """Branches whose results later nodes cannot read, such as a body that runs for each item."""
    branches_in_order: ClassVar[bool] = False
    """Each branch runs after those listed before it, and may read their results."""
    takes_one_branch: ClassVar[bool] = False
    """Once one branch has begun, no other will, so a run shows them as skipped at once."""
    keeps_others_waiting: ClassVar[bool] = False
    """Other runs wait while its branches run, so validation warns of an approval in them that has no timeout."""
    ends_the_run: ClassVar[bool] = False
    """It calls `flow.end`, which a rerun must let it do again."""
    branch_locals: ClassVar[Mapping[str, type[BaseModel]]] = {}
    """By label, what is passed to a branch. Paths are checked on save against a model that forbids extra fields."""

    async def run(self, flow: Flow, config: Any) -> Any:
        """Return any JSON value, or raise `Failed`."""
        raise NotImplementedError(f'The node type "{self.kind}" has no `run` method.')

    # The launch check holds what Temporal says of the node against these. By default it believes anything.

    calls: ClassVar[tuple[type[Action[Any]], ...] | None] = None
    """All that it passes to `flow.call`. With a value here, it may only evaluate and run branches besides."""

    @classmethod
    def locals_of(cls, config: Any, index: int) -> dict[str, Any] | None:
        """The locals of the pass with this `index`, where the config decides them."""
        return None

    @classmethod
    def passes_due(cls, config: Any, record: Record, label: str) -> int | None:
        """How many passes of the branch `run` may begin, given what has happened so far."""
        return None

    @classmethod
    def has_succeeded(cls, config: Any, record: Record, result: Any) -> bool:
        """Whether `run` returns this result, given what has happened."""
        return True


class BuiltInControl(Control):
    """A control node that only evaluates and steers, and whose every decision the launch check can work out."""

    calls: ClassVar[tuple[type[Action[Any]], ...] | None] = ()
    has_effects = False


NodeTypes = Mapping[str, type[NodeType]]


def as_control(node_type: type[NodeType] | None) -> type[Control] | None:
    return node_type if node_type and issubclass(node_type, Control) else None


def runs(node_type: type[NodeType] | None) -> bool:
    """A type that is not installed is taken to run, so that its node keeps its place in the graph."""
    return node_type is None or issubclass(node_type, Action | Control)


def as_failed(error: BaseException) -> Failed:
    """Any exception fails its node and nothing more."""
    if isinstance(error, Failed):
        return error
    if isinstance(error, SignalboxError):
        return Failed(str(error), reason="error")
    return Failed(f"{type(error).__name__}: {error}".removesuffix(": "), reason="error")
