"""Apply and export, against a server."""

import re

import pytest
import yaml

from tests.project_file.files import RELEASE, TEMPLATE, file, with_nodes
from tests.rest.helpers import PASSWORD, contents, new_user, refused, stored_text
from tests.support.client import Api, Project, unique

RESOURCES = file("""
keys:
  db: {type: login_password}
environments:
  cloud: {secrets: {TOKEN: {type: env}}}
  other: {secrets: {TOKEN: {type: var}}}
""")
TERRAFORM = file("""
repositories: {ops: {git_url: /srv/ops}}
templates: {infra: {app: tofu, repository: ops}}
""")


def apply(project, text, **options):
    return project.post("/file", {"text": text, **options})


def try_apply(project, text, **options):
    return project.request("POST", "/file", {"text": text, **options})


def changes(applied):
    return {f"{change['action']} {change['name']}": change["details"] for change in applied["changes"]}


def exported(project):
    return project.get("/file")["text"]


def test_the_release_applies_and_round_trips(admin, project):
    users = [new_user(admin) for _ in range(3)]
    text = RELEASE.replace("ana, ben, chen", ", ".join(user["username"] for user in users))
    unknown = refused(try_apply(project, text.replace(users[0]["username"], "nobody")), 400, "nobody")["mistakes"][0]
    assert "approvers:" in text.split("\n")[unknown["line"] - 1]

    applied = apply(project, text)
    before = contents(project)

    assert applied["missing_secrets"] == ["cloud.CLOUD_TOKEN", "deploy-key", "slack-app", "slack-bot"]
    assert apply(project, text, prune=True)["changes"] == []
    assert apply(project, exported(project), prune=True)["changes"] == []
    assert contents(project) == before
    written, again = (
        yaml.safe_load(re.sub(r"\{method: GET, url: (.*)\}", r"\1", text)),
        yaml.safe_load(exported(project)),
    )
    del written["templates"]["deploy"]["app"]
    for document in (written, again):
        del document["project"], document["workflows"]["release"]["layout"]
    assert again == written


def test_an_edit_is_one_revision_that_keeps_ids_and_positions(project):
    apply(project, with_nodes("- {key: a, task: t}\n- {key: b, task: t}") + "    layout: {a: [1, 2], b: [3, 4]}\n")
    edited = with_nodes("- {key: a, task: t}\n- {key: gate, approval: {}}\n- {key: b, task: t, timeout: 5m}")

    applied = apply(project, edited.replace("'true'", '"true\\necho done"'))

    assert changes(applied) == {
        "update t": ["~ script:", "    true", "+   echo done"],
        "update w": [
            "- nodes.b.after: a",
            "+ nodes.b.after: gate",
            "+ nodes.b.timeout: 5m",
            "+ nodes.gate: {after: a, approval: {}}",
        ],
    }
    (workflow,) = project.get("/workflows")
    assert workflow["revision"] == 2
    assert [(n["id"], n["key"], n["position_y"]) for n in workflow["nodes"]] == [
        (1, "a", 2),
        (2, "b", 4),
        (3, "gate", 0),
    ]


def test_a_dry_run_and_a_mistake_change_nothing(admin, project):
    before, good = contents(project), with_nodes("- {key: a, task: t}")

    assert list(changes(apply(project, good, dry_run=True))) == ["create t", "create w"]
    refusal = refused(try_apply(project, good + "      - {key: b, delay: 0}\n"), 400, "Line 8")
    assert [found["line"] for found in refusal["mistakes"]] == [8]
    assert contents(project) == before

    name = unique("new")
    admin.post("/projects/file", {"text": good, "project": name, "dry_run": True})
    refused(admin.request("POST", "/projects/file", {"text": good + "x: 1", "project": name}), 400)
    assert name not in [found["name"] for found in admin.get("/projects")]
    made = Project(admin.http, admin.post("/projects/file", {"text": good, "project": name})["project_id"])
    assert made.get()["name"] == name
    refused(admin.request("POST", "/projects/file", {"text": good, "project": name}), 409, name)


def test_secrets_are_set_kept_and_never_shown(server, project):
    def seen():
        run = project.run({"a": project.task_node('echo "${#TOKEN}"', environment_ids=[group])})
        return run.ends()["status"], run.task("a").log().split()[-1]

    refused(try_apply(project, RESOURCES, secrets={"TOKEN": "x"}), 400, '"cloud.TOKEN" or "other.TOKEN"')
    refused(try_apply(project, RESOURCES, secrets={"typo": "x"}), 400, 'no key or secret "typo"')
    first = apply(project, RESOURCES, secrets={"cloud.TOKEN": "hunter-one", "db": "hunter-two"})
    second = apply(project, RESOURCES.replace("cloud: {", "cloud: {env: {A: b}, "), secrets={"db.login": "hunter"})
    group = project.get("/environment")[0]["id"]

    assert first["missing_secrets"] == second["missing_secrets"] == ["other.TOKEN"]
    assert changes(second) == {"update db": ["~ login: (secret, set)"], "update cloud": ["+ env: {A: b}"]}
    assert "hunter" not in f"{first}{second}{exported(project)}{stored_text(server)}"
    retyped = RESOURCES.replace("login_password", "ssh")
    refused(try_apply(project, retyped), 400, "Line 4", "loses the stored secret")
    apply(project, file("environments: {cloud: {}}"))
    assert seen() == ("success", "10")
    pruned = apply(project, retyped.replace("TOKEN: {type: env}", ""), prune=True, dry_run=True)
    assert changes(pruned)["update cloud"] == ["! The secret TOKEN is deleted."]
    assert pruned["missing_secrets"] == ["db", "other.TOKEN"]


