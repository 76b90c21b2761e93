"""`signalbox demo`: a server with an example release that waits for you to approve it."""

from functools import partial
from typing import Any

from activities.links import Links
from signalbox.server import serve
from signalbox.settings import Settings
from store.database import Database
from store.people import credentials, projects, users
from store.people.events import Actor
from store.resources import crud, revisions, workflows
from store.resources.templates import Template
from store.runs import runs
from store.transaction import Row, Tx
from temporal_workflows.errors import Invalid
from temporal_workflows.graph.model import Workflow

_PROJECT, _WORKFLOW, _TOKEN = "Demo", "Release", "demo"
_GATE = 2

_TEMPLATES: dict[str, dict[str, Any]] = {
    "Build": {
        "app": "bash",
        "script": """\
image="shop:$SEMAPHORE_WORKFLOW_VERSION"
echo "Building $image"
printf '{"image": "%s", "replicas": 3}' "$image" > "$SEMAPHORE_OUTPUTS_FILE"
""",
    },
    "Deploy": {
        "app": "python",
        "workflow_only": True,
        "survey_vars": [{"name": "image", "required": True}, {"name": "replicas", "type": "int", "default_value": "1"}],
        "script": """\
import sys

values = dict(argument.split("=", 1) for argument in sys.argv[1:])
for replica in range(1, int(values["replicas"]) + 1):
    print(f"Replica {replica} now runs {values['image']}")
""",
    },
    "Report a failure": {"app": "bash", "script": 'echo "Release $SEMAPHORE_WORKFLOW_VERSION did not go out"'},
}


def _release(build: int, deploy: int, report: int) -> Workflow:
    nodes = [
        {"key": "build", "template_id": build},
        {"key": "gate", "kind": "approval", "approval_message": "Ship it?", "approval_timeout": 86_400},
        {"key": "settle", "kind": "delay", "delay_seconds": 3},
        {"key": "deploy", "template_id": deploy},
        {"key": "report", "template_id": report, "convergence_mode": "any", "position_y": 160},
    ]
    edges = [(1, 2, "on_success"), (2, 3, "on_success"), (3, 4, "on_success")]
    edges += [(source, 5, "on_failure") for source in (1, 2, 4)]
    return Workflow.model_validate(
        {
            "name": _WORKFLOW,
            "start_version": "1.0.0",
            "nodes": [{"id": number, "position_x": 240 * number, **node} for number, node in enumerate(nodes, 1)],
            "edges": [{"source_node_id": a, "destination_node_id": b, "condition": when} for a, b, when in edges],
        }
    )


def _start_example(tx: Tx) -> tuple[Row, str]:
    """A second start finds its project again, and replaces the token that the first one printed."""
    admin = users.by_login(tx, "admin")
    if admin is None:
        raise Invalid('The demo needs the user "admin"; give it a data directory of its own with --data-dir.')
    actor = Actor(admin.id, admin.username)
    earlier = [row for row in projects.visible(tx, admin.id, admin=True) if row.name == _PROJECT]
    project = earlier[0] if earlier else projects.create(tx, actor, projects.Project(name=_PROJECT))
    for token in credentials.tokens(tx, admin.id):
        if token.name == _TOKEN:
            credentials.revoke_token(tx, actor, token.prefix)
    secret, _ = credentials.create_token(tx, actor, _TOKEN)
    actor = Actor(admin.id, admin.username, project.id)
    return runs.start(tx, actor, _example_workflow(tx, actor), {}, "demo"), secret


def _example_workflow(tx: Tx, actor: Actor) -> int:
    for workflow in revisions.heads(tx, actor.project_id):
        if workflow.name == _WORKFLOW:
            return int(workflow.id)
    templates = (Template.model_validate({"name": name, **fields}) for name, fields in _TEMPLATES.items())
    return workflows.create(tx, actor, _release(*(crud.create(tx, actor, template) for template in templates)))


async def _show_example(settings: Settings, db: Database) -> None:
    run, token = await db.write(_start_example)
    address = run.project_id, run.workflow_id, run.id
    url = Links(f"{settings.local_url}/api").run(*address)
    curl = f"curl -H 'Authorization: Bearer {token}'"
    print(f"\nRelease {run.version} has started: build, approval, a delay, deploy, and a report if any of it fails.")
    print(f"\nOpen it in the web app, as admin:\n  {Links(settings.public_url).run(*address)}")
    print(f"\nOr watch it from a terminal:\n  {curl} -N {url}/events")
    if settings.temporal_ui:
        print("\nSee it in Temporal's Web UI:")
        print(f"  {settings.temporal_ui}/namespaces/{settings.temporal_namespace}/workflows/{run.temporal_workflow_id}")
    print('\nApprove it, or send "rejected" to see the failure handler:')
    print(f"""  {curl} -d '{{"status": "approved"}}' {url}/approvals/{_GATE}""")
    print(f"\nThen read the result:\n  {curl} '{url}?wait=60'")
    print("\nCtrl-C stops the server. The run waits for its next start.", flush=True)


async def demo(settings: Settings) -> None:
    await serve(settings, partial(_show_example, settings))
