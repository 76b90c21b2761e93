"""Nobody starts or reruns more than their role allows today."""

import json

import pytest

from tests.nodes.authoring import resave
from tests.nodes.trees import Step, boom, calculation, ends, flattened, if_, ok, save, step, task, try_
from tests.rest.helpers import refused
from tests.support.client import Run
from tests.support.waiting import eventually


def gate(approver, **policy):
    return step("gate", "approval", approvers=[approver.name], **policy)


def start_task(person, project, template_id, **fields):
    return person.sees(project).request("POST", "/tasks", {"template_id": template_id, **fields})


def edit_template(project, template_id, **fields):
    project.put(f"/templates/{template_id}", project.get(f"/templates/{template_id}") | fields)


def rerun(person, run, **body):
    return person.on(run).request("POST", "/rerun", {"mode": "all", **body})


@pytest.mark.parametrize("field", ["environment", "secret"])
def test_undeclared_variables_need_a_manager_or_the_templates_consent(project, runner, manager, refusals, field):
    template = project.template("true", survey_vars=[{"name": "size"}])
    sent = {field: json.dumps({"target": "production"})}
    assert refused(start_task(runner, project, template, **sent), 403, '"target"')["rule"] == "undeclared variables"
    assert project.get("/tasks") == [] and '"target"' in refusals()[0]
    assert start_task(runner, project, template, environment='{"size": "9"}').status_code == 201
    assert start_task(manager, project, template, **sent).status_code == 201
    edit_template(project, template, allow_undeclared_variables=True)
    assert start_task(runner, project, template, **sent).status_code == 201


def test_what_stands_behind_named_approvers_is_started_directly_only_by_a_manager(
    project, runner, approver, manager, refusals
):
    build, deploy, apologise = (task(project, key, "true") for key in ("build", "deploy", "apologise"))
    inner = save(project, deploy)
    outer = save(project, step("inner", "subflow", workflow_id=inner))
    nodes, edges = flattened(build, if_("true")(then=[gate(approver)]), step("outer", "subflow", workflow_id=outer))
    nodes["apologise"] = apologise.fields
    release = project.workflow(nodes, [*edges, ("if", "apologise", "on_failure")], name="release")
    template = deploy.fields["template_id"]

    def start_run(person, workflow_id):
        return person.sees(project).request("POST", f"/workflows/{workflow_id}/runs")

    for answer in (start_task(runner, project, template), start_run(approver, inner), start_run(runner, outer)):
        refused(answer, 403, '"gate" of the workflow "release"', "allow_direct_start")
    assert len(refusals()) == 3 and project.get("/tasks") == []
    allowed = [start_task(runner, project, each.fields["template_id"]) for each in (build, apologise)]
    allowed += [start_task(manager, project, template), start_run(manager, inner)]
    assert [answer.status_code for answer in allowed] == [201] * 4

    run = runner.sees(project).start(release)
    approver.on(run).decide("gate")
    ends(run, "success", outer="success")
    edit_template(project, template, allow_direct_start=True)
    resave(project, inner, *flattened(deploy), allow_direct_start=True)
    assert [start_task(runner, project, template).status_code, start_run(runner, inner).status_code] == [201, 201]


@pytest.mark.parametrize(("policy", "status"), [({}, 201), ({"quorum": 2}, 403), ({"allow_self_approval": False}, 403)])
def test_a_gate_is_an_approval_that_the_person_could_not_pass_alone(project, runner, policy, status):
    deploy, asking = task(project, "deploy", "true"), save(project, step("gate", "approval", **policy))
    save(project, step("ask", "subflow", workflow_id=asking), deploy)
    assert start_task(runner, project, deploy.fields["template_id"]).status_code == status


def test_a_build_does_not_autorun_a_deploy_past_its_gate(project, runner, approver, refusals):
    build = project.template("true", type="build", start_version="1")
    deploy = project.template("true", type="deploy", build_template_id=build, autorun=True)
    save(project, gate(approver), Step("deploy", {"template_id": deploy}))
    (built := runner.sees(project).start_task(build)).reaches("success")
    assert "stands behind the approval" in built.log()
    assert len(project.get("/tasks")) == len(refusals()) == 1


TIGHTENED = {
    "a new approval": lambda who, deploy: ([deploy], [gate(who), deploy]),
    "named approvers": lambda who, deploy: ([step("gate", "approval"), deploy], [gate(who), deploy]),
    "a stricter edge": lambda who, deploy: ([gate(who), deploy.when("always")], [gate(who), deploy]),
    "a wider condition": lambda who, deploy: tuple([if_(test)(then=[gate(who)]), deploy] for test in ("false", "true")),
    "a calculation that the condition reads": lambda who, deploy: tuple(
        [calculation("risky", test), if_("nodes.risky")(then=[gate(who)]), deploy] for test in ("false", "true")
    ),
}


@pytest.mark.parametrize("inside_a_subflow", [False, True])
@pytest.mark.parametrize("change", TIGHTENED)
def test_a_rerun_does_not_go_round_a_gate_that_came_later(
    project, runner, approver, manager, refusals, change, inside_a_subflow
):
    before, after = TIGHTENED[change](approver, task(project, "deploy", "true"))
    edited = save(project, *before)
    run = runner.sees(project).start(
        save(project, step("sub", "subflow", workflow_id=edited)) if inside_a_subflow else edited
    )
    run.request("POST", "/stop")
    run.ends()
    assert resave(project, edited, *flattened(*after)).is_success
    for dry_run in (True, False):
        assert refused(rerun(runner, run, dry_run=dry_run), 403, "latest")["needs_latest"]
    assert len(refusals()) == 1
    assert rerun(manager, run, dry_run=True).status_code == 200
    tasks = project.get("/tasks")
    again = Run(project, rerun(runner, run, latest=True).json())
    eventually(lambda: project.get(f"/workflows/{edited}/runs", status="approval"))
    assert project.get("/tasks") == tasks
    again.stop()


