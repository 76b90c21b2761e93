"""Ansible evaluates Jinja only in a variable group that says so."""

import json

from tests.apps.playbooks import ansible, group, log_of, outputs_of, play, say, stats
from tests.engine.scripts import producer, survey
from tests.project_file.files import file
from tests.rest.helpers import refused
from tests.semaphore.test_backup import by_name, restore

PATHS = {"base": "/srv", "target": "{{ base }}/app"}
PRODUCT = "{{ 6 * 7 }}"
ASKS = 'The variable "target" looks like Jinja. Set "jinja" to true'


def test_only_the_values_of_a_group_that_opted_in_are_evaluated(project):
    names = ("kept", "replaced", "sent", "handed", "hidden")
    own = {**PATHS, "deep": [{"n": PRODUCT}], "version": "1.10", **dict.fromkeys(names, PRODUCT)}
    own["through"] = "{{ sent }} {{ handed }} {{ replaced }} {{ hidden | length }}"
    groups = [
        group(project, own, secrets=[("var", "hidden", "{{ 1 + 1 }}")], jinja=True),
        group(project, {"replaced": PRODUCT}, jinja=False),
    ]
    shown = {name: f"{{{{ {name} }}}}" for name in own.keys() - {"base", "hidden"}}
    ids = [each["environment_ids"][0] for each in groups]
    template = ansible(project, play(stats(**shown)), environment_ids=ids, survey_vars=survey("sent", "handed"))
    work = {"template_id": template, "task_params": {"environment": json.dumps({"sent": PRODUCT})}}
    run = project.run({"make": producer(project, handed=PRODUCT), "work": work}, [("make", "work")])
    assert outputs_of(run.task("work")) == {
        "target": "/srv/app",
        "deep": [{"n": 42}],
        "version": "1.10",
        "kept": 42,
        **dict.fromkeys(("replaced", "sent", "handed"), PRODUCT),
        "through": f"{PRODUCT} {PRODUCT} {PRODUCT} 11",
    }


def test_saving_asks_until_the_group_has_chosen(project):
    body = {"name": "paths", "json": json.dumps(PATHS)}
    assert ASKS in refused(project.request("POST", "/environment", body), 400)["error"]
    path = f"/environment/{project.post('/environment', {'name': 'paths', 'json': json.dumps({'a': {'b': {}}})})['id']}"
    assert ASKS in refused(project.request("PUT", path, body), 400)["error"]
    project.put(path, {**body, "jinja": False})
    project.put(path, body)
    assert project.get(path)["jinja"] is False


def test_a_project_file_asks_too_and_keeps_the_choice(project):
    text = file("environments:\n  paths:\n    json: {target: '{{ base }}/app'}\n")
    assert "looks like Jinja" in project.request("POST", "/file", {"text": text}).text
    assert not project.get("/environment")
    project.post("/file", {"text": f"{text}    jinja: false\n"})
    assert "jinja: false" in project.get("/file")["text"]


def test_a_restored_group_that_has_not_chosen_is_listed_and_stays_text(server, project):
    ansible(project, play(say("in {{ target }}")), name="site", **group(project, PATHS, jinja=True))
    backup = project.get("/backup")
    assert backup["environments"][0].pop("jinja") is True
    restored, notes = restore(server.admin, backup)
    assert [note for note in notes if ASKS in note]
    template = by_name(restored, "/templates")["site"]
    assert "in {{ base }}/app" in log_of(restored.start_task(template["id"]))
    restored.put(f"/environment/{template['environment_id']}", {"jinja": True})
    assert "in /srv/app" in log_of(restored.start_task(template["id"]))
