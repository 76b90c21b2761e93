"""Histories that every later version of the workflow must replay.

`python -m tests.durability.histories` records them again. That is for a new scenario: one that no longer
replays means that an upgrade would break open runs, and the change needs `workflow.patched`.
"""

from pathlib import Path

from temporalio.client import WorkflowHistory

from tests.durability.probes import APPROVAL, delay, run_side_by_side
from tests.support.client import chain
from tests.support.temporal import replay

DIRECTORY = Path(__file__).parent


def tasks(project):
    good, bad = project.task_node("true"), project.task_node("false")
    nodes = {"root": good, "a": good, "b": bad, "c": good, "all": good, "any": {**good, "convergence_mode": "any"}}
    edges = [edge for key in "abc" for edge in (("root", key), (key, "all"), (key, "any"))]
    return project.run({**nodes, "handler": good}, [*edges, ("b", "handler", "on_failure")])


def approval(project):
    nodes = {"yes": APPROVAL, "no": {**APPROVAL, "approval_timeout": 3600}, "work": project.task_node("true")}
    run = project.run(nodes, chain("yes", "work", "no"))
    run.decide("yes")
    run.decide("no", "rejected")
    return run


def timers(project):
    return run_side_by_side(
        project,
        {
            "delay": delay(1),
            "unanswered": {**APPROVAL, "approval_timeout": 1},
            "slow": {**project.task_node("exec sleep 600"), "timeout_seconds": 1},
            "retried": {**project.task_node("false"), "retry": {"attempts": 3, "delay_seconds": 0.1}},
        },
    )


def stop(project):
    work = project.task_node("echo up; exec sleep 600")
    nodes = {"a": work, "b": work, "gate": APPROVAL, "pause": delay(3600), "next": work}
    run = run_side_by_side(project, nodes, [("a", "next", "always")])
    run.task("a").logs("up"), run.task("b").logs("up"), run.reaches("gate", "waiting"), run.reaches("pause", "waiting")
    run.stop()
    return run


def _node(kind, **config):
    return {"kind": kind, "config": config}


def _inside(opener, **branches):
    return [(opener, key, {"branch": label.rstrip("_")}) for label, key in branches.items()]


def branches(project):
    nodes = {
        "each": _node("loop", items=[0, "x" * 600], concurrency=2, on_error="continue", collect="scopes.each.index"),
        "first": _node("condition", expression="scopes.each.index == 0"),
        "race": _node("parallel", mode="race"),
        "quick": _node("calculation", expression="1"),
        "slow": delay(3600),
        "guard": {**_node("try"), "timeout_seconds": 1},
        "late": delay(3600),
        "end": _node("end", output="{{nodes.each.results}}"),
    }
    edges = [*_inside("each", body="first"), *_inside("first", then="race", else_="guard"), ("each", "end")]
    return project.run(nodes, [*edges, *_inside("race", a="quick", b="slow"), *_inside("guard", body="late")])


def cleanup(project):
    child = project.workflow({"pause": delay(3600)})
    nodes = {"outer": _node("try"), "inner": _node("try"), "sub": _node("subflow", workflow_id=child)}
    nodes |= {"tidy": project.task_node("true"), "last": _node("calculation", expression="1")}
    edges = [*_inside("outer", body="inner", finally_="last"), *_inside("inner", body="sub", finally_="tidy")]
    run = project.run(nodes, edges)
    run.reaches("sub", "waiting")
    run.stop()
    return run


# With the status that each run ends in.
SCENARIOS = {
    "tasks": (tasks, "failed"),
    "approval": (approval, "failed"),
    "timers": (timers, "failed"),
    "stop": (stop, "stopped"),
    "branches": (branches, "success"),
    "cleanup": (cleanup, "stopped"),
}


def replay_all():
    """Returns the names of the histories."""
    paths = sorted(DIRECTORY.glob("*.json"))
    replay(*(WorkflowHistory.from_json(path.stem, path.read_text()) for path in paths))
    return [path.stem for path in paths]
