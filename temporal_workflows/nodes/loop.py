import asyncio
from collections.abc import Iterable, Iterator, Mapping
from dataclasses import dataclass, field, replace
from typing import Annotated, Any, Literal

from pydantic import AfterValidator, BaseModel, Field

from temporal_workflows import limits
from temporal_workflows.graph.model import Problem
from temporal_workflows.marks import marks
from temporal_workflows.nodes.contract import (
    MESSAGE_LENGTH_IN_HISTORY,
    BuiltInControl,
    Failed,
    Failure,
    Flow,
    Record,
    Site,
)
from temporal_workflows.values.json_values import kilobytes, size

_FAILURES_NAMED = 4


def _list_or_count(items: Any) -> Any:
    if not isinstance(items, list) and not (type(items) is int and items >= 0):
        raise ValueError("it must be a list, or a whole number that is not negative")
    return items


class Pass(BaseModel, extra="forbid"):
    item: Any = Field(description="With a count, the same as the index.")
    index: int = Field(description="From 0.")


class Loop(BuiltInControl):
    """Runs its body once for each item of a list, or a number of times."""

    kind, title, group = "loop", "Loop", "control"
    branches = private_branches = ("body",)
    branch_locals = {"body": Pass}

    class Config(BaseModel):
        items: Annotated[
            Any, AfterValidator(_list_or_count), marks(never_text=True), Field(description="A list or a whole number.")
        ]
        concurrency: int = Field(default=1, ge=1, le=1000, description="How many passes run at once.")
        on_error: Literal["fail", "break", "continue"] = Field(
            default="fail", description="`fail` and `break` both end the loop, but after `break` it succeeds."
        )
        max_failures: int | None = Field(default=None, ge=0, description="One more fails a `continue` loop.")
        collect: Annotated[str | None, marks(expression=True, verbatim=True, within="body")] = Field(
            default=None, description="Worked out at the end of each pass, for `results`."
        )

        @property
        def count(self) -> int:
            return self.items if isinstance(self.items, int) else len(self.items)

        def are_too_many(self, failures: int) -> bool:
            most = 0 if self.on_error == "fail" else self.max_failures
            return most is not None and failures > most

    class Result(BaseModel, extra="forbid"):
        passes: int
        failed: int
        results: list[Any] = Field(description="What `collect` gave, in the order of the items. Null where one failed.")

    @classmethod
    def check(cls, config: Mapping[str, Any], site: Site) -> Iterable[Problem]:
        if not site.branches:
            yield site.problem('It needs a "body" branch.')
        if config.get("max_failures") is not None and config.get("on_error", "fail") in ("fail", "break"):
            yield site.problem('"max_failures" needs "on_error": "continue".')

    async def run(self, flow: Flow, config: Config) -> Result:
        count = config.count
        # Only a loop that may leave early can hope to stay within the limit.
        if count >= limits.EXECUTIONS and config.on_error != "break":
            limit = f"{limits.EXECUTIONS:,} node executions"
            raise Failed(f"{count:,} passes would take the run past its limit of {limit}.", reason="error")
        passes = _Passes(flow, config, iter(range(count)))
        await asyncio.gather(*(passes.work() for _ in range(min(config.concurrency, count))))
        results = [passes.collected[index] for index in sorted(passes.collected)]
        result = self.Result(passes=passes.begun, failed=len(passes.failures), results=results)
        if passes.error:
            raise Failed(_with_the_others(passes.error, passes.failures), result=result)
        return result

    @classmethod
    def locals_of(cls, config: Config, index: int) -> dict[str, Any]:
        return {"item": index if isinstance(config.items, int) else config.items[index], "index": index}

    @classmethod
    def passes_due(cls, config: Config, record: Record, label: str) -> int:
        return config.count

    @classmethod
    def has_succeeded(cls, config: Config, record: Record, result: Any) -> bool:
        passes = record.passes("body")
        if "stopped" in passes or config.are_too_many(failures := passes.count("failed")):
            return False
        return len(passes) == config.count or bool(failures and config.on_error == "break")


def _with_the_others(decisive: Failure, failures: list[Failure]) -> Failure:
    """The loop fails with the path and the reason of the pass that ended it. Its message also names the others."""
    if len(failures) == 1:
        return decisive
    named = failures[:_FAILURES_NAMED]
    share = MESSAGE_LENGTH_IN_HISTORY // len(named) - 20
    causes = [f"{failure.path}: {failure.message}" for failure in named]
    lines = [cause if len(cause) <= share else f"{cause[:share]}…" for cause in causes]
    more = [f"And {len(failures) - len(named):,} more."] if failures[len(named) :] else []
    return replace(decisive, message="\n".join([f"{len(failures):,} passes failed.", *lines, *more]))


@dataclass
class _Passes:
    """Once the loop is over no pass begins. Those under way finish, like any node beside a failure."""

    flow: Flow
    config: Loop.Config
    remaining: Iterator[int]
    begun: int = 0
    failures: list[Failure] = field(default_factory=list)
    is_over: bool = False
    error: Failure | None = None
    collected: dict[int, Any] = field(default_factory=dict)
    collected_bytes: int = 0

    async def work(self) -> None:
        while not self.is_over and (index := next(self.remaining, None)) is not None:
            self.begun += 1
            outcome = await self.flow.branch("body", **Loop.locals_of(self.config, index))
            if outcome.error:
                self._count_failure(outcome.error)
            self.is_over |= outcome.status == "stopped"
            if expression := self.config.collect:
                self._collect(index, await self.flow.evaluate(expression, within=outcome) if outcome.ok else None)

    def _count_failure(self, error: Failure) -> None:
        self.failures.append(error)
        if self.config.are_too_many(len(self.failures)):
            self.error = self.error or error
        self.is_over |= self.config.on_error == "break" or self.error is not None

    def _collect(self, index: int, value: Any) -> None:
        self.collected[index] = value
        self.collected_bytes += size(value) + 1
        if self.collected_bytes > limits.RESULT_BYTES:
            raise Failed(f"The loop collected more than the limit of {kilobytes(limits.RESULT_BYTES)}.", reason="error")
