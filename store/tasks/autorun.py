"""Queues a build's `autorun` deploy templates in the commit that ends the build, so that none is lost or doubled."""

from store.people.events import Actor
from store.resources import crud
from store.resources.templates import Template
from store.tasks import endings, logs, requests, rows
from store.transaction import Audited, Row, Tx
from temporal_workflows.errors import SignalboxError


def finish_and_deploy(tx: Tx, task_id: int, ending: endings.Ending, log_offset: int, log: bytes) -> None:
    """A deploy may be the build of a further one. In a workflow, only the edges say what comes next."""
    ended = endings.finish(tx, task_id, ending, log_offset, log)
    if ended is None or not ended.label["type"] or ended.node_id is not None:
        return
    build, templates = rows.get(tx, ended.project_id, task_id), crud.all_of(tx, ended.project_id, Template.kind)
    if notices := [_deploy(tx, build, template) for template in templates if _follows(template, build)]:
        rows.update(tx, build, **logs.extend(tx, build, notice="\n".join(notices)))


def _follows(row: Row, build: Row) -> bool:
    spec = row.spec
    return bool(spec["autorun"] and spec["type"] == "deploy" and spec["build_template_id"] == build.template_id)


def _deploy(tx: Tx, build: Row, template: Row) -> str:
    """By the same rules as a person's request, `workflow_only` among them. Returns a line for the build's log."""
    actor = Actor(build.user_id, build.username, build.project_id)
    try:
        with tx.connection.begin_nested():
            task_id = requests.start(tx, actor, requests.TaskRequest(template_id=template.id, build_task_id=build.id))
    except (SignalboxError, ValueError) as refusal:
        if isinstance(refusal, Audited):
            refusal.record(tx)
        return f'Autorun could not start "{template.name}". {refusal}'
    return f'Autorun queued "{template.name}" as task #{task_id}.'
