"""What a task or a node may set over its template, and how templates are grouped."""

import json

import pytest

from tests.rest.helpers import APPROVAL, refused
from tests.support.client import chain

# The app, what the task sends, and the flag that allows it.
RULES = [
    ("bash", {"arguments": '["-x"]'}, "allow_override_args_in_task"),
    ("bash", {"playbook": "other.sh"}, "allow_override_args_in_task"),
    ("bash", {"git_branch": "next"}, "allow_override_branch_in_task"),
    ("bash", {"commit_hash": "abcdef1"}, "allow_override_branch_in_task"),
    ("ansible", {"inventory_id": "other"}, "allow_override_inventory"),
    ("ansible", {"params": {"limit": ["db"]}}, "allow_override_limit"),
    ("ansible", {"limit": "db,web"}, "allow_override_limit"),
    ("ansible", {"params": {"tags": ["a"]}}, "allow_override_tags"),
    ("ansible", {"params": {"skip_tags": ["a"]}}, "allow_override_skip_tags"),
    ("ansible", {"params": {"debug": True}}, "allow_debug"),
    ("ansible", {"debug": True}, "allow_debug"),
    ("tofu", {"params": {"destroy": True}}, "allow_destroy"),
    ("tofu", {"params": {"auto_approve": True}}, "allow_auto_approve"),
]
FLAGS = {flag for *_, flag in RULES}


@pytest.fixture
def hosts(project):
    return {name: project.post("/inventory", {"name": name})["id"] for name in ("own", "other")}


@pytest.fixture
def template_of(project, hosts, tmp_path):
    """Its repository does not exist, so a task that is accepted ends at once."""
    repository = project.post("/repositories", {"name": "r", "git_url": f"file://{tmp_path}/no", "git_branch": "main"})

    def make(app, flags=(), **options):
        own = {flag: True for flag in flags if flag.endswith("_in_task")}
        options |= {flag: True for flag in flags if flag not in own}
        source = {"app": app, "playbook": "main", "repository_id": repository["id"]}
        inventory = hosts["own"] if app == "ansible" else None
        return project.template(**source, **own, inventory_id=inventory, task_params=options)

    return make


@pytest.mark.parametrize(("app", "sent", "flag"), RULES)
def test_an_override_needs_exactly_its_flag(project, hosts, template_of, app, sent, flag):
    sent = {name: hosts[value] if name == "inventory_id" else value for name, value in sent.items()}
    refused(project.request("POST", "/tasks", {"template_id": template_of(app, FLAGS - {flag}), **sent}), 400, flag)
    assert not project.get("/tasks")
    task = project.start_task(template_of(app, [flag]), **sent).ends()
    older = {"limit": {"params": {"limit": ["db", "web"]}}, "debug": {"params": {"debug": True}}}
    assert older.get(next(iter(sent)), sent).items() <= task.items()


def test_the_templates_own_values_and_blanks_are_no_override(project, hosts, template_of):
    template = template_of("ansible", limit=["web"])
    own = {"playbook": "main", "git_branch": "main", "inventory_id": hosts["own"], "limit": "web"}
    blank = {"playbook": "", "git_branch": "", "inventory_id": 0, "arguments": "[]", "params": {"tags": []}}
    for sent in (own, blank):
        project.start_task(template, **sent).ends()


def test_an_option_of_another_app_is_refused(project, template_of):
    for app, params in (("bash", {"dry_run": True}), ("ansible", {"plan": True})):
        body = {"template_id": template_of(app, FLAGS), "params": params}
        refused(project.request("POST", "/tasks", body), 400, "does not apply")


def test_a_nodes_overrides_need_no_flag_and_touch_only_that_node(project, hosts, template_of):
    echo = project.template('echo "<$*>"', arguments='["base"]', survey_vars=[{"name": "who", "default_value": "all"}])
    own = {"arguments": '["more"]', "environment": json.dumps({"who": "me"}), "message": "why", "version": "v9"}
    play = {"inventory_id": hosts["other"], "git_branch": "next", "params": {"limit": ["db"], "debug": True}}
    nodes = {
        "own": {"template_id": echo, "task_params": own},
        "plain": {"template_id": echo},
        "play": {"template_id": template_of("ansible"), "task_params": play},
    }
    (run := project.run(nodes, chain(*nodes))).ends()
    assert "<base who=me more>" in run.task("own").log() and "<base who=all>" in run.task("plain").log()
    assert {"message": "why", "version": "v9"}.items() <= run.task("own").get().items()
    assert play.items() <= run.task("play").get().items()


def test_a_workflow_only_template_runs_only_behind_its_approval(project):
    template = project.template("true", name="guarded", workflow_only=True)
    # A client that does not know the flag must not clear it.
    project.put(f"/templates/{template}", {"name": "guarded", "app": "bash"})
    for body in ({"template_id": template}, {"template_name": "guarded"}):
        refused(project.request("POST", "/tasks", body), 400, "workflow_only")
    run = project.run({"gate": APPROVAL, "work": {"template_id": template}}, chain("gate", "work"))
    run.decide("gate")
    assert run.ends()["status"] == "success"


def test_views_group_templates(project):
    late, early = (project.post("/views", {"title": title, "position": at})["id"] for title, at in (("b", 2), ("a", 1)))
    assert [view["id"] for view in project.get("/views", sort="position")] == [early, late]
    template = project.template("true", view_id=late)
    project.template("true")
    assert [found["id"] for found in project.get(f"/views/{late}/templates")] == [template]
    project.delete(f"/views/{late}")
    assert "view_id" not in project.get(f"/templates/{template}")
    refused(project.request("GET", f"/views/{late}/templates"), 404, "view")
