import pytest

from tests.nodes.authoring import BODY, assert_refused, calc, json_inputs, node, resave
from tests.rest.helpers import APPROVAL, refused
from tests.support.client import chain


def test_the_start_is_answered_with_the_finished_run(project):
    nodes = {"double": calc("inputs.n * 2"), "done": node("end", output={"answer": "{{nodes.double}}"})}
    run = project.run(nodes, chain(*nodes), {"n": 21}, sync=True, survey_vars=json_inputs("n")).started
    assert (run["status"], run["output"]) == ("success", {"answer": 42}) and run["end"]


def test_a_failure_is_answered_with_its_node_and_cause(project):
    run = project.run({"divide": calc("1 / 0")}, sync=True).started
    assert (run["status"], run["error"]["path"], run["error"]["reason"]) == ("failed", "divide", "error")


def test_a_task_and_a_synchronous_subflow_are_waited_for(project):
    child = project.workflow({"done": node("end", output="inner")}, sync=True)
    nodes = {
        "work": project.task_node("true"),
        "sub": node("subflow", workflow_id=child),
        "done": node("end", output="{{nodes.sub}}"),
    }
    assert project.run(nodes, chain(*nodes), sync=True).started["output"] == "inner"


def test_a_repeated_start_is_answered_with_the_same_result(project):
    runs = f"/workflows/{project.workflow({'done': node('end', output='{{run.id}}')}, sync=True)}/runs"
    first, second = (project.post(runs, headers={"Idempotency-Key": "once"}) for _ in range(2))
    assert first["output"] == second["output"] == first["id"]


def test_the_caller_may_choose_not_to_wait(project, tmp_path):
    workflow = project.workflow({"work": node("slow", gate=str(tmp_path / "gate"))}, sync=True)
    run = project.post(f"/workflows/{workflow}/runs", params={"wait": 0})
    (tmp_path / "gate").touch()
    assert "end" not in run
    assert project.get(f"/workflows/{workflow}/runs/{run['id']}", wait=60)["run"]["status"] == "success"


@pytest.mark.parametrize(
    "waiting",
    [
        APPROVAL,
        {"kind": "delay", "delay_seconds": 1},
        node("wait"),
        node("handshake", file="unused"),
        node("request", url="http://localhost/", wait_for_callback=True),
    ],
    ids=lambda waiting: waiting["kind"],
)
def test_a_node_that_waits_is_refused_at_any_depth(project, waiting):
    nodes = {"each": node("loop", items=1), "inner": waiting}
    assert_refused(project, nodes, [("each", "inner", BODY)], at="inner", saying=["synchronous"], sync=True)


def test_a_subflow_cannot_bring_waiting_in(project):
    child = project.workflow({"one": calc("1")}, sync=True)
    nodes = {"sub": node("subflow", workflow_id=child)}
    parent = project.workflow(nodes, sync=True)
    resave(project, child, {"gate": APPROVAL}, sync=False).raise_for_status()
    assert_refused(project, nodes, at="sub", saying=["synchronous"], sync=True)
    refused(project.request("POST", f"/workflows/{parent}/runs"), 400, "synchronous")
