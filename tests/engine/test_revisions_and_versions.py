import json

from tests.engine.scripts import APPROVAL, local_repository, survey
from tests.support.client import chain


def edit(project, path, **fields):
    project.put(path, {**project.get(path), **fields})


def test_a_run_keeps_the_template_variables_and_repository_that_it_began_with(project, tmp_path):
    for age in ("old", "new"):
        (tmp_path / age).mkdir()
        for name in ("old", "new"):
            (tmp_path / age / f"{name}.sh").write_text(f'echo "{age}/{name}.sh $STAGE" $(printf "%s\\n" "$@" | sort)')

    def values(age):
        return {"json": json.dumps({"group": age}), "env": json.dumps({"STAGE": age})}

    group = project.post("/environment", {"name": "group", **values("old")})["id"]
    repository = local_repository(project, tmp_path / "old")
    template = project.template(
        repository_id=repository,
        playbook="old.sh",
        environment_ids=[group],
        survey_vars=survey(v={"default_value": "old"}),
    )
    workflow = project.workflow({"gate": APPROVAL, "work": {"template_id": template}}, chain("gate", "work"))
    before = project.start(workflow)
    edit(project, f"/environment/{group}", **values("new"))
    edit(project, f"/repositories/{repository}", git_url=str(tmp_path / "new"))
    edit(project, f"/templates/{template}", playbook="new.sh", survey_vars=survey(v={"default_value": "new"}))
    for run, age in ((before, "old"), (project.start(workflow), "new")):
        run.decide("gate")
        run.ends()
        assert run.task("work").log() == f"{age}/{age}.sh {age} group={age} v={age}\n"


def test_a_queued_task_keeps_the_script_that_it_was_started_with(project, tmp_path):
    template = project.template(
        f"until [ -e {tmp_path}/gate ]; do sleep 0.05; done; echo old", allow_parallel_tasks=False
    )
    tasks = [project.start_task(template), project.start_task(template)]
    edit(project, f"/templates/{template}", script="echo new")
    (tmp_path / "gate").touch()
    tasks[1].ends()
    assert [task.log() for task in tasks] == ["old\n", "old\n"]


def test_a_run_keeps_its_revision_when_the_workflow_is_saved_again(project):
    workflow = project.workflow({"gate": APPROVAL, "old": project.task_node("true")}, chain("gate", "old"))
    before = project.start(workflow)
    before.reaches("gate", "waiting")
    edit(project, f"/workflows/{workflow}", nodes=[{"id": 1, "key": "new", **project.task_node("false")}], edges=[])
    after = project.start(workflow)
    before.decide("gate")
    assert (before.ends()["status"], after.ends()["status"]) == ("success", "failed")
    assert (before.get()["revision"], before.statuses()) == (1, {"gate": "success", "old": "success"})
    assert (after.get()["revision"], after.statuses()) == (2, {"new": "failed"})


def test_each_run_takes_the_next_version_whatever_became_of_the_last(project):
    node = {**project.task_node('echo "$SEMAPHORE_WORKFLOW_VERSION"; false'), "task_params": {"version": "the node's"}}
    workflow = project.workflow({"work": node}, start_version="v1.09")
    first = project.start(workflow)
    assert first.ends()["status"] == "failed"
    runs = [first, project.start(workflow), project.start(workflow)]
    edit(project, f"/workflows/{workflow}", start_version="v2.0")
    for run, version in zip([*runs, project.start(workflow)], ["v1.09", "v1.10", "v1.11", "v2.0"], strict=True):
        assert (
            run.ends()["version"] == run.task("work").get()["version"] == run.task("work").log().split()[0] == version
        )


def test_without_a_start_version_a_run_has_none_and_the_nodes_applies(project):
    node = {**project.task_node('echo "${SEMAPHORE_WORKFLOW_VERSION-unset}"'), "task_params": {"version": "7"}}
    run = project.run({"work": node})
    assert "version" not in run.ends()
    assert (run.task("work").get()["version"], run.task("work").log()) == ("7", "unset\n")
