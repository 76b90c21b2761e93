"""Reruns on a real server. Each one is checked against its own preview."""

import pytest

from tests.nodes.authoring import resave
from tests.nodes.trees import (
    Step,
    calculation,
    child_of,
    ends,
    flattened,
    if_,
    loop,
    ok,
    parallel,
    save,
    start,
    step,
    task,
    try_,
    url_of,
    wait,
)
from tests.recovery.rerunning import gate, refusal, rerun, succeeds_as_previewed
from tests.rest.helpers import browser, new_user
from tests.support.client import Run
from tests.support.git import Repository, script_template
from tests.support.waiting import eventually


def test_a_retry_and_a_rerun_get_the_same_inputs_and_version(project, site):
    deploy = site.task("deploy", "image", "region", tag="{{nodes.build.image}}").having(retry={"attempts": 2})
    steps = site.task("build", outputs={"image": "v7"}), ok(), deploy
    fields = {"survey_vars": [{"name": "region"}], "start_version": "1.0"}
    nodes, edges = flattened(*steps)
    nodes["deploy"]["survey_inputs"] = [{"var": "region", "workflow_var": "region"}]
    workflow_id = project.workflow(nodes, edges, **fields)
    site.breaks("deploy-v7-eu-v7")
    first = project.start(workflow_id, {"region": "eu"})
    ends(first, "failed")
    assert site.ran() == ["build", "deploy-v7-eu-v7", "deploy-v7-eu-v7"]
    other = project.start(workflow_id, {"region": "us"})
    other.ends()
    site.ran()

    second = rerun(first)
    assert f"Run #{other.id}" in second.preview["warnings"][0]
    kept = ends(second, "failed")["build"]
    assert (kept["kept_from_run_id"], kept["task"]["id"]) == (first.id, first.task("build").id)
    assert second.get("/artifacts") == {"image": "v7"}
    assert f"#{second.id}" in refusal(first, 409, mode="failed")

    site.breaks()
    first.task("build").delete()
    third = rerun(second)
    assert succeeds_as_previewed(third)["build"]["kept_from_run_id"] == first.id
    assert site.ran() == ["deploy-v7-eu-v7"] * 3
    assert [third.started[name] for name in ("version", "rerun_of_run_id", "rerun_mode")] == [
        "1.0",
        second.id,
        "failed",
    ]
    assert "Nothing failed" in refusal(third, 400, mode="failed")

    whole = rerun(third, mode="all")
    succeeds_as_previewed(whole)
    assert (site.ran(), whole.started["version"]) == (["build", "deploy-v7-eu-v7"], "1.0")
    assert project.start(workflow_id, {"region": "eu"}).started["version"] == "1.2"


def test_an_approval_is_asked_again_and_a_no_or_a_stop_loses_nothing(project, site):
    asking = step("lock", "lock", name="x")(body=[if_("true")(then=[site.task("plan"), gate(), site.task("apply")])])
    site.breaks("verify")
    run = start(project, asking, site.task("record"), site.task("verify"))
    run.decide("gate")
    ends(run, "failed")
    site.breaks()
    site.ran()

    run = rerun(run)
    run.reaches("gate", "waiting")
    assert [lock["holder"]["run_id"] for lock in project.get("/locks")] == [run.id]
    run.decide("gate", "rejected")
    ends(run, "failed", plan="success", apply="skipped", record="skipped", verify="skipped")
    run = rerun(run)
    run.reaches("gate", "waiting")
    assert "has not ended" in refusal(run, 400, mode="failed")
    run.stop()
    run.ends()
    assert site.ran() == []
    run = rerun(run)
    run.decide("gate")
    succeeds_as_previewed(run)
    assert site.ran() == ["verify"]


def test_passes_are_kept_until_their_items_are_made_again(project, site):
    each = loop("{{nodes.hosts}}", collect="scopes.loop.item").having(retry={"attempts": 2})
    body = [site.task("drain", host="{{scopes.loop.item}}"), site.task("patch", host="{{scopes.loop.item}}")]
    site.breaks("patch-b")
    run = start(project, calculation("hosts", '["a", "b", "c"]'), each(body=body))
    ends(run, "failed")
    site.breaks()
    site.ran()
    run = rerun(run)
    assert succeeds_as_previewed(run)["loop"]["result"]["results"] == ["a", "b", "c"]
    assert site.ran() == ["patch-b", "drain-c", "patch-c"]
    succeeds_as_previewed(rerun(run, "hosts"))
    assert len(site.ran()) == 6


