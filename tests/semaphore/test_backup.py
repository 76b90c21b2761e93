import json
from datetime import UTC, datetime, timedelta
from pathlib import Path

import pytest

from tests.rest.helpers import APPROVAL, browser, new_user, refused
from tests.support.client import Project, chain, unique

KEY = {"name": "login", "type": "login_password", "login_password": {"login": "ops", "password": "key-secret"}}


@pytest.fixture
def sample():
    """A server has each alias only once."""
    text = Path(__file__).with_name("newer_backup.json").read_text()
    return json.loads(text.replace("hook-alias", unique("hook-alias")))


def restore(admin, backup):
    response = admin.request("POST", "/projects/restore", backup)
    assert response.status_code == 200, response.text
    return Project(admin.http, response.json()["id"]), response.json()["not_restored"]


def by_name(project, path):
    return {item.get("name") or item["title"]: item for item in project.get(path)}


def fill(project):
    def new(path, **fields):
        return project.post(path, fields)["id"]

    key = new("/keys", **KEY)
    secrets = [{"name": "PIN", "secret": "group-secret", "type": "env"}]
    groups = [new("/environment", name="z", password="old-secret", secrets=secrets), new("/environment", name="a")]
    repository = new("/repositories", name="code", git_url="/srv/code", git_branch="main", ssh_key_id=key)
    hosts = new("/inventory", name="hosts", type="file", inventory="h.ini", repository_id=repository, become_key_id=key)
    build = project.template("true", name="z build", type="build", start_version="1", stop_grace_seconds=3)
    play = project.template(
        name="a play",
        app="ansible",
        playbook="site.yml",
        repository_id=repository,
        inventory_id=hosts,
        environment_ids=groups,
        view_id=new("/views", title="All", position=2),
        vaults=[{"name": "prod", "vault_key_id": key}],
        type="deploy",
        build_template_id=build,
        workflow_only=True,
        survey_vars=[{"name": "data", "type": "json", "default_value": {"inventory": None}}],
    )
    project.put(f"/inventory/{hosts}", {"template_id": play})
    project.template(name="cloud", app="tofu", repository_id=repository)
    nodes = {
        "build": {"template_id": build, "retry": {"attempts": 2}, "timeout_seconds": 9, "allow_failure": True},
        "gate": {**APPROVAL, "title": "Go?", "approval_timeout": 60, "position_x": 5},
        "play": {"template_id": play, "task_params": {"inventory_id": hosts, "params": {"limit": ["a"]}}},
    }
    project.workflow(nodes, chain(*nodes), name="release", max_active_runs=1, survey_vars=[{"name": "why"}])


def test_a_restored_project_gives_an_equal_backup(admin, project):
    fill(project)
    backup = project.get("/backup")
    copy, _ = restore(admin, backup)
    assert copy.id != project.id and copy.get("/backup") == backup
    assert "-secret" not in json.dumps(backup)
    play, hosts = by_name(copy, "/templates")["a play"], by_name(copy, "/inventory")["hosts"]
    assert (play["inventory_id"], hosts["template_id"]) == (hosts["id"], play["id"])
    assert play["environment_ids"] == [by_name(copy, "/environment")[name]["id"] for name in "za"]

    def as_written(owner):
        nodes = owner.get("/workflows")[0]["nodes"]
        return [{name: value for name, value in node.items() if not name.endswith("template_id")} for node in nodes[:2]]

    assert as_written(copy) == as_written(project)


def test_a_backup_has_semaphores_spellings(project):
    fill(project)
    backup = project.get("/backup")
    play, node = backup["templates"][0], backup["workflows"][0]["nodes"][2]
    assert backup["keys"] == [{"name": "login", "type": "login_password"}]
    assert backup["repositories"][0]["ssh_key"] == play["vaults"][0]["vault_key"] == "login"
    wanted = {"repository": "code", "environments": ["z", "a"], "view": "All", "build_template": "z build"}
    assert wanted.items() <= play.items()
    assert (node["id"], node["template"], node["task_params"]["inventory_name"]) == (3, "a play", "hosts")
    assert "id" not in play and "id" not in backup["workflows"][0]["edges"][0]