def test_only_prune_deletes_and_says_what_is_lost(project):
    schedule = 'schedules: {s: {workflow: w, cron_format: "0 3 1 1 *"}}\n'
    apply(project, with_nodes("- {key: gate, approval: {}}\n- {key: a, task: t}") + schedule)
    run = project.start(project.get("/workflows")[0]["id"])
    run.reaches("gate", "waiting")

    kept = apply(project, file())
    assert (kept["changes"], kept["not_in_file"]) == ([], ['template "t"', 'schedule "s"', 'workflow "w"'])
    refused(try_apply(project, file(schedule), prune=True), 400, 'no workflow "w"')
    for dry_run in (True, False):
        refused(try_apply(project, file(TEMPLATE), prune=True, dry_run=dry_run), 400, "unfinished run")
    assert len(project.get("/schedules")) == 1
    run.stop()
    run.ends()

    seen = apply(project, file(), prune=True, dry_run=True)["fingerprint"]
    assert changes(apply(project, file(), prune=True, fingerprint=seen)) == {
        "delete w": ["! Its one run is deleted with it."],
        "delete t": [],
        "delete s": [],
    }
    assert project.get("/workflows") == project.get("/templates") == []


def test_a_terraform_template_keeps_its_one_workspace(project):
    assert "create infra default" in changes(apply(project, TERRAFORM))
    assert "inventor" not in exported(project)
    (workspace,) = project.get("/inventory")
    project.put(f"/inventory/{workspace['id']}", {**workspace, "inventory": "prod"})

    edited = TERRAFORM.replace("app: tofu", "app: tofu, description: edited")
    assert list(changes(apply(project, edited, prune=True))) == ["update infra"]
    assert [found["inventory"] for found in project.get("/inventory")] == ["prod"]
    assert "inventory: prod" in exported(project)


def test_every_kind_of_resource_round_trips(project):
    text = file("""
    keys: {hook: {type: string}, nothing: {type: none}}
    repositories: {ops: {git_url: /srv/ops}}
    views: {Main: {position: 2}}
    inventories:
      hosts: {inventory: "a\\nb\\n", become_key: nothing}
      prod: {type: tofu-workspace, inventory: prod, template: infra}
    templates:
      infra: {app: tofu, repository: ops, inventory: prod, arguments: {plan: [-refresh=false]}, stop_grace: 2m}
      site:
        script: "[]"
        inventory: hosts
        view: Main
        vaults: [{name: v, vault_key: hook}]
        task_params: {limit: [a]}
        survey_vars: {z: {type: enum, values: [{value: "1"}]}, a: {default_value: "no"}}
    schedules:
      nightly: {cron_format: "0 3 1 1 *", timezone: Europe/Oslo, template: site, task_params: {environment: {a: b}}}
    integrations:
      alerts: {workflow: outer, auth_method: token, auth_secret: hook, matchers: [{key: status, value: firing}]}
    workflows:
      outer: {nodes: [{key: a, subflow: inner}, {key: b, request: {url: "https://example.com", auth_key: hook}}]}
      inner: {nodes: [{key: a, task: {template: site, inventory: hosts}}]}
    """)
    apply(project, text)

    assert yaml.safe_load(exported(project)) | {"project": "p"} == yaml.safe_load(text)
    assert apply(project, exported(project), prune=True)["changes"] == []


def test_an_apply_and_an_edit_cannot_overwrite_each_other_unseen(project):
    apply(project, with_nodes("- {key: a, delay: 1}"))
    (opened,) = project.get("/workflows")
    text = with_nodes("- {key: a, delay: 2}")
    seen = apply(project, text, dry_run=True)["fingerprint"]

    project.put(f"/workflows/{opened['id']}", {**opened, "description": "edited"})
    refused(try_apply(project, text, fingerprint=seen), 409, "changed since")

    (opened,) = project.get("/workflows")
    apply(project, text, fingerprint=apply(project, text, dry_run=True)["fingerprint"])
    refused(project.request("PUT", f"/workflows/{opened['id']}", opened), 409)


@pytest.mark.parametrize(("role", "status"), [("manager", 200), ("task_runner", 403)])
def test_it_acts_with_the_callers_rights(server, admin, project, role, status):
    user = new_user(admin)
    project.post("/users", {"user_id": user["id"], "role": role})
    api = Api.log_in(server.url, user["username"], PASSWORD)

    assert try_apply(Project(api.http, project.id), file(TEMPLATE)).status_code == status
    refused(api.request("POST", "/projects/file", {"text": file()}), 403)
    assert (project.get("/events")[0]["username"] == user["username"]) == (status == 200)