def test_what_a_rollback_may_have_undone_is_not_kept(project, site):
    guarded = try_()(body=[site.task("deploy"), site.task("check")], catch=[site.task("rollback")])
    site.breaks("check")
    run = start(project, site.task("build"), guarded)
    ends(run, "failed")
    site.breaks()
    site.ran()
    succeeds_as_previewed(rerun(run))
    assert site.ran() == ["deploy", "check"]

    site.breaks("check")
    steps = [site.task(key) for key in ("build", "deploy", "check")]
    run = start(project, *steps, ok().when("on_failure"), site.task("rollback"))
    ends(run, "failed", rollback="success")
    site.breaks()
    site.ran()
    assert '"rollback" ran after a failure' in refusal(run, 400, mode="failed")
    assert "may never get there" in refusal(run, 400, mode="failed", **{"from": "rollback"})
    assert '"typo" is not one' in refusal(run, 400, mode="failed", **{"from": "typo"})
    succeeds_as_previewed(rerun(run, "deploy"), rollback="skipped")
    assert site.ran() == ["deploy", "check"]


def test_whatever_has_effects_behind_an_always_edge_may_have_undone_the_rest(project, site):
    def failed_before(last):
        run = start(project, site.task("build"), site.task("test"), last.when("always"))
        ends(run, "failed")
        return run

    site.breaks("test")
    request = step("last", "request", method="DELETE", url=str(project.http.base_url.join("ping")))
    removed, requested, noted = map(failed_before, (site.task("last"), request, calculation("last", "1")))
    site.breaks()
    site.ran()
    for run in (removed, requested):
        assert '"last" ran after a failure' in refusal(run, 400, mode="failed")
    succeeds_as_previewed(rerun(removed, "build"))
    assert site.ran() == ["build", "test", "last"]
    succeeds_as_previewed(rerun(noted))
    assert site.ran() == ["test"]


def test_a_success_is_not_kept_behind_a_rollback_in_a_subflow_that_keeps_nothing(project, site):
    child = save(project, gate().having(allow_failure=True), site.task("rollback").when("on_failure"))

    def answer(verdict):
        asking = eventually(lambda: project.get(f"/workflows/{child}/runs", status="approval"))
        Run(project, asking[0]).decide("gate", verdict)

    site.breaks("verify")
    run = start(project, step("sub", "subflow", workflow_id=child), site.task("migrate"), site.task("verify"))
    answer("approved")
    ends(run, "failed")
    site.breaks()
    run = rerun(run)
    answer("rejected")
    ends(run, "failed", migrate="failed:rejected", verify="skipped")
    assert site.ran() == ["migrate", "verify", "rollback"]


@pytest.mark.parametrize("in_subflow", [False, True])
def test_a_success_is_not_kept_behind_a_rollback_that_a_no_sets_off_in_the_rerun(project, site, in_subflow):
    guarded = try_(recover=True)(body=[gate(), site.task("deploy")], catch=[site.task("rollback")])
    child = in_subflow and save(project, guarded)

    def answer(run, verdict):
        if in_subflow:
            run = Run(project, eventually(lambda: project.get(f"/workflows/{child}/runs", status="approval"))[0])
        run.decide("gate", verdict)

    first = step("sub", "subflow", workflow_id=child) if in_subflow else guarded
    site.breaks("verify")
    run = start(
        project, site.task("build"), first, site.task("migrate").having(retry={"attempts": 2}), site.task("verify")
    )
    answer(run, "approved")
    ends(run, "failed")
    site.breaks()
    site.ran()

    answer(run := rerun(run), "rejected")
    assert "may have undone" in ends(run, "failed", migrate="failed:rejected", verify="skipped")["migrate"]["error"]
    assert site.ran() == ["rollback"]
    answer(run := rerun(run), "approved")
    succeeds_as_previewed(run)
    assert site.ran() == ["deploy", "migrate", "verify"]


