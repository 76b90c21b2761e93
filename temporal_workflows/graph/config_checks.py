"""What can be known on save of a node's config."""

from collections.abc import Iterator

from pydantic import ValidationError

from temporal_workflows import limits
from temporal_workflows.graph.reads import upstream_fault
from temporal_workflows.graph.stored import Graph
from temporal_workflows.marks import names, references
from temporal_workflows.nodes.config import sources_of
from temporal_workflows.nodes.contract import Project
from temporal_workflows.values.json_values import kilobytes, size
from temporal_workflows.values.literal_fields import literal_faults, own_placeholder
from temporal_workflows.values.paths import dotted
from temporal_workflows.wire import explain, noun


def config_faults(graph: Graph, node: int, project: Project) -> Iterator[str]:
    config, model = graph.configs[node], graph.types[graph.nodes[node].kind].Config
    if size(config) > limits.RESULT_BYTES:
        yield f"Its config is larger than the limit of {kilobytes(limits.RESULT_BYTES)}."
        return
    try:
        model.model_validate(config, extra="forbid")
    except ValidationError as invalid:
        # A placeholder's type is known only at run time.
        filled_later = [text for text in graph.templated[node] if text.paths]
        for error in invalid.errors():
            if error["type"] in ("missing", "extra_forbidden") or not sources_of(error, config, filled_later):
                yield explain(error)
    for leaf in graph.leaves[node]:
        # The model would take "5" for 5, and the id would then escape every check of what it refers to.
        if "x-refers-to" in leaf.marks and leaf.value is not None and type(leaf.value) is not int:
            yield f'"{dotted(leaf.location)}" must be an id, written as a whole number.'
    for kind, resource_id in references(graph.leaves[node]):
        if project.find(kind, resource_id) is None:
            yield f"This project has no {noun(kind)} with the id {resource_id}."
    for kind, name in names(graph.leaves[node]):
        if project.id_of(kind, name) is None:
            yield f'This project has no {noun(kind)} named "{name}".'


def unfilled_faults(graph: Graph, node: int) -> Iterator[str]:
    """The placeholders that a run would leave as they are."""
    found = graph.leaves[node]
    yield from literal_faults(leaf for leaf in found if "x-verbatim" in leaf.marks)
    for text in graph.templated[node]:
        if text.is_malformed:
            yield f'"{dotted(text.location)}" has a broken placeholder. Write it as {{{{nodes.key.name}}}}.'
    if written := own_placeholder([step for leaf in found for step in leaf.location]):
        yield f"The name of a field takes no placeholder, so {written} would not be filled in. Use a calculation."


def upstream_key_faults(graph: Graph, node: int) -> Iterator[str]:
    for location, value, marks in graph.leaves[node]:
        if "x-upstream-key" in marks and isinstance(value, str) and (fault := upstream_fault(graph, node, value)):
            yield f'"{dotted(location)}" must name an upstream node, but {fault}.'
