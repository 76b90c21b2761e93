"""Sorts a template's and a task's arguments into the stages."""

from collections.abc import Mapping
from dataclasses import dataclass

from activities.runner.apps.terraform.wrapper import options
from activities.runner.apps.terraform.wrapper.options import option_name
from activities.runner.apps.terraform.wrapper.settings import MIGRATE, Refused
from activities.runner.job import Job

_STAGES = ("init", "plan", "apply", "default")
# A saved plan holds what these say, so `apply` has no use for them.
_PLANNING = (*options.WITH_VALUE, "destroy", "refresh", "refresh-only", "generate-config-out", "detailed-exitcode")


@dataclass(frozen=True)
class Stages:
    init: list[str]
    plan: list[str]
    apply: list[str]


def stages(job: Job) -> Stages:
    for stage in sorted({*job.template_arguments, *job.task_arguments} - {*_STAGES}):
        raise Refused(f'"{stage}" in "arguments" is not a stage. The stages are {", ".join(_STAGES)}.')
    params = job.params
    init = [*_flags(upgrade=params.upgrade, reconfigure=params.reconfigure), *_given(job, "init")]
    init = [argument for argument in init if argument != MIGRATE]
    plan = [*_flags(destroy=params.destroy), *_given(job, "default", "plan")]
    apply = _given(job, "default", "apply")
    options.check([*init, *plan, *apply])
    if "out" in map(option_name, [*plan, *apply]):
        raise Refused('The argument "-out" is refused: the task keeps its own plan file.')
    for argument in apply:
        if option_name(argument) in _PLANNING and argument not in plan:
            raise Refused(f'"{argument}" shapes the plan, so give it in the stage "plan" or "default".')
    return Stages(
        [argument for argument in init if not (job.applies_plan and option_name(argument) == "upgrade")],
        [argument for argument in plan if option_name(argument) != "auto-approve"],
        [argument for argument in apply if option_name(argument) not in _PLANNING],
    )


def migrates_state(job: Job) -> bool:
    return MIGRATE in _given(job, "init")


def shaping_the_plan(staged: Mapping[str, list[str]]) -> list[str]:
    given = options.joined([*staged.get("default", []), *staged.get("plan", [])])
    return [argument for argument in given if option_name(argument) in _PLANNING]


def _flags(**flags: bool | None) -> list[str]:
    return [f"-{name}" for name, is_set in flags.items() if is_set]


def _given(job: Job, *names: str) -> list[str]:
    both = job.template_arguments, job.task_arguments
    return [argument for staged in both for name in names for argument in options.joined(staged.get(name, []))]
