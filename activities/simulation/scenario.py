"""What a simulation is told, and which of it applies to a step."""

import re
from collections.abc import Iterator
from difflib import get_close_matches
from typing import Annotated, Any, Literal

from pydantic import Field

from activities.nodes.lock import Lock
from activities.simulation.unknown import UNKNOWN
from temporal_workflows import limits
from temporal_workflows.engine.messages import Step
from temporal_workflows.errors import Invalid
from temporal_workflows.graph.stored import Graph
from temporal_workflows.nodes.condition import DEFAULT_CASE, Condition, Switch
from temporal_workflows.nodes.contract import Reason
from temporal_workflows.nodes.loop import Loop
from temporal_workflows.values.placeholders import RUN_FIELDS
from temporal_workflows.values.survey import apply_survey, coerce_given
from temporal_workflows.wire import Closed

Topic = Literal["failures", "outputs", "verdicts", "durations"]
TOPICS: tuple[Topic, ...] = ("failures", "outputs", "verdicts", "durations")
_PLACE = re.compile(r"(?P<passes>(?:[\w-]+/[\w-]+\[\d+\]/)*)(?P<key>[\w-]+)(?P<call>#\d+)?(?:@[1-9]\d*)?")
_PASS = re.compile(r"([\w-]+)/([\w-]+)\[\d+\]/")


class Scenario(Closed):
    """Each map is by place: a node's key, or a path such as `each/body[2]/deploy`. `@2` after it is one attempt."""

    inputs: dict[str, Any] = Field(default={}, description="The run's inputs.")
    run: dict[Literal["id", "version", "url", "user"], Any] = Field(default={}, description="What `run` holds.")
    failures: dict[str, Reason] = Field(default={}, description="Any other action succeeds.")
    outputs: dict[str, Any] = Field(default={}, description="The whole result of an action.")
    verdicts: dict[str, Any] = Field(
        default={}, description="A condition's boolean, a switch's case, a loop's items, or whether a lock is free."
    )
    durations: dict[str, Annotated[float, Field(ge=0, le=limits.SECONDS)]] = Field(
        default={}, description="In seconds. Any other action but a delay takes a moment."
    )


class Told:
    """A scenario that has been checked against its graph."""

    def __init__(self, scenario: Scenario, graph: Graph) -> None:
        self._scenario, self._graph = scenario, graph
        self._used: set[tuple[Topic, str]] = set()
        self.run = dict.fromkeys(RUN_FIELDS, UNKNOWN) | {str(name): value for name, value in scenario.run.items()}
        self.inputs, self.unknown_inputs = _inputs(scenario.inputs, graph)
        for topic, place, value in self._entries():
            node = node_at(graph, place)
            if "#" not in place and (fault := _fault(graph, node, topic, value)):
                raise Invalid(f'"{place}" {fault}.')

    def about(self, topic: Topic, step: Step) -> list[Any]:
        """The entry of the narrowest place that fits, if there is one. It may be null."""
        told = getattr(self._scenario, topic)
        for place in names_of(step.path, step.attempt):
            if place in told:
                self._used.add((topic, place))
                return [told[place]]
        return []

    def unused(self) -> list[str]:
        return sorted({place for topic, place, _ in self._entries() if (topic, place) not in self._used})

    def _entries(self) -> Iterator[tuple[Topic, str, Any]]:
        for topic in TOPICS:
            yield from ((topic, place, value) for place, value in getattr(self._scenario, topic).items())


def names_of(path: str, attempt: int) -> list[str]:
    """The places that an execution is at, the narrowest first."""
    return [place for name in (path, path.rpartition("/")[2]) for place in (f"{name}@{attempt}", name)]


def node_at(graph: Graph, place: str) -> int:
    if not (parts := _PLACE.fullmatch(place)):
        raise Invalid(f'"{place}" is not a key, or a path such as each/body[2]/deploy. Add @2 for the second attempt.')
    if (node := graph.ids.get(key := parts["key"])) is None:
        raise Invalid(f'No node that runs has the key "{key}".{_suggestion(key, list(graph.ids))}')
    if parts["call"] and not graph.control(node):
        raise Invalid(f'"{place}" is not a place, since "{key}" makes no calls.')
    around = [(graph.nodes[opener].key, label) for opener, label in graph.visibility.scopes(node)]
    if parts["passes"] and _PASS.findall(parts["passes"]) != around:
        first = "".join(f"{opener}/{label}[0]/" for opener, label in around) + key
        raise Invalid(f'"{place}" is not a path of "{key}". Its first is {first}.')
    return node


def time_limit(graph: Graph, node: int) -> int | None:
    return min(filter(None, (graph.nodes[node].timeout_seconds, graph.nodes[node].approval_timeout)), default=None)


def _fault(graph: Graph, node: int, topic: Topic, value: Any) -> str | None:
    kind, control = graph.nodes[node].kind, graph.control(node)
    node_type = graph.types[kind]
    # A request, a subflow or a plugin's action can have a timeout of its own.
    needs_a_limit = control or node_type.exchanges_outputs or node_type.asks_a_person or graph.nodes[node].delay_seconds
    if topic == "failures" and value == "timeout" and needs_a_limit and not time_limit(graph, node):
        return "has no timeout, so it cannot time out"
    if topic in ("outputs", "durations") and control:
        return f"is a {kind} node, whose result and duration come from what runs inside it"
    if topic == "outputs" and node_type.exchanges_outputs and not isinstance(value, dict):
        return "is a task, whose outputs are an object"
    return _verdict_fault(graph, node, value) if topic == "verdicts" else None


def _verdict_fault(graph: Graph, node: int, value: Any) -> str | None:
    control = graph.control(node)
    if control is None:
        return "takes no verdict. Give its result as an output"
    if control in (Condition, Lock) and not isinstance(value, bool):
        return "takes the verdict true or false"
    if control is Loop and not (isinstance(value, list) or (type(value) is int and 0 <= value <= limits.EXECUTIONS)):
        return f"takes a list of items as its verdict, or a number of passes up to {limits.EXECUTIONS:,}"
    if control is Switch and value not in (names := case_names(graph, node)):
        return f"takes one of these as its verdict: {', '.join(names)}"
    return None


def case_names(graph: Graph, switch: int) -> list[str]:
    return [*(case["name"] for case in graph.configs[switch]["cases"]), DEFAULT_CASE]


def _inputs(given: dict[str, Any], graph: Graph) -> tuple[dict[str, Any], dict[str, str]]:
    """A required input that is not given is unknown. It matters only once something is decided by it."""
    survey = graph.workflow.survey_vars
    names = sorted(variable.name for variable in survey)
    for name in sorted(given.keys() - set(names)):
        raise Invalid(f'The workflow has no input "{name}".{_suggestion(name, names)}')
    present = coerce_given(survey, given)
    missing = {each.name for each in survey if each.required and each.name not in present and each.default is None}
    return apply_survey([each for each in survey if each.name not in missing], present), dict.fromkeys(missing, UNKNOWN)


def _suggestion(name: str, names: list[str]) -> str:
    return "".join(f' Did you mean "{close}"?' for close in get_close_matches(name, names, n=1))
