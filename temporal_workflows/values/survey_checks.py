"""Checks what a node hands to a template or to a workflow: on save, and again once placeholders are filled in."""

from collections import Counter
from collections.abc import Iterable, Iterator, Mapping, Sequence
from typing import Any

from temporal_workflows.errors import Invalid
from temporal_workflows.values.placeholders import has_placeholder
from temporal_workflows.values.survey import SurveyVar, apply_survey, coerce_given


def target_faults(survey: Sequence[SurveyVar], targets: Iterable[str], owner: str) -> Iterator[str]:
    types = {variable.name: variable.type for variable in survey}
    for name, count in Counter(list(targets)).items():
        if name not in types:
            yield f'{owner} has no survey variable "{name}".'
        elif types[name] == "secret":
            yield f'"{name}" is a secret, which cannot be handed to a task. Keep it in a variable group.'
        elif count > 1:
            yield f'The variable "{name}" is filled {count} times.'


def input_faults(survey: Sequence[SurveyVar], inputs: Mapping[str, Any], owner: str) -> list[str]:
    if faults := [*target_faults(survey, inputs, owner), *_blank_faults(survey, inputs)]:
        return faults
    try:
        coerce_given(survey, {name: value for name, value in inputs.items() if not has_placeholder(value)})
    except Invalid as error:
        return [str(error)]
    return []


def _blank_faults(survey: Sequence[SurveyVar], inputs: Mapping[str, Any]) -> Iterator[str]:
    """From a form, empty text asks for the default. From a node, the default would hide a value that went missing."""
    for variable in survey:
        if inputs.get(variable.name) == "" and not variable.is_given(""):
            yield f'The value of "{variable.name}" does not fit: it is empty.'


def run_inputs(survey: Sequence[SurveyVar], given: Mapping[str, Any]) -> dict[str, Any]:
    """The inputs of a run that is started with these, defaults included."""
    declared = [variable.name for variable in survey]
    if unknown := [name for name in given if name not in declared]:
        known = f"Its inputs are: {', '.join(declared)}." if declared else "It declares no survey_vars."
        raise Invalid(f'The workflow has no input "{unknown[0]}". {known}')
    return apply_survey(survey, given)