def test_a_rerun_does_not_run_a_template_that_has_moved_behind_the_gate(project, runner, approver):
    one, other = project.task_node("true"), project.task_node("true")
    workflow_id = save(project, Step("first", one), gate(approver), Step("second", other))
    (run := runner.sees(project).start(workflow_id)).stop()
    run.ends()
    resave(project, workflow_id, *flattened(Step("first", other), gate(approver), Step("second", one)))
    assert refused(rerun(runner, run), 403, "latest")["needs_latest"]


def test_a_rerun_needs_no_manager_for_an_edit_that_leaves_the_gates_alone(project, runner, approver):
    workflow_id = save(project, gate(approver), ok(value=1))
    (run := runner.sees(project).start(workflow_id)).stop()
    run.ends()
    resave(project, workflow_id, *flattened(gate(approver).having(approval_message="Sure?"), ok(value=2)))
    assert rerun(runner, run, dry_run=True).status_code == 200


def test_a_rerun_has_neither_an_input_nor_a_template_that_was_taken_away(project, runner, approver):
    def targets(*names):
        return [{"name": "target", "type": "enum", "values": [{"name": name, "value": name} for name in names]}]

    deploy = task(project, "deploy", "true")
    workflow_id = project.workflow(*flattened(deploy), survey_vars=targets("test", "prod"))
    (run := runner.sees(project).start(workflow_id, {"target": "prod"})).ends()
    resave(project, workflow_id, *flattened(deploy), survey_vars=targets("test"))
    refused(rerun(runner, run), 403, "inputs")
    refused(rerun(runner, run, latest=True), 400, "inputs")
    resave(project, workflow_id, *flattened(ok()), survey_vars=targets("test", "prod"))
    save(project, gate(approver), deploy)
    refused(rerun(runner, run), 403, "now stands behind")


def test_a_gate_added_inside_a_branch_that_had_succeeded_is_asked(project, runner, approver):
    workflow_id = save(project, try_()(body=[ok()]), boom())
    (run := runner.sees(project).start(workflow_id)).ends()
    resave(project, workflow_id, *flattened(try_()(body=[ok(), gate(approver)]), task(project, "boom", "true")))
    again = Run(project, rerun(runner, run, mode="failed", latest=True).json())
    approver.on(again).decide("gate", "rejected")
    ends(again, "failed", ok="success", boom="skipped")


@pytest.mark.parametrize("shape", ["always asked", "in a branch", "in a subflow's branch", "after a failure"])
def test_an_old_result_does_not_decide_whether_the_fix_needs_an_approval(project, runner, approver, manager, shape):
    build, asked_or_not = task(project, "build", "true"), if_("false")(then=[gate(approver)])
    nodes, edges = flattened(build, boom())
    more, inner = flattened(
        {
            "always asked": gate(approver),
            "in a branch": asked_or_not,
            "in a subflow's branch": step("sub", "subflow", workflow_id=save(project, asked_or_not)),
            "after a failure": gate(approver),
        }[shape]
    )
    way_in = ("build", "gate", "on_failure") if shape == "after a failure" else ("boom", next(iter(more)))
    (run := project.run(nodes | more, [*edges, *inner, way_in])).ends()
    edit_template(project, build.fields["template_id"], script="true; true")
    asking = {"mode": "failed", "latest": True, "dry_run": True}
    may_keep = shape == "always asked"
    assert rerun(runner, run, **asking).json()["would_run"][0]["may_keep"] == may_keep
    assert rerun(runner, run, **asking, keep=["build"]).status_code == (200 if may_keep else 403)
    assert [each["key"] for each in rerun(manager, run, **asking, keep=["build"]).json()["kept"]] == ["build"]


def test_an_approver_cannot_rerun_where_that_would_leave_too_few(project, runner, approver, manager):
    asking = save(project, step("gate", "approval", approvers=[approver.name, manager.name], quorum=2))
    (run := runner.sees(project).start(save(project, step("ask", "subflow", workflow_id=asking), ok()))).stop()
    run.ends()
    for body in ({"dry_run": True}, {"mode": "failed"}, {"latest": True}):
        refused(rerun(approver, run, **body), 400, '"ask>gate"', "too few")
    assert rerun(runner, run, dry_run=True).status_code == 200


def test_an_exemption_that_was_cleared_is_gone_from_old_runs_too(server, project):
    script = f"ls {server.data_dir} | grep -q signalbox || ls {server.data_dir} | grep -q key"
    template = project.template(script, unisolated=True)
    workflow_id = save(project, step("gate", "approval"), Step("peek", {"template_id": template}))
    old, waiting = project.start(workflow_id), project.start(workflow_id)
    old.decide("gate")
    ends(old, "success")
    edit_template(project, template, unisolated=False)
    for run in (waiting, Run(project, old.post("/rerun", {"mode": "all"}))):
        run.decide("gate")
        ends(run, "failed", peek="failed:failed")
