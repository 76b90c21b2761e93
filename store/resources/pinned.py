"""A workflow as another one refers to it: one revision, and what a caller must know of it."""

from collections.abc import Iterator
from typing import Self

from store.resources.base import Resource
from store.resources.revisions import graph_of, head
from store.transaction import Tx
from temporal_workflows.errors import NotFound
from temporal_workflows.values.survey import Survey


class PinnedWorkflow(Resource):
    kind = "workflow"

    id: int
    name: str
    revision_id: int
    revision_digest: str
    survey_vars: Survey
    sync: bool
    asks_a_person: bool
    uses: list[list[str | int]]

    @classmethod
    def current(cls, tx: Tx, project_id: int, workflow_id: int) -> Self | None:
        try:
            row = head(tx, project_id, workflow_id)
        except NotFound:
            return None
        graph = graph_of(tx, row)
        types = (graph.types.get(node.kind) for node in graph.workflow.nodes)
        return cls(
            id=row.id,
            name=row.name,
            revision_id=row.revision_id,
            revision_digest=row.revision_digest,
            survey_vars=graph.workflow.survey_vars,
            sync=graph.workflow.sync,
            asks_a_person=any(node_type and node_type.asks_a_person for node_type in types),
            uses=[list(reference) for reference in graph.references],
        )

    def references(self) -> Iterator[tuple[str, int]]:
        return ((str(kind), int(resource_id)) for kind, resource_id in self.uses)
