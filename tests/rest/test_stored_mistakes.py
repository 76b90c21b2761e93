"""What was stored before a rule refused it still opens, and can be corrected."""

import re

import pytest

from signalbox.node_types import load_node_types
from store import tables
from store.backup.export import backup
from store.people import projects
from store.people.events import Actor
from store.project_file.apply import Options, apply
from store.project_file.export import export
from store.project_file.reading import read
from store.project_file.scratch import scratch_database
from store.resources import crud, revisions, workflows
from store.resources.templates import Template
from store.runs import runs
from temporal_workflows.errors import Invalid
from temporal_workflows.graph.model import Workflow
from tests.support.client import graph

BRACES = {"arguments": '["{{inputs.env}}"]'}


@pytest.fixture
def tx():
    with scratch_database(load_node_types()) as scratch:
        yield scratch


@pytest.fixture
def actor(tx):
    return Actor(project_id=projects.create(tx, Actor(), projects.Project(name="old")).id)


def stored_template(tx, actor, name, script="true", **fields):
    return crud.create(tx, actor, Template(name=name, app="bash", script=script, **fields), restored=True)


def stored_workflow(tx, actor, node):
    unchecked, _ = workflows.examine(tx, actor.project_id, Workflow.model_validate(graph({"a": node})), None)
    return workflows.save(tx, actor, unchecked, None)


def test_a_missing_input_does_not_keep_a_workflow_from_starting(tx, actor):
    guarded = {"kind": "calculation", "config": {"expression": "has(inputs.gone) ? inputs.gone : 1"}}
    assert runs.start(tx, actor, stored_workflow(tx, actor, guarded), {}, "manual").status == "running"


def test_a_placeholder_that_would_be_used_as_text_does(tx, actor):
    workflow = stored_workflow(tx, actor, {"template_id": stored_template(tx, actor, "t"), "task_params": BRACES})
    assert "{{inputs.env}}" in export(tx, projects.get(tx, actor.project_id))
    with pytest.raises(Invalid, match="takes no placeholder"):
        runs.start(tx, actor, workflow, {}, "manual")


def namesakes(tx, actor, *names):
    """Templates, whose scripts tell them apart."""
    ids = [stored_template(tx, actor, f"t{number}", script=f"echo {number}", **BRACES) for number in range(len(names))]
    table = tables.resources["template"]
    for row, name in zip(crud.all_of(tx, actor.project_id, "template"), names, strict=True):
        tx.run(table.update().where(table.c.id == row.id).values(name=name, spec={**row.spec, "name": name}))
    return ids


def test_namesakes_can_be_edited_and_renamed(tx, actor):
    _, template = namesakes(tx, actor, "twin", "twin")
    _, workflow = (stored_workflow(tx, actor, {"kind": "end"}) for _ in range(2))
    tx.run(tables.workflows.update().values(name="twin"))

    for name in ("twin", "other"):
        crud.update(tx, actor, "template", template, {"name": name, "app": "bash", **BRACES})
        edited = Workflow.model_validate({**graph({"b": {"kind": "end"}}), "name": name})
        workflows.save_checked(tx, actor, workflows.check(tx, actor.project_id, edited, workflow))

    for rows in (crud.all_of(tx, actor.project_id, "template"), revisions.heads(tx, actor.project_id)):
        assert [row.name for row in rows] == ["twin", "other"]


def test_the_project_file_says_which_namesakes_to_rename(tx, actor):
    ids = namesakes(tx, actor, "twin", "twin")
    cause = re.escape(f'template "twin" (ids {ids[0]} and {ids[1]})')
    with pytest.raises(Invalid, match=cause):
        export(tx, projects.get(tx, actor.project_id))
    with pytest.raises(Invalid, match=cause):
        apply(tx, actor, read("format: 1", tx.node_types), Options())


def test_in_a_backup_namesakes_are_numbered_and_keep_their_own_users(tx, actor, admin):
    ids = namesakes(tx, actor, "same", "same", "same (2)")
    stored_workflow(tx, actor, {"template_id": ids[1]})
    saved = backup(tx, projects.get(tx, actor.project_id))
    scripts = {template["name"]: template["script"] for template in saved["templates"]}
    assert scripts == {"same": "echo 0", "same (3)": "echo 1", "same (2)": "echo 2"}
    assert saved["workflows"][0]["nodes"][0]["template"] == "same (3)"
    assert admin.get(f"/project/{admin.post('/projects/restore', saved)['id']}/backup") == saved
