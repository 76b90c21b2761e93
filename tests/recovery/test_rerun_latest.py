"""A rerun with the fix."""

import json

import pytest

from tests.nodes.authoring import resave
from tests.nodes.trees import Step, calculation, child_of, ends, flattened, loop, ok, save, start, step, try_
from tests.recovery.rerunning import gate, refusal, rerun, succeeds_as_previewed
from tests.rest.helpers import refused
from tests.support.command_line import CommandLine
from tests.support.git import Repository, script_template


def edit(project, path, **fields):
    project.put(path, project.get(path) | fields)


def preview(run, **body):
    return run.post("/rerun", {"mode": "failed", "dry_run": True, **body})


def actions(found):
    return {each["path"]: each["action"] for each in found["kept"] + found["would_run"]}


def changes(found):
    return " ".join(each["message"] for each in found["changes"])


def test_a_fixed_script_is_taken_only_with_latest_and_the_approval_is_asked_again(project, site):
    deploy = site.task("deploy", "image")
    run = start(project, site.task("build", outputs={"image": "v7"}), gate(), deploy)
    site.breaks("deploy-v7")
    run.decide("gate")
    ends(run, "failed")
    path = f"/templates/{deploy.fields['template_id']}"
    edit(project, path, script=f'echo "fixed $1" >> {site.directory}/log')
    assert (
        changes(preview(run))
        == changes(preview(run, latest=True))
        == f'The template "{project.get(path)["name"]}" differs in script.'
    )
    site.ran()
    again = rerun(run, latest=True)
    again.decide("gate")
    succeeds_as_previewed(again)
    assert (actions(again.preview), site.ran()) == (
        {"build": "keep", "gate": "ask", "deploy": "run"},
        ["fixed image=v7"],
    )


def test_a_success_at_an_old_commit_runs_again_unless_it_is_kept_all_the_same(admin, project, tmp_path):
    repository = Repository(tmp_path / "repository", {"build.sh": "true", "deploy.sh": "false"})
    build = script_template(project, repository.url, "main", playbook="build.sh")
    deploy = project.template(repository_id=project.get(f"/templates/{build}")["repository_id"], playbook="deploy.sh")
    folder = script_template(project, str(repository.path), playbook="build.sh")
    steps = [Step(key, {"template_id": id_}) for key, id_ in {"lint": folder, "build": build, "deploy": deploy}.items()]
    ends(run := start(project, *steps), "failed")
    assert actions(unchanged := preview(run, latest=True)) == {"lint": "keep", "build": "keep", "deploy": "run"}
    old, fix = repository.head, repository.commit({"deploy.sh": "true"})

    assert f"from {old[:12]} to {fix[:12]}" in changes(preview(run))
    assert "since the preview" in refusal(run, 409, mode="failed", latest=True, previewed=unchanged["digest"])
    found = preview(run, latest=True)
    assert actions(found) == {"lint": "keep", "build": "run", "deploy": "run"}
    assert [each["key"] for each in found["would_run"] if each["may_keep"]] == ["build"]
    assert '"deploy"' in refusal(run, 400, mode="failed", latest=True, keep=["deploy"])
    command_line = CommandLine(tmp_path, admin)
    assert "--latest takes them" in command_line("rerun", run.id, "--dry-run").stdout
    assert "--keep build" in command_line("rerun", run.id, "--latest", "--dry-run").stdout

    repository.path.rename(tmp_path / "away")
    assert "could not be looked up" in changes(preview(run))
    assert '"build" has changed is not known' in refusal(run, 503, mode="failed", latest=True)
    (tmp_path / "away").rename(repository.path)

    command_line("rerun", run.id, "--latest", "--keep", "build", "--yes", "--follow")
    tasks = project.get("/tasks")
    assert [(task["template_id"], task["commit_hash"]) for task in tasks[:1]] == [(deploy, fix)] and len(tasks) == 4


@pytest.mark.parametrize(
    ("change", "action"),
    [
        ({"json": '{"size": 2}'}, "run"),
        ({"secrets": [{"name": "TOKEN", "secret": "hunter2", "operation": "create"}]}, "run"),
        ({"name": "renamed"}, "keep"),
    ],
)
def test_a_success_is_kept_only_if_its_variables_are_the_same(project, change, action):
    group = project.post("/environment", {"name": "group", "json": '{"size": 1}'})["id"]
    build = Step("build", project.task_node("true", environment_ids=[group]))
    ends(run := start(project, build, step("boom", "boom")), "failed")
    edit(project, f"/environment/{group}", **change)
    assert actions(preview(run, latest=True))["build"] == action


def test_the_edited_workflow_is_taken_whatever_became_of_the_node_ids(project, site):
    build, test = site.task("build", outputs={"image": "v7"}), site.task("test", "image")
    site.breaks("test-v7")
    workflow_id = project.workflow(*flattened(build, test), survey_vars=[{"name": "old"}])
    ends(run := project.start(workflow_id, {"old": "1"}), "failed")
    site.ran()
    fixed = flattened(gate(), build.having(title="Build", position_x=5), site.task("check", "image"))
    assert resave(project, workflow_id, *fixed, survey_vars=[{"name": "new", "default_value": "2"}]).is_success
    again = rerun(run, latest=True)
    again.decide("gate")
    succeeds_as_previewed(again)
    assert (site.ran(), again.get()["revision"], again.started["environment"]) == (["check-v7"], 2, {"new": "2"})
    assert "from revision 1 to 2" in changes(again.preview) and '"old"' in again.preview["warnings"][0]


