"""A task is stopped while its runner is cut off. Nothing that follows it may overlap with its process."""

from tests.durability.probes import Probe, delay, is_alive
from tests.nodes.trees import Step, ends, parallel, save, start, step, task, try_
from tests.support.runner import register
from tests.support.waiting import eventually


def test_what_follows_waits_for_the_runner_or_a_forced_stop(project, admin, start_runner, tmp_path):
    registration = register(admin, project)
    runner, (tag,) = start_runner(registration["token"]), registration["tags"]
    probes = {name: Probe(tmp_path / name) for name in ("stop", "subflow", "race", "alone", "forced")}

    def work(name, **fields):
        return Step("work", probes[name].node(project, runner_tag=tag, **fields))

    def after(name):
        """It fails if the process is still there."""
        return task(project, "after", f"cd '{probes[name].directory}'; [ ! -e alive.$(head -1 launches) ]")

    def guarded(name, body):
        return try_()(body=[body], finally_=[after(name)])

    for each in probes.values():
        each.script = f"cd '{each.directory}'; touch alive.$$; trap 'rm alive.$$; exit 1' TERM\n{each.script}"
    exclusive, winner = work("stop", allow_parallel_tasks=False), Probe(tmp_path / "winner")
    stopped = start(project, guarded("stop", exclusive))
    parent = start(project, guarded("subflow", step("sub", "subflow", workflow_id=save(project, work("subflow")))))
    raced = start(project, parallel("race")(a=[Step("win", winner.node(project))], b=[work("race")]), after("race"))
    alone = start(project, work("alone"), after("alone").when("on_failure"))
    forced = start(project, try_()(body=[work("forced")], finally_=[Step("tidy", delay(1))]))
    pids = [each.started() for each in probes.values()]
    following = project.start_task(exclusive.fields["template_id"])

    runner.proxy.cut()
    stopped.stop(), parent.stop(), winner.open(), alone.task("work").post("/stop"), forced.stop()
    forced.task("work").post("/stop", {"force": True})
    # By now, any of the others would have been given up too.
    ends(forced, "stopped", tidy="success")
    assert all(map(is_alive, pids))
    waiting = stopped, parent, raced, alone
    assert [run.statuses()["after"] for run in waiting] == ["pending"] * 4
    nodes, held = stopped.nodes(), stopped.task("work")
    assert (held.get()["status"], following.get()["status"]) == ("stopping", "waiting")
    assert "unreachable" in nodes["work"]["why"] and "unreachable" in raced.nodes()["work"]["why"]
    for why in (nodes["after"]["why"], following.get()["why"]):
        assert f"task #{held.id}" in why and "by force" in why
    assert "subflow" in parent.nodes()["after"]["why"]
    assert stopped.request("POST", "/rerun", {}).status_code == 400

    runner.proxy.mend()
    for run, status in zip(waiting, ["stopped", "stopped", "success", "failed"], strict=True):
        ends(run, status, after="success")
    eventually(lambda: not any(map(is_alive, pids)))
    probes["stop"].open()
    assert following.ends()["status"] == "success"