def test_a_task_names_each_missing_secret_until_it_is_set(admin, project, tmp_path):
    (tmp_path / "run.sh").write_text('test "$PIN" = 4711')
    key = project.post("/keys", KEY)["id"]
    repository = project.post("/repositories", {"name": "r", "git_url": str(tmp_path), "ssh_key_id": key})["id"]
    group = project.post("/environment", {"name": "g", "secrets": [{"name": "PIN", "secret": "4711", "type": "env"}]})
    project.template(playbook="run.sh", repository_id=repository, environment_ids=[group["id"]])
    copy, notes = restore(admin, project.get("/backup"))
    assert len(notes) == 2 and 'key "login"' in notes[0] and "PIN" in notes[1]
    [template], [key], [group] = map(copy.get, ("/templates", "/keys", "/environment"))
    assert key["unset"] and group["secrets"][0]["unset"]

    def log_of_a_failure():
        (task := copy.start_task(template["id"])).reaches("error")
        return task.log()

    assert 'The key "login" has no secret yet. Edit the key and set one.' in log_of_a_failure()
    copy.put(f"/keys/{key['id']}", {**KEY, "override_secret": True})
    assert "no value yet: PIN" in log_of_a_failure()
    copy.put(f"/environment/{group['id']}", {"secrets": [{**group["secrets"][0], "secret": "4711"}]})
    assert "unset" not in copy.get("/keys")[0] | copy.get("/environment")[0]["secrets"][0]
    copy.start_task(template["id"]).reaches("success")


def test_a_newer_semaphore_backup(admin, sample):
    project, _ = restore(admin, sample)
    templates, [workflow] = by_name(project, "/templates"), project.get("/workflows")
    install = templates["Install"]
    assert set(templates) == {"Install", "Pack"} and project.get()["max_parallel_tasks"] == 4
    assert install["build_template_id"] == templates["Pack"]["id"]
    assert install["survey_vars"][0]["default_value"] == "12"
    assert [node["id"] for node in workflow["nodes"]] == [41, 42]
    assert workflow["nodes"][1]["task_params"]["inventory_id"] == install["inventory_id"]
    assert project.post("/triggers/resume")["resumed"] == 2
    assert {name: hook["active"] for name, hook in by_name(project, "/integrations").items()} == {
        "on push": True,
        "on tag": False,
    }
    [own] = project.get(f"/integrations/{by_name(project, '/integrations')['on push']['id']}/aliases")
    assert own["url"].endswith(sample["integrations"][0]["aliases"][0])
    assert project.get("/integrations/aliases")[0]["url"].endswith(sample["integration_aliases"][0])


def test_schedules_and_webhooks_come_back_whole_and_make_up_for_nothing(admin, project):
    fill(project)
    flow, build = project.get("/workflows")[0]["id"], by_name(project, "/templates")["z build"]["id"]
    timing = {"cron_format": "0 4 * * 2#2", "timezone": "Europe/Oslo"}
    project.post("/schedules", {"name": "a", "workflow_id": flow, **timing})
    project.post("/schedules", {"name": "b", "template_id": build, "run_at": "2999-01-01T00:00:00Z"})
    guard = {"auth_method": "github", "auth_secret_id": project.get("/keys")[0]["id"], "deduplicate_by": "after"}
    parts = {"matchers": [{"key": "ref", "value": "main"}], "extract_values": [{"key": "after", "variable": "why"}]}
    project.post("/integrations", {"name": "push", "workflow_id": flow, **guard, **parts})
    backup = project.get("/backup")
    [webhook] = backup["integrations"]
    assert (webhook["workflow"], webhook["auth_secret"], len(webhook["aliases"])) == ("release", "login", 1)
    backup["schedules"][1]["run_at"] = (datetime.now(UTC) - timedelta(minutes=1)).isoformat()

    copy, notes = restore(admin, backup)
    copy.post("/triggers/resume")
    assert ["next_run" in schedule for schedule in by_name(copy, "/schedules").values()].count(True) == 1
    assert any('"push" lost an alias' in note for note in notes)
    admin.delete(copy.prefix)
    project.delete()
    assert restore(admin, backup)[0].get("/backup") == backup


def test_everything_that_is_lost_is_listed_without_its_secrets(admin, sample):
    _, notes = restore(admin, sample)
    expected = [
        ('key "crane login"', "no secret"),
        ('key "var.pin"', "left out"),
        ('repository "open secret"', "password"),
        ('view "Cranes"', "sort_column"),
        ('group "quay"', '"password"'),
        ('group "quay"', "add them again"),
        ('template "Survey"', '"sonar"'),
        ('template "Dredge" was', 'needs the template "Survey"'),
        ('workflow "Deepen"', 'needs the template "Dredge"'),
        ('template "Install"', "role grants"),
        ('template "Pack"', "runner with the tag"),
        ('schedule "Pack"', "left out", "new commits"),
        ('integration "on tag"', "paused", 'no input "tag"'),
        ("secret storages", "strongroom"),
        ("no roles", "Dockers"),
        ("runners", "north quay"),
    ]
    for words in expected:
        assert any(all(word in note for word in words) for note in notes), (words, notes)
    assert len(notes) == len(expected), notes
    assert not any(secret in note for note in notes for secret in ("low tide", "anchor", "hook-alias"))


