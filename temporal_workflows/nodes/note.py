from typing import Annotated

from pydantic import BaseModel

from temporal_workflows.marks import marks
from temporal_workflows.nodes.contract import NodeType


class Note(NodeType):
    """Text on the canvas. It never runs and takes no edges."""

    kind, title, group = "note", "Note", "core"

    class Config(BaseModel):
        note: Annotated[str, marks(on_node=True, verbatim=True, multiline=True)] = ""
