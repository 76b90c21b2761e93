"""Keeps a change of a template's or a workflow's inputs from breaking what starts it with nobody there to ask."""

from collections.abc import Iterator, Sequence
from typing import Any

from sqlalchemy import select

from store import tables
from store.resources.catalog import LiveProject
from store.resources.revisions import graph_of, heads
from store.transaction import Tx
from store.triggers.integration import Integration
from store.triggers.schedule import Schedule
from store.triggers.trigger import Trigger
from temporal_workflows.errors import Invalid
from temporal_workflows.graph.validation import validate
from temporal_workflows.values.survey import SurveyVar

_ADVICE = "Give the input a default, or leave it optional until that has a value for it."


def broken_by(
    tx: Tx, project_id: int, target: tuple[str, int], old: Sequence[SurveyVar], new: Sequence[SurveyVar]
) -> Iterator[str]:
    """A sentence for each active trigger and each workflow that works with the old survey, and not with the new."""
    if old == new:
        return
    # Only what is added or changed counts. Removing a variable is allowed, as the first half of replacing it.
    kept = {variable.name: variable for variable in (*old, *new)}
    before, after = (_WithSurvey(tx, project_id, target, survey) for survey in (old, list(kept.values())))
    for model in (Schedule, Integration):
        table = tables.resources[model.kind]
        for spec in tx.scalars(select(table.c.spec).where(table.c.project_id == project_id).order_by(table.c.id)):
            if spec[f"{target[0]}_id"] == target[1]:
                trigger = model.model_validate(spec)
                if (fault := _fault(trigger, after)) and not _fault(trigger, before):
                    yield f'This would break the {trigger.called} "{trigger.name}". {fault} {_ADVICE}'
    for head in heads(tx, project_id):
        if target in (graph := graph_of(tx, head)).references:
            known = {problem.message for problem in validate(graph, before)}
            if faults := [problem.message for problem in validate(graph, after) if problem.message not in known]:
                yield f'This would break the workflow "{head.name}". {faults[0]} {_ADVICE}'


def _fault(trigger: Trigger, project: LiveProject) -> str | None:
    try:
        trigger.check(project)
        if trigger.active and isinstance(trigger, Integration):
            trigger.check_required(trigger.target_in(project, vars(trigger)))
    except Invalid as refusal:
        return str(refusal)
    return None


class _WithSurvey(LiveProject):
    """The project as it would be if one template or workflow had this survey."""

    def __init__(self, tx: Tx, project_id: int, target: tuple[str, int], survey: Sequence[SurveyVar]) -> None:
        super().__init__(tx, project_id)
        self._target, self._survey = target, survey

    def _load(self, kind: str, resource_id: int) -> Any | None:
        found = super()._load(kind, resource_id)
        is_target = (kind, resource_id) == self._target
        return found.model_copy(update={"survey_vars": self._survey}) if found and is_target else found
