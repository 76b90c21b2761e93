"""A workflow as it is sent. A field of the wrong shape is a problem of its node or edge, like any other."""

from pydantic import Field, ValidationError
from pydantic_core import ErrorDetails

from api.bodies import Sent
from api.unknown_fields import unknown_fields
from temporal_workflows.graph.model import Problem, Workflow
from temporal_workflows.graph.validation import refuse_errors
from temporal_workflows.wire import OptionalId, explain


class WorkflowBody(Workflow):
    id: int | None = Field(default=None, description="An update needs it, and `project_id`.")
    project_id: int | None = None
    revision: OptionalId = Field(default=None, description="The one that an update is based on.")


def workflow_or_problems(sent: Sent) -> WorkflowBody | list[Problem]:
    unknown = [Problem(message=message) for message in unknown_fields(WorkflowBody, sent)]
    try:
        workflow = WorkflowBody.model_validate(sent)
    except ValidationError as invalid:
        return unknown + [_problem(sent, fault) for fault in invalid.errors(include_url=False)]
    return unknown or workflow


def workflow_or_refusal(sent: Sent) -> WorkflowBody:
    found = workflow_or_problems(sent)
    if isinstance(found, list):
        refuse_errors(found)
    assert isinstance(found, WorkflowBody)
    return found


def _problem(sent: Sent, fault: ErrorDetails) -> Problem:
    problem = Problem(message=explain(fault, sent))
    match fault["loc"]:
        case ("edges", int(index), *_):
            problem.edge_index = index
        case ("nodes", int(index), *_):
            node = sent["nodes"][index]
            node_id = node.get("id") if isinstance(node, dict) else None
            # A node without an id is known by minus its position.
            problem.node_id = node_id if node_id and type(node_id) is int else -(index + 1)
    return problem
