"""What a plugin imports. `docs/plugins.md` is the guide."""

from temporal_workflows.graph.model import Problem
from temporal_workflows.marks import EXPRESSION, TEXT, URL, VERBATIM, marks, refers_to
from temporal_workflows.nodes.contract import (
    Action,
    Context,
    Control,
    Failed,
    Failure,
    Flow,
    Outcome,
    Placement,
    Site,
    Suspend,
)

__all__ = [
    "EXPRESSION",
    "TEXT",
    "URL",
    "VERBATIM",
    "Action",
    "Context",
    "Control",
    "Failed",
    "Failure",
    "Flow",
    "Outcome",
    "Placement",
    "Problem",
    "Site",
    "Suspend",
    "marks",
    "refers_to",
]