def test_passes_of_a_loop_in_a_subflow_are_kept_or_repeated_node_by_node(project, site):
    drain, patch = site.task("drain", host="{{scopes.loop.item}}"), site.task("patch", host="{{scopes.loop.item}}")
    site.breaks("patch-b")
    run = start(project, step("sub", "subflow", workflow_id=save(project, loop(["a", "b"])(body=[drain, patch]))))
    ends(run, "failed")
    path = f"/templates/{patch.fields['template_id']}"
    edit(project, path, script=project.get(path)["script"] + "; true")
    assert actions(preview(run, latest=True))["sub>loop/body[0]/patch"] == "run"
    site.ran()
    succeeds_as_previewed(rerun(run, latest=True, keep=["sub>loop/body[0]/patch"]))
    assert site.ran() == ["patch-b"]


def test_a_changed_decision_is_never_kept(project):
    workflow_id = save(project, calculation("risk", "1"), step("boom", "boom"))
    ends(run := project.start(workflow_id), "failed")
    resave(project, workflow_id, *flattened(calculation("risk", "9"), step("boom", "boom")))
    assert not any(each["may_keep"] for each in preview(run, latest=True)["would_run"])
    assert '"risk"' in refusal(run, 400, mode="failed", latest=True, keep=["risk"])
    assert '"latest"' in refusal(run, 400, mode="failed", keep=["risk"])


def test_a_run_that_succeeded_repeats_only_what_has_changed(project, site):
    build, deploy = site.task("build"), site.task("deploy")
    ends(run := project.start(workflow_id := save(project, build, deploy)), "success")
    refused(run.request("POST", "/rerun", {"mode": "failed", "latest": True}), 400, "none of its nodes has changed")
    resave(project, workflow_id, *flattened(build, deploy.having(task_params={"environment": json.dumps({"a": "1"})})))
    assert actions(preview(run, latest=True)) == {"build": "keep", "deploy": "run"}


def test_a_view_is_no_part_of_the_work(project):
    old, new = (project.post("/views", {"title": title, "position": 1})["id"] for title in ("old", "new"))
    build = Step("build", project.task_node("true", view_id=old))
    ends(run := start(project, build, step("boom", "boom")), "failed")
    edit(project, f"/templates/{build.fields['template_id']}", view_id=new)
    assert project.request("DELETE", f"/views/{old}").is_success
    for found in (preview(run), preview(run, latest=True)):
        assert (actions(found)["build"], changes(found)) == ("keep", "")


@pytest.mark.parametrize("read_by", ["placeholder", "expression", "mapping"])
def test_a_success_is_not_kept_once_an_input_that_it_reads_has_a_default(project, read_by):
    mapped = Step("read", project.task_node("true", survey_vars=[{"name": "size"}]))
    reader = {
        "placeholder": ok("read", "{{inputs}}"),
        "expression": calculation("read", "has(inputs.size)"),
        "mapping": mapped.having(survey_inputs=[{"var": "size", "workflow_var": "size"}]),
    }[read_by]
    graph = flattened(ok("other"), reader, step("boom", "boom"))
    workflow_id = project.workflow(*graph, survey_vars=[{"name": "size"}])
    ends(run := project.start(workflow_id), "failed", read="success")
    resave(project, workflow_id, *graph, survey_vars=[{"name": "size", "default_value": "9"}])
    assert actions(preview(run, latest=True)) == {"other": "keep", "read": "run", "boom": "run"}


def test_a_rerun_that_never_reached_its_subflow_hands_on_what_had_changed_there(project, site):
    prepare, build, deploy = site.task("prepare"), site.task("build"), site.task("deploy")
    inner = save(project, prepare, try_()(body=[ok()]), build, deploy)
    site.breaks("deploy")
    run = start(project, gate(), step("sub", "subflow", workflow_id=inner))
    run.decide("gate")
    ends(run, "failed")
    resave(project, inner, *flattened(prepare, try_()(body=[ok(), gate("added")]), build, deploy))
    edit(project, f"/templates/{build.fields['template_id']}", script="true")
    again = rerun(run, latest=True)
    again.decide("gate", "rejected")
    ends(again, "failed")
    planned = actions(again.preview)
    assert [planned[f"sub>{path}"] for path in ("prepare", "try/body[0]/added", "build")] == ["keep", "ask", "run"]
    assert actions(preview(again)) == actions(preview(again, latest=True)) == planned


def test_a_kept_subflow_is_picked_up_in_the_revision_that_kept_it(project):
    inner = save(project, ok("first"), gate(), ok("dropped"))
    nodes, edges = flattened(ok("root"), step("sub", "subflow", workflow_id=inner), ok("last"))
    run = project.start(outer := project.workflow(nodes, edges))
    child_of(project, inner).decide("gate")
    ends(run, "success")
    resave(project, inner, *flattened(ok("first"), gate()))
    resave(project, outer, {**nodes, "new": ok().fields}, [*edges, ("root", "new")])
    ends(again := rerun(run, latest=True), "success")
    assert actions(again.preview)["sub"] == "keep"
    found = actions(preview(again, **{"from": "last"}))
    assert {path: found[path] for path in found if ">" in path} == {"sub>first": "keep", "sub>gate": "ask"}