def test_an_older_semaphore_backup(admin):
    template = {"name": "t", "playbook": "p.yml", "repository": "r", "inventory": "i", "view": "Old", "vaults": None}
    older = {"environment": "e", "vault_key": "k", "cron": "0 * * * *", "survey_vars": "null", "build_template": None}
    backup = {
        "meta": {"name": "Old", "alert_chat": None},
        "templates": [template | older],
        "repositories": [{"name": "r", "git_url": "/srv/r", "git_branch": "master", "ssh_key": "k"}],
        "keys": [{"name": "k", "type": "login_password"}],
        "views": [{"name": "Old", "position": 0}],
        "inventories": [{"name": "i", "inventory": "hosts", "type": "file", "ssh_key": None, "become_key": ""}],
        "environments": [{"name": "e", "password": None, "json": "{}", "env": None}],
        "workflows": None,
    }
    project, _ = restore(admin, backup)
    [restored] = project.get("/backup")["templates"]
    assert (restored["app"], restored["environments"], restored["view"]) == ("ansible", ["e"], "Old")
    assert restored["vaults"] == [{"type": "password", "vault_key": "k"}]
    [schedule] = project.get("/schedules")
    assert (schedule["cron_format"], schedule["tpl_name"], schedule["paused_by_restore"]) == ("0 * * * *", "t", True)


@pytest.mark.parametrize(
    ("spoil", "words"),
    [
        (lambda b: b["keys"].append(b["keys"][0]), 'key "None" twice'),
        (lambda b: b["workflows"].append(b["workflows"][0]), 'workflow "Refit" twice'),
        (lambda b: b["templates"][0].update(environments=["quay", "gone"]), 'variable group "gone"'),
        (lambda b: b["workflows"][0]["nodes"][1]["task_params"].update(inventory_name="gone"), 'inventory "gone"'),
        (lambda b: b["workflows"][0]["edges"][0].update(source_node_id=9), "node 9"),
        (lambda b: b["templates"][1].update(build_template="Install"), "circle"),
        (lambda b: b["templates"][1].update(repository=1), "by name"),
        (lambda b: b["templates"][0].update(autorun="yes"), "autorun"),
        (lambda b: b["templates"][0].update(survey_vars="[{"), "survey_vars"),
        (lambda b: b["views"][0].pop("title"), "views[0].title"),
        (lambda b: b.update(keys={}), "keys"),
        (lambda b: b.pop("meta"), "meta"),
    ],
)
def test_a_broken_backup_is_refused_and_stores_nothing(admin, sample, spoil, words):
    before = admin.get("/projects"), admin.get("/events/last")
    spoil(sample)
    refused(admin.request("POST", "/projects/restore", sample), 400, words)
    assert (admin.get("/projects"), admin.get("/events/last")) == before


def test_no_value_in_any_field_is_a_server_error(admin, sample):
    workflow = sample["workflows"][0]
    sections = ("keys", "environments", "inventories", "templates", "schedules", "integrations")
    entries = [sample[section][0] for section in sections]
    for holder in (sample, *entries, workflow, *workflow["nodes"]):
        for field, original in list(holder.items()):
            for holder[field] in (-(2**70), [None, "["], {"a": [{}]}):
                assert admin.request("POST", "/projects/restore", sample).status_code in (200, 400), holder
            holder[field] = original


def test_only_an_admin_restores(server, admin, sample):
    refused(browser(server, new_user(admin)["username"]).request("POST", "/projects/restore", sample), 403, "admin")


def test_what_a_save_would_refuse_for_its_placeholders_is_restored_and_listed(admin, project):
    work = {"template_id": project.template("true", arguments='["LATER"]'), "task_params": {"message": "LATER"}}
    project.workflow({"work": work, "gate": {**APPROVAL, "approval_message": "LATER"}}, chain("work", "gate"))
    backup = json.loads(json.dumps(project.get("/backup")).replace("LATER", "{{inputs.gone}}"))
    copy, notes = restore(admin, {**backup, "meta": {"name": unique("copy")}})
    assert len(copy.get("/workflows")) == len(copy.get("/templates")) == 1
    assert sum("needs an edit" in note for note in notes) == 2
