"""A workflow is checked in a read and saved in a later write, so the project may change in between."""

import pytest

from signalbox.node_types import load_node_types
from store.people import projects
from store.people.events import Actor
from store.project_file.scratch import scratch_database
from store.resources import crud, workflows
from store.resources.templates import Template
from temporal_workflows.errors import Conflict, Invalid
from temporal_workflows.graph.model import Workflow
from tests.support.client import unique


def test_a_save_sees_what_has_changed_since_its_check():
    with scratch_database(load_node_types()) as tx:
        actor = Actor(project_id=projects.create(tx, Actor(), projects.Project(name="p")).id)

        def checked(node, *address):
            return workflows.check(tx, actor.project_id, Workflow(name=unique("w"), nodes=[node]), *address)

        template_id = crud.create(tx, actor, Template(name="t", app="bash", script="true"))
        using = checked({"template_id": template_id})
        crud.delete(tx, actor, "template", template_id)
        with pytest.raises(Invalid, match="no template"):
            workflows.save_checked(tx, actor, using)

        pause = {"kind": "delay", "delay_seconds": 1}
        one, other = (workflows.save_checked(tx, actor, checked(pause)) for _ in range(2))
        stale = checked(pause, one, 1)
        edits = [checked({"kind": "subflow", "config": {"workflow_id": b}}, a) for a, b in ((one, other), (other, one))]
        workflows.save_checked(tx, actor, edits[0])
        with pytest.raises(Invalid, match="cycle"):
            workflows.save_checked(tx, actor, edits[1])
        with pytest.raises(Conflict, match="revision 2"):
            workflows.save_checked(tx, actor, stale)
