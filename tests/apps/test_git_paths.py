"""Repositories that are given by a path: a bare one is checked out, and a folder has no branch or commit to choose."""

import pytest

from tests.nodes.trees import Step, ends, start, step
from tests.rest.helpers import refused
from tests.support.client import graph
from tests.support.command_line import CommandLine
from tests.support.git import Repository, add_repository, script_template
from tests.support.terraform import fails, succeeds

FOLDER = "is a folder, which is used as it is"


@pytest.fixture
def repository(tmp_path):
    return Repository(tmp_path / "repository", {"run.sh": "cat version", "version": "approved"})


def behind_a_gate(project, template, **params):
    run = start(project, step("gate", "approval"), Step("deploy", {"template_id": template, "task_params": params}))
    run.reaches("gate", "waiting")
    return run


@pytest.mark.parametrize("name", ["app.git", "no suffix %41"])
def test_a_bare_repository_is_checked_out_and_fixed_before_an_approval(admin, project, repository, tmp_path, name):
    repository.git("clone", "--bare", ".", bare := str(tmp_path / name))
    run, seen = behind_a_gate(project, script_template(project, bare)), repository.head
    (listed,) = run.get("/manifest")["repositories"]
    assert (listed["url"], listed["in_place"], listed["commit"]) == (bare, False, seen)
    repository.commit({"version": "pushed later"})
    repository.git("push", bare, "main")
    run.decide("gate")
    ends(run, "success")
    assert "approved" in run.task("deploy").log()
    script_template(project, bare, "missing")
    said = CommandLine(tmp_path, admin)("doctor", "--project", project.id, code=1).stdout
    assert "can be read" in said and "no branch or tag missing" in " ".join(said.split())


def test_the_commit_that_is_fixed_for_a_full_ref_is_the_one_that_a_checkout_finds(project, repository):
    repository.git("tag", "--annotate", "--message=Release", "same")
    expected = {"refs/tags/same": repository.head, "refs/pull/1/head": repository.commit({"version": "proposed"})}
    repository.git("update-ref", "refs/pull/1/head", "HEAD")
    repository.git("reset", "--hard", "HEAD~")
    expected |= dict.fromkeys(("same", "refs/heads/same"), repository.commit({"version": "two"}))
    repository.git("branch", "same")
    template = script_template(project, repository.url)
    for ref, commit in expected.items():
        run = behind_a_gate(project, template, git_branch=ref)
        assert run.get("/manifest")["repositories"][0]["commit"] == commit
        run.decide("gate")
        assert run.task("deploy").reaches("success")["commit_hash"] == commit


def test_a_folder_with_the_name_of_a_bare_repository_stays_a_folder(project, tmp_path):
    (folder := tmp_path / "plain.git").mkdir()
    (folder / "run.sh").write_text("pwd")
    assert str(folder) in succeeds(project.start_task(script_template(project, str(folder))))


def test_a_branch_or_a_commit_of_a_folder_is_refused(project, repository):
    source = {"repository_id": add_repository(project, str(repository.path), "main"), "playbook": "run.sh"}
    own = {"template_id": project.template(**source, allow_override_branch_in_task=True)}
    trial = {**own, "task_params": {"git_branch": "trial"}}
    extracted = [{"key": "after", "variable": "commit_hash", "variable_type": "task"}]
    for path, body in [
        ("/tasks", {**own, "git_branch": "trial"}),
        ("/tasks", {**own, "commit_hash": repository.head}),
        ("/templates", {"name": "other", "app": "bash", **source, "git_branch": "trial"}),
        ("/workflows", graph({"a": trial})),
        ("/schedules", {"name": "yearly", "cron_format": "0 0 1 1 *", **trial}),
        ("/integrations", {"name": "push", **trial}),
        ("/integrations", {"name": "push", **own, "extract_values": extracted}),
    ]:
        refused(project.request("POST", path, body), 400, FOLDER)
    assert "approved" in succeeds(project.start_task(own["template_id"], git_branch="main"))


def test_a_repository_that_became_a_folder_refuses_the_branches_that_were_saved(project, repository):
    template = script_template(project, repository.url, git_branch="trial")
    workflow = project.workflow({"a": {"template_id": template}})
    (stored,) = project.get("/repositories")
    project.put(f"/repositories/{stored['id']}", {**stored, "git_url": str(repository.path)})
    refused(project.request("POST", "/tasks", {"template_id": template}), 400, FOLDER)
    refused(project.request("POST", f"/workflows/{workflow}/runs"), 400, FOLDER)


def test_a_folder_that_takes_the_place_of_an_approved_commit_is_not_run(project, repository, tmp_path):
    repository.git("clone", "--bare", ".", str(bare := tmp_path / "app"))
    run = behind_a_gate(project, script_template(project, str(bare)))
    bare.rename(tmp_path / "gone")
    repository.path.rename(bare)
    run.decide("gate")
    assert FOLDER in fails(run.task("deploy"))
