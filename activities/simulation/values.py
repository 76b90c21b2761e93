"""Works out configs and expressions from what is known, and asks where that is not enough."""

from collections.abc import Callable, Iterable, Mapping
from typing import Any

from activities.nodes.lock import Lock
from activities.simulation.ledger import Ledger
from activities.simulation.scenario import Told, case_names
from activities.simulation.unknown import UNKNOWN, holds_unknown, is_unknown, paths_of, with_unknowns_filled
from temporal_workflows.engine.messages import Step
from temporal_workflows.errors import Invalid
from temporal_workflows.graph.paths import caller_of
from temporal_workflows.graph.stored import Graph
from temporal_workflows.graph.variables import View
from temporal_workflows.nodes.condition import Condition, Switch
from temporal_workflows.nodes.config import parsed_config
from temporal_workflows.nodes.end import End
from temporal_workflows.nodes.loop import Loop
from temporal_workflows.values import expressions
from temporal_workflows.values.placeholders import CALLBACK_URL, Use, render

Evaluate = Callable[[str, Mapping[str, Any]], Any]
_OPTIONS = {"verdicts": "--verdict", "outputs": "--output", "run": "--run", "inputs": "the input"}
_SOURCES = {"scopes": "verdicts", "inputs": "inputs", "run": "run"}
# These fields choose no branch.
_MAY_STAY_UNKNOWN = {(End, "output"), (Lock, "name")}


class Unanswered(Invalid):
    """The simulation could go on only by guessing."""

    def __init__(self, question: str, topic: str, place: str, example: str) -> None:
        option = f'{_OPTIONS[topic]} {place}={example} (in REST, "{topic}")'
        super().__init__(f"{question} Give {option}.", needs={"question": question, "field": topic, "place": place})


class Values:
    def __init__(self, graph: Graph, told: Told, ledger: Ledger, evaluate: Evaluate) -> None:
        self._graph, self._told, self._ledger, self._evaluate = graph, told, ledger, evaluate
        self._judged: dict[int, str] = {}
        """By execution, the expression that the node's verdict was taken for."""

    def config(self, step: Step) -> dict[str, Any]:
        """A placeholder that would fail the node in a real run fails it here."""
        graph, node = self._graph, step.node_id
        config, texts, control = graph.configs[node], graph.templated[node], graph.control(node)
        if control is Loop and (verdict := self._told.about("verdicts", step)):
            # A number of passes says nothing of their items.
            config = {**config, "items": verdict[0] if isinstance(verdict[0], list) else [UNKNOWN] * verdict[0]}
            texts = [text for text in texts if text.location[0] != "items"]
        known = self._variables(View(self._ledger, graph, step), (use for text in texts for use in text.uses))
        config = render(config, [with_unknowns_filled(text, known) for text in texts], known)
        for name, value in config.items() if control else ():
            is_counted = control is Loop and name == "items" and isinstance(value, list)
            if holds_unknown(value) and not is_counted and (control, name) not in _MAY_STAY_UNKNOWN:
                raise self._unknown_field(step, name, known)
        if control or not holds_unknown(config):
            parsed_config(graph.types[graph.nodes[node].kind], config, texts)
        return config

    def value(self, step: Step, expression: str, label: str | None = None, prefix: str | None = None) -> Any:
        """Unknown if it reads anything that is."""
        known = self._variables(View(self._ledger, self._graph, step, label, prefix), expressions.uses(expression))
        reads_the_clock = expressions.with_calls_renamed(expression, {"now": ""}) != expression
        if reads_the_clock or any(is_unknown(known, path, or_holds_one=True) for path in expressions.paths(expression)):
            return UNKNOWN
        return self._evaluate(expression, known)

    def verdict(self, step: Step, expression: str, label: str | None = None, prefix: str | None = None) -> Any:
        """For a control node's `flow.evaluate`. What was told beats what can be worked out."""
        control, caller = self._graph.control(step.node_id), self._ledger.at(caller_of(step.path))
        if told := self._told.about("verdicts", step):
            return told[0]
        if control is Loop:
            return self.value(step, expression, label, prefix)
        is_the_nodes = control is Switch or self._judged.setdefault(caller.id, expression) == expression
        if is_the_nodes and (told := self._told.about("verdicts", caller.step)):
            if control is not Switch:
                return told[0]
            cases = self._graph.configs[step.node_id]["cases"]
            return any(case["name"] == told[0] and case["expression"] == expression for case in cases)
        if (value := self.value(step, expression, label, prefix)) != UNKNOWN:
            return value
        example = "true|false" if control is Condition else "VALUE"
        raise Unanswered(
            f'Only a real run can work out `{expression}` at "{caller.path}".',
            "verdicts",
            (caller.path if is_the_nodes else step.path).rpartition("/")[2],
            "|".join(case_names(self._graph, step.node_id)) if control is Switch else example,
        )

    def _variables(self, view: View, uses: Iterable[Use]) -> dict[str, Any]:
        known = view.variables(uses, self._told.run, self._told.inputs)
        known["inputs"] |= self._told.unknown_inputs
        return {**known, CALLBACK_URL: UNKNOWN}

    def _unknown_field(self, step: Step, name: str, known: Mapping[str, Any]) -> Unanswered:
        graph = self._graph
        texts = [text for text in graph.templated[step.node_id] if text.location[0] == name]
        read = (path for text in texts for path in paths_of(text).values())
        path = next((path for path in read if is_unknown(known, path, or_holds_one=True)), ["nodes"])
        question = f'Only a real run knows "{name}" at "{step.path}", which reads {".".join(path)}.'
        if graph.control(step.node_id) is Loop and name == "items":
            return Unanswered(question, "verdicts", graph.nodes[step.node_id].key, "NUMBER|LIST")
        return Unanswered(question, _SOURCES.get(path[0], "outputs"), next(iter(path[1:]), "NAME"), "VALUE")