def test_a_subflow_keeps_its_own_successes_and_asks_its_own_approvals(project, site):
    ending = if_("true")(then=[step("end", "end", output="{{nodes.one.name}}")])
    child = save(project, site.task("one", outputs={"name": "x"}), gate(), site.task("two"), ending)

    def approve_newest():
        def waiting():
            return project.get(f"/workflows/{child}/runs", status="approval")

        (newest := Run(project, eventually(waiting)[0])).decide("gate")
        return newest

    site.breaks("two")
    run = start(project, step("sub", "subflow", workflow_id=child), site.task("last", name="{{nodes.sub}}"))
    first_child = approve_newest()
    ends(run, "failed")
    assert f"Rerun its parent, run #{run.id}" in refusal(first_child, 400, mode="failed")
    site.breaks("last-x")
    run = rerun(run)
    assert approve_newest().started["rerun_of_run_id"] == first_child.id
    ends(run, "failed")
    site.breaks()
    run = rerun(run)
    approve_newest()
    succeeds_as_previewed(run)
    assert site.ran() == ["one", "two", "two", "last-x", "last-x"]


def test_what_the_run_went_on_without_stays_as_it_was(project, site):
    optional = site.task("optional").having(allow_failure=True, retry={"attempts": 2})
    race = parallel("race")(a=[gate()], b=[site.task("loser"), wait()]).when("always")
    site.breaks("optional", "last")
    run = start(project, optional, race, site.task("migrate"), site.task("last"))
    url_of(run)
    run.decide("gate")
    ends(run, "failed")
    site.breaks()
    site.ran()
    run = rerun(run)
    run.reaches("gate", "waiting")
    assert run.reaches("wait", "stopped") and run.statuses()["optional"] == "failed"
    run.decide("gate")
    succeeds_as_previewed(run, optional="failed:failed")
    assert site.ran() == ["last"]


def test_it_has_the_old_revision_and_commits_down_to_a_subflow_that_repeats_whole(project, tmp_path):
    code = Repository(tmp_path / "code", {"run.sh": "echo old code"})
    script = Step("script", {"template_id": script_template(project, code.url)})
    steps = script, step("sub", "subflow", workflow_id=(child := save(project, script)))
    workflow_id = save(project, *steps)
    run = project.start(workflow_id)
    ends(run, "success")
    code.commit({"run.sh": "echo new code"})
    assert resave(project, workflow_id, *flattened(ok())).is_success

    for start_at, mode in ((None, "all"), ("script", "failed")):
        run = rerun(run, start_at, mode)
        assert "edited since" in run.preview["warnings"][0]
        succeeds_as_previewed(run)
        assert all("old code" in each.task("script").log() for each in (run, child_of(project, child)))

    project.delete(f"/workflows/{child}")
    assert "has been deleted" in refusal(run, 400, mode="all")


def test_whoever_started_any_of_the_tries_counts_as_self(server, admin, project, site):
    ana, ben = (member(server, admin, project) for _ in range(2))
    site.breaks("deploy")
    run = start(project, gate(allow_self_approval=False), site.task("deploy"))

    def vote(client):
        gate_id = run.reaches("gate", "waiting")["node"]["id"]
        return client.request("POST", f"{run.prefix}/approvals/{gate_id}", {"status": "approved"}).status_code

    assert vote(ana) == 200
    ends(run, "failed")
    site.breaks()
    run = rerun(run, by=ana)
    assert [vote(client) for client in (admin, ana, ben)] == [403, 403, 200]
    succeeds_as_previewed(run)


def member(server, admin, project):
    user = new_user(admin)
    project.post("/users", {"user_id": user["id"], "role": "task_runner"})
    return browser(server, user["username"])


def test_a_rerun_counts_towards_max_active_runs_and_a_repeated_request_starts_one(project):
    run = project.run(*flattened(wait()), max_active_runs=1)
    run.stop()
    run.ends()
    assert '"from" goes with' in refusal(run, 400, mode="all", **{"from": "wait"})
    assert '"mode"' in refusal(run, 400, mode="some")
    once = [run.post("/rerun", {"mode": "failed"}, headers={"Idempotency-Key": "k"}) for _ in range(2)]
    assert once[0]["id"] == once[1]["id"]
    assert "max_active_runs" in refusal(run, 429, mode="all")
    Run(project, once[0]).stop()


def test_a_subflow_that_only_a_later_attempt_reached_is_picked_up(project, site, tmp_path):
    inner = save(project, site.task("build"), site.task("deploy"))
    fails_once = task(project, "warm", f"test -e {tmp_path}/warm || ! touch {tmp_path}/warm")
    site.breaks("deploy")
    run = start(
        project, try_().having(retry={"attempts": 2})(body=[fails_once, step("sub", "subflow", workflow_id=inner)])
    )
    ends(run, "failed")
    site.breaks()
    assert site.ran() == ["build", "deploy"]
    succeeds_as_previewed(rerun(run))
    assert site.ran() == ["deploy"]
