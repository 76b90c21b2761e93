import json
from pathlib import Path

import pytest

from tests.engine.scripts import Gate, Tally, local_repository
from tests.support.client import chain

CASES = json.loads(Path(__file__).with_name("graphs.json").read_text())


@pytest.mark.parametrize("case", CASES, ids=lambda case: case["name"])
def test_a_graph_ends_as_its_case_says_and_runs_each_script_at_most_once(project, tmp_path, case):
    ran = Tally(tmp_path / "ran")
    template = project.template(f'{ran.add("$1")}; exit "$2"')
    nodes = {
        key: {
            "template_id": template,
            "task_params": {"arguments": json.dumps([key, "3" if key in case["exits_nonzero"] else "0"])},
            "convergence_mode": "any" if key in case["any"] else "all",
            "allow_failure": key in case["allow_failure"],
        }
        for key in case["nodes"]
    }
    run = project.run(nodes, [(source, destination, condition) for source, condition, destination in case["edges"]])
    assert {"run": run.ends()["status"], "nodes": run.statuses()} == case["expect"]
    assert sorted(ran.lines()) == sorted(key for key, status in case["expect"]["nodes"].items() if status != "skipped")


def test_a_failure_is_told_on_its_node_on_the_run_and_in_lists_though_an_always_node_succeeds(project):
    fine = project.task_node("true")
    nodes = {"deploy": project.task_node("echo no route; exit 7"), "verify": fine, "report": fine}
    workflow = project.workflow(nodes, [("deploy", "verify"), ("deploy", "report", "always")])
    run = project.start(workflow)
    ended, nodes = run.ends(), run.nodes()
    assert run.statuses() == {"deploy": "failed", "verify": "skipped", "report": "success"}
    assert ended["error"] == {"path": "deploy", "reason": "failed", "message": nodes["deploy"]["error"]}
    assert (nodes["deploy"]["task"]["status"], nodes["deploy"]["result"]["exit_code"]) == ("error", 7)
    assert "no route" in nodes["deploy"]["result"]["log_tail"]
    assert '"deploy"' in nodes["verify"]["why"]
    assert [listed["status"] for listed in project.get(f"/workflows/{workflow}/runs")] == ["failed"]
    assert project.get(f"/workflows/{workflow}")["last_run"]["status"] == "failed"


def test_a_join_is_skipped_when_a_parent_fails_before_its_launch(project, tmp_path):
    fine = project.task_node("true")
    broken = project.task_node(None, repository_id=local_repository(project, tmp_path / "gone"), playbook="x.sh")
    nodes = {"root": fine, "broken": broken, "fine": fine, "join": fine}
    run = project.run(nodes, chain("root", "broken", "join") + chain("root", "fine", "join"))
    assert run.ends()["error"]["reason"] == "error"
    assert run.statuses() == {"root": "success", "broken": "failed", "fine": "success", "join": "skipped"}
    assert "gone" in run.task("broken").log()


def test_an_any_join_runs_once_after_its_first_parent_and_an_all_join_waits(project, tmp_path):
    gate, ran, fine = Gate(tmp_path / "gate"), Tally(tmp_path / "ran"), project.task_node("true")
    nodes = {
        "root": fine,
        "slow": project.task_node(gate.wait),
        "quick": fine,
        "any": {**project.task_node(ran.add("any")), "convergence_mode": "any"},
        "all": project.task_node(ran.add("all")),
    }
    joins = [(parent, join) for parent in ("slow", "quick") for join in ("any", "all")]
    run = project.run(nodes, [("root", "slow"), ("root", "quick"), *joins])
    run.reaches("any", "success")
    assert (run.statuses()["slow"], run.statuses()["all"]) == ("running", "pending")
    gate.open()
    assert run.ends()["status"] == "success"
    assert ran.lines() == ["any", "all"]


def test_a_run_with_a_failure_is_running_until_its_other_nodes_end(project, tmp_path):
    gate, fine = Gate(tmp_path / "gate"), project.task_node("true")
    nodes = {"root": fine, "bad": project.task_node("false"), "after": fine, "slow": project.task_node(gate.wait)}
    run = project.run(nodes, [*chain("root", "bad", "after"), ("root", "slow")])
    run.reaches("after", "skipped")
    assert run.get()["run"]["status"] == "running"
    gate.open()
    assert (run.ends()["status"], run.statuses()["slow"]) == ("failed", "success")


def test_an_allowed_failure_is_not_the_runs_error(project):
    bad = project.task_node("false")
    run = project.run({"lint": {**bad, "allow_failure": True}, "test": bad}, [("lint", "test", "always")])
    assert run.ends()["error"]["path"] == "test"


def test_a_note_is_listed_and_neither_runs_nor_counts_as_a_root(project):
    run = project.run({"note": {"kind": "note", "note": "Ask Ada."}, "work": project.task_node("true")})
    assert run.ends()["status"] == "success"
    assert run.nodes()["note"]["node"]["note"] == "Ask Ada."
    assert "executions" not in run.nodes()["note"]


def test_each_task_knows_its_run_its_node_and_the_task_that_launched_it(project):
    fine = project.task_node("true")
    run = project.run({"first": fine, "second": fine}, chain("first", "second"))
    ended, first, second = run.ends(), run.task("first").get(), run.task("second").get()
    assert ended["root_task_id"] == second["build_task_id"] == first["id"]
    assert (second["workflow_run_id"], second["workflow_node_id"], second["user_id"]) == (run.id, 2, ended["user_id"])
