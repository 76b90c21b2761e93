"""What a task node must have right on save, given its template."""

from collections.abc import Iterator, Mapping
from typing import Any

from activities.nodes.task.plan_checks import apply_problems
from store.resources.templates import Template
from store.tasks.variables import check_variable_names, check_variable_sizes
from temporal_workflows.errors import Invalid
from temporal_workflows.graph.model import AppParams, Edge, Problem, TaskParams
from temporal_workflows.nodes.contract import Site
from temporal_workflows.values.outputs import OUTPUT_NAME
from temporal_workflows.values.survey import coerce_given
from temporal_workflows.values.survey_checks import input_faults, target_faults
from temporal_workflows.wire import json_object


def task_problems(config: Mapping[str, Any], site: Site) -> Iterator[Problem]:
    template = site.project.find(Template.kind, config["template_id"])
    if template is None:
        yield site.problem('"template_id" is required.')
        return
    try:
        _check_params(template, site.node.task_params or TaskParams(), site)
    except Invalid as error:
        yield site.problem(str(error))
    if isinstance(inputs := config.get("inputs"), dict):
        yield from map(site.problem, input_faults(template.survey_vars, inputs, f'The template "{template.name}"'))
    if "limit" in config and template.app != "ansible":
        yield site.problem(f'"limit" does not apply to the {template.app} template "{template.name}".')
    if key := config.get("apply_plan_of"):
        yield from apply_problems(key, template, site)
    if site.in_cleanup and template.asks_to_confirm(site.node):
        yield site.problem('Its plan waits for a person, which a clean-up branch cannot do. Set "auto_approve".')
    declared = {variable.name for variable in site.workflow.survey_vars}
    yield from map(site.problem, _target_faults(template, [link.var for link in site.node.survey_inputs]))
    for link in site.node.survey_inputs:
        if link.workflow_var not in declared:
            yield site.problem(f'The workflow has no survey variable "{link.workflow_var}".')
    for index, edge in site.incoming.items():
        for fault in _mapping_faults(template, edge) if edge.input_mappings else ():
            yield site.problem(fault, edge_index=index)
    for variable in template.survey_vars:
        if variable.required and variable.type == "secret":
            message = f'It will fail: nothing can fill the required secret "{variable.name}". Use a variable group.'
            yield Problem(severity="warning", message=message, node_id=site.node.id)
    for name in _without_source(template, config, site):
        message = f'It will fail: nothing fills the required variable "{name}".'
        yield Problem(severity="warning", message=message, node_id=site.node.id)


def _without_source(template: Template, config: Mapping[str, Any], site: Site) -> list[str]:
    """The required variables that nothing can fill. What an upstream task will give is not known."""
    required = [each for each in template.survey_vars if each.required and each.type != "secret"]
    inputs = config.get("inputs", {})
    if not required or config.get("apply_plan_of") or not isinstance(inputs, dict):
        return []
    written = json_object((site.node.task_params or TaskParams()).environment)
    edges = [edge for index, edge in site.incoming.items() if index in site.edges_with_outputs]
    linked = {link.var for link in site.node.survey_inputs}
    linked |= {mapping.var for edge in edges for mapping in edge.input_mappings or ()}
    by_name = any(edge.input_mode != "explicit" for edge in edges)
    return [
        variable.name
        for variable in required
        if not any(map(variable.is_given, (variable.default, written.get(variable.name), inputs.get(variable.name))))
        and variable.name not in linked
        and not (by_name and "-" not in variable.name)
    ]


def _check_params(template: Template, params: TaskParams, site: Site) -> None:
    variables = coerce_given(template.survey_vars, json_object(params.environment))
    check_variable_names(variables)
    check_variable_sizes(template, variables)
    template.check_arguments(params.arguments)
    template.check_checkout(site.project, params.git_branch)
    template.check_params(params.params or AppParams())
    if params.inventory_id:
        template.check_inventory(site.project.find("inventory", params.inventory_id))


def _mapping_faults(template: Template, edge: Edge) -> Iterator[str]:
    mappings = edge.input_mappings or []
    yield from _target_faults(template, [mapping.var for mapping in mappings])
    for mapping in mappings:
        if not OUTPUT_NAME.fullmatch(mapping.key):
            yield f'"{mapping.key}" is not a valid output name.'


def _target_faults(template: Template, targets: list[str]) -> Iterator[str]:
    return target_faults(template.survey_vars, targets, f'The template "{template.name}"')
