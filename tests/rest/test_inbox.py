from datetime import datetime, timedelta

import pytest
from sqlalchemy import create_engine
from sqlmodel import SQLModel

from store.runs.inbox import open_approvals
from tests.nodes.trees import child_of, save, start, step
from tests.rest.helpers import APPROVAL, browser, new_user


def waiting(project, fields=APPROVAL, **more):
    run = project.run({"gate": fields}, **more)
    run.reaches("gate", "waiting")
    return run


def run_ids(api, **params):
    return [approval["workflow_run_id"] for approval in api.get("/user/approvals", **params)]


def test_it_holds_what_i_may_decide_and_only_while_it_is_open(server, admin):
    user, runs = new_user(admin), {}
    for role in ("owner", "manager", "task_runner", "guest", None):
        project = admin.new_project()
        if role:
            project.post("/users", {"user_id": user["id"], "role": role})
        runs[role] = waiting(project)
    me = browser(server, user["username"])
    assert run_ids(me) == [runs[role].id for role in ("task_runner", "manager", "owner")]
    (first,) = me.get("/user/approvals", limit=1)
    assert run_ids(me, limit=1, before=first["id"]) == [runs["manager"].id]
    outside_admin = browser(server, new_user(admin, admin=True)["username"])
    assert set(run_ids(outside_admin)) >= {run.id for run in runs.values()}

    runs["owner"].decide("gate")
    runs["manager"].stop()
    runs["task_runner"].project.put(f"/users/{user['id']}", {"role": "guest"})
    assert run_ids(me) == []


def test_an_entry_tells_enough_to_decide(admin, project):
    gate = {**APPROVAL, "title": "Sign-off", "approval_message": "To {{inputs.region}}?", "approval_timeout": 3600}
    survey = {"survey_vars": [{"name": "region"}], "environment": {"region": "eu"}}
    run = waiting(project, gate, name="Release", start_version="2.0.0", **survey)
    (entry,) = admin.get("/user/approvals", limit=1)
    left = datetime.fromisoformat(entry.pop("deadline")) - datetime.fromisoformat(entry["created"])
    assert left == timedelta(hours=1)
    assert entry == run.get("/approvals")[0] | {
        "project_name": project.get()["name"],
        "workflow_template_id": run.started["workflow_template_id"],
        "workflow_name": "Release",
        "title": "Sign-off",
        "message": "To eu?",
        "version": "2.0.0",
        "started_by": "admin",
        "environment": {"region": "eu"},
        "manifest": run.get("/manifest"),
    }
    assert run.started["username"] == "admin"


@pytest.mark.both_databases
def test_a_subflows_approval_shows_on_each_run_around_it_and_changes_no_status(admin, project):
    inner = save(project, step("gate", "approval"))
    middle = save(project, step("call", "subflow", workflow_id=inner))
    run = start(project, step("call", "subflow", workflow_id=middle))
    (child := child_of(project, inner)).reaches("gate", "waiting")
    assert [(each["status"], each["waits_for"]) for each in (run.get()["run"], child.get()["run"])] == [
        ("running", "approval"),
        ("approval", "approval"),
    ]
    runs = f"/workflows/{run.started['workflow_template_id']}/runs"
    filters = {"waiting": True}, {"waiting": False}, {"status": "approval"}
    assert [len(project.get(runs, **each)) for each in filters] == [1, 0, 0]
    (entry,) = admin.get("/user/approvals", limit=1)
    assert entry["parent"]["id"] == child.get()["parent"]["id"] == child_of(project, middle).id
    assert run.get("/subflows/waiting") == {"approvals": [entry], "plans": []}

    child.decide("gate")
    assert "waits_for" not in run.get()["run"]
    assert run.get("/subflows/waiting") == {"approvals": [], "plans": []}


@pytest.mark.parametrize("roles", [None, ["owner"]])
@pytest.mark.parametrize("before", [None, 1000])
def test_it_reads_only_a_page_of_the_pending_approvals(roles, before):
    engine = create_engine("sqlite://")
    SQLModel.metadata.create_all(engine)

    class Planner:
        def all(self, statement):
            sql = statement.compile(engine, compile_kwargs={"literal_binds": True})
            with engine.connect() as connection:
                return "\n".join(step for *_, step in connection.exec_driver_sql(f"EXPLAIN QUERY PLAN {sql}"))

    plan = open_approvals(Planner(), 1, roles, 100, before)
    assert "ix_approval_status_id" in plan and "TEMP B-TREE" not in plan, plan
    assert "SCAN" not in plan and "ix_run_project_id" not in plan, plan
