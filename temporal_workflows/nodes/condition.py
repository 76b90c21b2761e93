from collections.abc import Iterable, Mapping
from typing import Annotated, Any

from pydantic import BaseModel, Field

from temporal_workflows.graph.model import Key, Problem
from temporal_workflows.marks import EXPRESSION, VERBATIM
from temporal_workflows.nodes.contract import BuiltInControl, Failed, Flow, Record, Site
from temporal_workflows.values.json_values import type_name

DEFAULT_CASE = "default"


class Condition(BuiltInControl):
    """Takes the `then` or the `else` branch. With no branch, it fails unless its expression is true."""

    kind, title, group = "condition", "Condition", "control"
    branches = ("then", "else")
    takes_one_branch = True
    Result = bool

    class Config(BaseModel):
        expression: Annotated[str, EXPRESSION]
        fail_on_false: bool | None = Field(default=None, description="By default, only if it has no branch.")

        def fails_on_false(self, branches: list[str]) -> bool:
            return not branches if self.fail_on_false is None else self.fail_on_false

    async def run(self, flow: Flow, config: Config) -> bool:
        verdict = await _holds(flow, config.expression)
        if not verdict and config.fails_on_false(flow.branches):
            raise Failed(f"The condition is false: {config.expression}", result=False)
        await _take(flow, "then" if verdict else "else", verdict)
        return verdict

    @classmethod
    def passes_due(cls, config: Config, record: Record, label: str) -> int:
        verdict = record.result_of_call(expression=config.expression)
        is_else = verdict is False and not config.fails_on_false(record.branches)
        return int(verdict is True if label == "then" else is_else)

    @classmethod
    def has_succeeded(cls, config: Config, record: Record, result: Any) -> bool:
        return isinstance(result, bool) and _took(cls, config, record, "then" if result else "else")


class Case(BaseModel):
    name: Annotated[Key, VERBATIM]
    expression: Annotated[str, EXPRESSION]


class Switch(BuiltInControl):
    """Takes the branch of the first case that is true, or else `default`. Its result is that name."""

    kind, title, group = "switch", "Switch", "control"
    branches = None
    takes_one_branch = True
    Result = str

    class Config(BaseModel):
        cases: list[Case] = Field(min_length=1, max_length=100)

    @classmethod
    def check(cls, config: Mapping[str, Any], site: Site) -> Iterable[Problem]:
        names = [*(case["name"] for case in config["cases"]), DEFAULT_CASE]
        if len(set(names)) < len(names):
            yield site.problem(f'Each case needs a name of its own, and "{DEFAULT_CASE}" is taken.')
        for label in site.branches:
            if label not in names:
                yield site.problem(f'It has no case "{label}". Its branches are: {", ".join(names)}.')

    async def run(self, flow: Flow, config: Config) -> str:
        chosen = DEFAULT_CASE
        for case in config.cases:
            if await _holds(flow, case.expression):
                chosen = case.name
                break
        await _take(flow, chosen, chosen)
        return chosen

    @classmethod
    def passes_due(cls, config: Config, record: Record, label: str) -> int:
        for case in config.cases:
            if (verdict := record.result_of_call(expression=case.expression)) is not False:
                return int(verdict is True and label == case.name)
        return int(label == DEFAULT_CASE)

    @classmethod
    def has_succeeded(cls, config: Config, record: Record, result: Any) -> bool:
        return isinstance(result, str) and _took(cls, config, record, result)


def _took(control: type[BuiltInControl], config: Any, record: Record, label: str) -> bool:
    return bool(control.passes_due(config, record, label)) and record.passes(label) == ["success"]


async def _holds(flow: Flow, expression: str) -> bool:
    verdict = await flow.evaluate(expression)
    if not isinstance(verdict, bool):
        raise Failed(f"The expression must give a boolean, and gave {type_name(verdict)}: {expression}", reason="error")
    return verdict


async def _take(flow: Flow, label: str, result: Any) -> None:
    if error := (await flow.branch(label)).error:
        raise Failed(error, result=result)
