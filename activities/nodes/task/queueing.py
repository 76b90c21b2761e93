"""Turns a task node into a queued task, with its inputs resolved once and for all."""

from typing import Any

from activities.engine.context import EngineContext
from activities.nodes.task import plans
from activities.nodes.task.config import Config
from store.resources.catalog import load_snapshot
from store.resources.templates import Template
from store.runs import children, lineage
from store.tasks import endings
from store.tasks.creation import NewTask, TaskSpec, enqueue
from store.transaction import Tx
from temporal_workflows.errors import Invalid
from temporal_workflows.graph.model import AppParams
from temporal_workflows.values.inputs import Delivery, deliver
from temporal_workflows.values.survey import apply_survey, require
from temporal_workflows.values.survey_checks import input_faults
from temporal_workflows.wire import json_object


def queue_for_node(tx: Tx, ctx: EngineContext, config: Config) -> None:
    """A missing input makes a real task that has failed, with a log."""
    snapshot = load_snapshot(tx, ctx.run.snapshot)
    template: Template = snapshot.find(Template.kind, config.template_id)
    params = config.task_params
    spec = TaskSpec(
        **params.model_dump(include={"arguments", "git_branch", "inventory_id", "message"}),
        params=(params.params or AppParams()).model_copy(update={"limit": config.limit} if config.limit else {}),
    )
    if spec.params.plan:
        spec.keeps_plan = plans.is_applied_later(ctx.graph, ctx.step.node_id)
    delivery, refusal = _delivery(tx, ctx, template, config), None
    try:
        if key := config.apply_plan_of:
            spec = plans.as_planned(spec, plans.planning_task(tx, ctx, key), snapshot)
            delivery.log = plans.log_of_apply(spec, key, delivery)
        else:
            spec.variables = _variables(template, config, delivery)
    except Invalid as error:
        refusal = str(error)
    new = NewTask(
        ctx.run.project_id,
        snapshot,
        config.template_id,
        spec,
        ctx.execution.user_id,
        build_task_id=ctx.execution.after_task_id,
        version=ctx.run.version or params.version,
        log=delivery.log,
    )
    node = ctx.graph.nodes[ctx.step.node_id]
    place = {"run_id": ctx.run.id, "execution_id": ctx.execution.id, "node_id": node.id}
    task_id = enqueue(
        tx, new, timeout_seconds=node.timeout_seconds, started_by=children.started_by(tx, ctx.run), **place
    )
    if refusal:
        endings.finish(tx, task_id, endings.Ending("error", refusal))


def _variables(template: Template, config: Config, delivery: Delivery) -> dict[str, Any]:
    # `inputs` can be one placeholder, whose names are known only now.
    for fault in input_faults(template.survey_vars, config.inputs, f'The template "{template.name}"'):
        raise Invalid(fault)
    variables = apply_survey(template.survey_vars, {**json_object(config.task_params.environment), **delivery.values})
    require([variable.name for variable in template.survey_vars if variable.required and variable.type == "secret"])
    return variables


def _delivery(tx: Tx, ctx: EngineContext, template: Template, config: Config) -> Delivery:
    if not template.survey_vars:
        return Delivery()
    offers = lineage.offers(tx, ctx.graph, ctx.step)
    return deliver(template.survey_vars, offers, config.survey_inputs, ctx.run.environment, config.inputs)
