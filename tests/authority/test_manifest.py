"""What was approved is what runs."""

import json

import pytest

from tests.nodes.authoring import resave
from tests.nodes.trees import Step, child_of, ends, flattened, if_, save, start, step, try_
from tests.rest.helpers import refused
from tests.support.command_line import CommandLine
from tests.support.git import Repository, add_repository, script_template
from tests.support.waiting import eventually


def gate(**fields):
    return step("gate", "approval").having(**fields)


@pytest.fixture
def repository(tmp_path):
    return Repository(tmp_path / "repository", {"run.sh": "echo approved"})


@pytest.fixture
def deploy(project, repository):
    return Step("deploy", {"template_id": script_template(project, repository.url, "main")})


def commits(manifest):
    return [each.get("commit") for each in manifest["repositories"]]


def secret(name, value, **more):
    return {"name": name, "secret": value, "type": "env", "operation": "create", **more}


@pytest.mark.both_databases
def test_a_push_after_the_approval_opened_changes_nothing(admin, project, repository, deploy, tmp_path):
    run, seen = start(project, gate(), deploy), repository.head
    run.reaches("gate", "waiting")
    (card,) = [each for each in admin.get("/user/approvals") if each["workflow_run_id"] == run.id]
    assert commits(card["manifest"]) == commits(run.get()["manifest"]) == [seen]
    assert f"(main) at {seen[:12]}" in CommandLine(tmp_path, admin)("show", run.id).stdout
    repository.commit({"run.sh": "echo pushed later"})
    run.decide("gate")
    ends(run, "success")
    assert (run.task("deploy").get()["commit_hash"], commits(run.get("/manifest"))) == (seen, [seen])
    assert "approved" in run.task("deploy").log()


def test_all_that_lies_behind_it_is_fixed_across_subflows_and_clean_ups(project, repository, deploy, tmp_path):
    repository.git("tag", "--annotate", "--message=v1", "v1")
    other = Repository(tmp_path / "other", {"run.sh": "true", "hosts": "localhost ansible_connection=local"})
    inventory = {
        "name": "hosts",
        "type": "file",
        "inventory": "hosts",
        "repository_id": add_repository(project, other.url),
    }
    play = project.template("- hosts: all\n", app="ansible", inventory_id=project.post("/inventory", inventory)["id"])
    tagged = Step("tagged", {**deploy.fields, "task_params": {"git_branch": "v1"}})
    unreachable = Step("elsewhere", {"template_id": script_template(project, f"file://{tmp_path}/gone")})
    asking, deploying = save(project, if_("true")(then=[gate()], else_=[unreachable])), save(project, deploy)
    body = [step("ask", "subflow", workflow_id=asking), step("sub", "subflow", workflow_id=deploying)]
    run = start(project, try_()(body=body, finally_=[tagged]), Step("play", {"template_id": play}))
    (child := child_of(project, asking)).reaches("gate", "waiting")
    manifest = child.get("/manifest")
    assert commits(manifest) == [repository.head, repository.head, other.head, None]
    assert [each["id"] for each in manifest["workflows"]] == [run.started["workflow_template_id"], asking, deploying]
    run.stop()


def test_an_approval_waits_until_the_commit_is_known_and_says_why(project, repository):
    deploy = Step("deploy", {"template_id": script_template(project, repository.url, "release")})
    run, impatient = start(project, gate(), deploy), start(project, gate(approval_timeout=1), deploy)
    assert "(release) is known. It has no such branch or tag." in run.reaches("gate", "waiting")["why"]
    assert (run.get("/approvals"), run.get()["run"]["status"]) == ([], "running")
    refused(run.request("POST", "/approvals/1", {"status": "approved"}), 404)
    ends(impatient, "failed", gate="failed:timeout", deploy="skipped")
    repository.git("branch", "release")
    eventually(lambda: run.get("/approvals"))
    run.decide("gate")
    ends(run, "success", deploy="success")


def test_a_folder_is_marked_as_not_fixed(project, repository):
    run = start(project, gate(), Step("deploy", {"template_id": script_template(project, str(repository.path))}))
    run.reaches("gate", "waiting")
    manifest = run.get()["manifest"]
    assert manifest["repositories"][0]["in_place"] and "is not fixed" in manifest["summary"][0]
    run.stop()


def test_roles_that_may_float_are_marked(project, repository):
    inventory = project.post("/inventory", {"name": "hosts", "inventory": "localhost"})["id"]
    for skips in (False, True):
        fields = {"app": "ansible", "inventory_id": inventory, "task_params": {"skip_galaxy_install": skips}}
        run = start(project, gate(), Step("play", {"template_id": script_template(project, repository.url, **fields)}))
        assert any("Ansible roles" in line for line in run.get("/manifest")["summary"]) != skips
        run.stop()


def test_a_secret_added_while_it_waits_is_not_delivered_and_a_changed_value_is(project):
    fields = {"name": "site", "env": json.dumps({"TARGET": "staging"}), "secrets": [secret("TOKEN", "old-token")]}
    group = project.post("/environment", fields)
    template = project.template('echo "to $TARGET with ${#TOKEN}"', environment_ids=[group["id"]])
    run = start(project, gate(), Step("deploy", {"template_id": template}))
    run.reaches("gate", "waiting")
    (token,) = project.get(f"/environment/{group['id']}")["secrets"]
    changes = [secret("TARGET", "production"), secret("TOKEN", "a-longer-token", id=token["id"], operation="update")]
    project.put(f"/environment/{group['id']}", {"id": group["id"], "project_id": project.id, "secrets": changes})
    (shown,) = run.get("/manifest")["variable_groups"]
    assert (shown["env"], shown["secrets"]) == ({"TARGET": "staging"}, ["TOKEN"])
    run.decide("gate")
    ends(run, "success")
    assert "to staging with 14" in run.task("deploy").log()


@pytest.mark.parametrize("change", [{"operation": "delete"}, {"operation": "update", "name": "OTHER"}])
def test_a_secret_removed_while_it_waits_does_not_uncover_the_plain_value(project, change):
    fields = {"name": "site", "env": json.dumps({"TARGET": "production"}), "secrets": [secret("TARGET", "staging")]}
    group = project.post("/environment", fields)
    template = project.template('echo "to $TARGET"', environment_ids=[group["id"]])
    run = start(project, gate(), Step("deploy", {"template_id": template}))
    (stored,) = project.get(f"/environment/{group['id']}")["secrets"]
    edit = {"id": group["id"], "project_id": project.id, "secrets": [{"id": stored["id"], **change}]}
    project.put(f"/environment/{group['id']}", edit)
    run.decide("gate")
    assert '"TARGET" of the variable group "site" was removed' in ends(run, "failed")["deploy"]["error"]
    assert "to production" not in run.task("deploy").log()
    assert refused(run.request("POST", "/rerun", {"mode": "failed"}), 400, "TARGET")["needs_latest"]


def test_a_start_from_a_stale_page_is_refused(project, deploy):
    workflow_id = save(project, gate(), deploy)
    assert resave(project, workflow_id, *flattened(deploy)).is_success
    answer = project.request("POST", f"/workflows/{workflow_id}/runs", {"revision": 1})
    assert refused(answer, 409, "revision 2")["revision"] == 2
    assert project.get(f"/workflows/{workflow_id}/runs") == []
    assert project.request("POST", f"/workflows/{workflow_id}/runs", {"revision": 2}).status_code == 201
