"""Build and deploy templates."""

import pytest

from tests.rest.helpers import refused
from tests.support.client import Task, chain

SHOW = 'echo "type=$SEMAPHORE_TASK_TYPE in=$SEMAPHORE_TASK_INCOMING_VERSION out=$SEMAPHORE_TASK_TARGET_VERSION."'


@pytest.fixture
def build(project):
    return project.template(f'{SHOW}; test "$1" != fail=yes', type="build", start_version="1.09-rc")


def deploy_of(project, build, **fields):
    return project.template(SHOW, type="deploy", build_template_id=build, **fields)


def ended(project, template, status="success", **fields):
    (task := project.start_task(template, **fields)).reaches(status)
    return task


def tasks_of(project, template):
    return [Task(project, task["id"]) for task in project.get(f"/templates/{template}/tasks")]


def test_each_build_takes_the_next_version_and_a_deploy_the_newest_success(project, build):
    first, _ = ended(project, build), ended(project, build)
    failed = ended(project, build, "error", environment='{"fail": "yes"}')
    assert [task.get()["version"] for task in tasks_of(project, build)] == ["1.11-rc", "1.10-rc", "1.09-rc"]
    assert "type=build in= out=1.09-rc." in first.log()
    deploy = deploy_of(project, build)
    assert "type=deploy in=1.10-rc out=." in ended(project, deploy).log()
    assert "in=1.09-rc" in ended(project, deploy, build_task_id=first.id).log()
    refused(project.request("POST", "/tasks", {"template_id": deploy, "build_task_id": failed.id}), 400, "successful")


def test_a_plain_template_has_no_version(project):
    task = ended(project, project.template(SHOW, start_version="1"))
    assert "type= in= out=." in task.log() and "version" not in task.get()


def test_autorun_deploys_exist_as_soon_as_the_build_has_ended(project, build):
    staging, by_hand = deploy_of(project, build, autorun=True), deploy_of(project, build)
    production = deploy_of(project, staging, autorun=True)
    before = ended(project, build)
    for template in (staging, production):
        [task] = tasks_of(project, template)
        assert task.reaches("success")["build_task_id"] == before.id
        assert "in=1.09-rc" in task.log() and f"task #{task.id}" in before.log()
        before = task
    assert not tasks_of(project, by_hand)


def test_a_failed_build_deploys_nothing(project, build):
    deploy = deploy_of(project, build, autorun=True)
    ended(project, build, "error", environment='{"fail": "yes"}')
    assert not tasks_of(project, deploy)


def test_a_deploy_that_cannot_start_harms_neither_the_build_nor_the_others(project, build):
    needy = deploy_of(project, build, autorun=True, survey_vars=[{"name": "region", "required": True}])
    guarded = deploy_of(project, build, autorun=True, workflow_only=True)
    sound = deploy_of(project, build, autorun=True)
    log = ended(project, build).log()
    assert "no value: region" in log and "workflow_only" in log
    assert not tasks_of(project, needy) and not tasks_of(project, guarded)
    tasks_of(project, sound)[0].reaches("success")


def test_in_a_workflow_only_edges_deploy_and_the_runs_version_applies(project, build):
    automatic, drawn = deploy_of(project, build, autorun=True), deploy_of(project, build)
    nodes = {"build": {"template_id": build}, "deploy": {"template_id": drawn}}
    run = project.run(nodes, chain(*nodes), start_version="7")
    assert run.ends()["status"] == "success" and not tasks_of(project, automatic)
    assert "out=7." in run.task("build").log() and "in=7 " in run.task("deploy").log()
    assert ended(project, build).get()["version"] == "1.09-rc"


def test_a_template_cannot_be_its_own_build(project, build):
    deploy = deploy_of(project, build)
    for other in (build, deploy):
        edited = {**project.get(f"/templates/{build}"), "type": "deploy", "build_template_id": other}
        refused(project.request("PUT", f"/templates/{build}", edited), 400, "leads back")
