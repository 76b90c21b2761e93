"""The server's side, with the test in a runner's place."""

import base64
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing

import httpx
import pytest

from activities.runner import protocol
from tests.rest.helpers import APPROVAL, browser, new_user, refused, stored_text
from tests.support.client import graph, unique
from tests.support.runner import register
from tests.support.waiting import eventually

pytestmark = pytest.mark.both_databases

COMMIT = "a" * 40
REPORTS = {
    "received": "",
    "log?offset=0": "text",
    "last": {"offset": 0, "data": "", "verdict": {}},
    "pin": {"repository_id": 1, "branch": "main", "commit": COMMIT},
    "requirement": {"name": "acme.tools *", "version": "1.0.0"},
    "checkout": {"commit": COMMIT, "message": ""},
    "backend": {"is_local": True},
    "keep-plan": "plan",
    "fetch-plan": "",
}


class Station:
    def __init__(self, server, token, **facts):
        self.facts = {
            "name": unique("runner"),
            "state_store": unique("state"),
            "host": "edge-1",
            "version": "1",
            "isolation": "landlock",
            "allow_unisolated": False,
            "capacity": 10,
            "contact_seconds": 50,
            **facts,
        }
        headers = {protocol.VERSION_HEADER: str(protocol.VERSION), protocol.STATION_HEADER: self.facts["name"]}
        headers["Authorization"] = f"Bearer {token}"
        self.http = httpx.Client(base_url=f"{server.url}/api/runner", headers=headers, verify=False, trust_env=False)

    def poll(self, **fields):
        body = {"station": self.facts, "process": "one", "following": {}, "held": [], "is_first": True, **fields}
        return self.http.post("/poll", json=body)

    def given(self, **fields):
        return [order["task_id"] for order in self.poll(**fields).json()["orders"]]

    def report(self, task, what, body):
        return self.http.post(f"/tasks/{task.id}/{what}", **{"content" if isinstance(body, str) else "json": body})

    def conclude(self, task, verdict, offset=0, data=b""):
        return self.report(
            task, "last", {"offset": offset, "data": base64.b64encode(data).decode(), "verdict": verdict}
        )

    def close(self):
        self.http.close()


@pytest.fixture
def registration(admin, project):
    return register(admin, project, tags=["edge"])


@pytest.fixture
def station(server, registration):
    with closing(Station(server, registration["token"])) as made:
        yield made


def start(project, tag="edge", **fields):
    return project.start_task(project.template("true", runner_tag=tag, **fields))


def findings(project, station):
    """The station is told of its own templates alone, until it has answered."""
    with ThreadPoolExecutor() as pool:
        asking = pool.submit(project.post, "/doctor")
        [(number, needs)] = eventually(lambda: station.poll().json()["checkups"]).items()
        assert len(needs["templates"]) == 1 and station.poll(examining=[number]).json()["checkups"] == {}
        station.http.post(f"/checkups/{number}", json={"findings": []})
        return [finding for finding in asking.result()["findings"] if finding["check"] == "runner"]


def test_a_runner_gets_only_its_projects_tasks_with_its_tags_and_the_others_say_why(admin, project, station):
    own, other_tag, other_project = start(project), start(project, "far"), start(admin.new_project())
    run = project.run({"a": project.task_node("true", runner_tag="far")})
    run.task("a")
    assert station.given() == [own.id]
    assert start(project, "").ends()["status"] == "success"
    assert "why" not in own.get()
    for why in (other_tag.get()["why"], run.nodes()["a"]["why"], project.get("/tasks", status="waiting")[0]["why"]):
        assert 'No runner with the tag "far" serves this project' in why
    assert 'tag "edge"' in other_project.get()["why"]
    _, remote, lack = findings(project, station)
    assert remote["status"] == "ok" and "by landlock" in remote["message"]
    assert lack["status"] == "failed" and '"far"' in lack["message"]
    run.stop()
    assert run.ends()["status"] == "stopped"


def test_a_claim_belongs_to_one_data_directory_whatever_the_token(server, admin, project, registration, station):
    task = start(project)
    assert station.given() == station.given() == [task.id]
    stranger = register(admin, project, tags=["edge"])["token"]
    sibling, impostor = Station(server, registration["token"]), Station(server, stranger, name=station.facts["name"])
    assert sibling.given() == []
    refused(impostor.poll(), 409, "belongs to another runner")
    before = task.get()
    for other in (sibling, impostor):
        for what, body in REPORTS.items():
            assert other.report(task, what, body).json() == {"is_own": False, "stop": None, "value": None}
    assert task.get() == before

    station.poll(process="a-copy")
    refused(station.poll(is_first=False), 409, "copy of this data directory")


def test_reports_can_be_repeated_are_bounded_and_never_turn_a_status_back(project, station):
    task = start(project)
    [order] = station.poll().json()["orders"]
    for _ in range(2):
        station.report(task, "log?offset=0", "one\n")
    refused(station.report(task, "log?offset=99", "x"), 400, "gap")
    refused(station.report(task, "log?offset=4", "x" * 3_000_000), 413)
    refused(station.report(task, "pin", REPORTS["pin"]), 400, "no commit")
    refused(station.report(task, "requirement", REPORTS["requirement"]), 400, "no roles")
    refused(station.report(task, "keep-plan", "x"), 400, "no plan")
    for verdict in ({"exit_code": 2**40}, {"artifacts": {"values": {"a b": 1}}}, {"artifacts": {"values": 1}}):
        refused(station.conclude(task, verdict), 400)

    station.conclude(task, None, 0, b"one\ntwo\n")
    task.post("/confirm")
    assert station.poll().json()["orders"][0]["job"]["confirmed"] is True
    station.conclude(task, None, 0, b"one\ntwo\n")
    assert task.get()["status"] == "running"

    task.post("/stop")
    assert station.conclude(task, None).json()["stop"] == "graceful" and task.get()["status"] == "stopping"
    for _ in range(2):
        station.conclude(task, {"exit_code": 0})
    assert task.get()["status"] == "stopped"
    assert task.log() == "one\ntwo\nThe plan was confirmed by admin.\nThe task was stopped.\n"
    assert station.poll(held=[order["key"]]).json()["discard"] == [order["key"]]


def test_a_token_opens_nothing_else_and_can_be_replaced_and_revoked(server, admin, project, registration, station):
    task, path = start(project), f"/runners/{registration['id']}"
    assert station.given() == [task.id]
    assert registration["token"] not in stored_text(server) + str(admin.get("/runners"))
    refused(station.http.get(f"{server.url}/api/projects"), 401)
    refused(admin.request("POST", "/runner/poll", {}), 401)
    refused(station.http.post("/poll", headers={protocol.VERSION_HEADER: "0"}), 409, "version 0 of the protocol")
    refused(admin.request("DELETE", f"/stations/{station.facts['name']}"), 400, "still in contact")
    fields = {name: value for name, value in registration.items() if name != "token"}
    refused(admin.request("POST", "/runners", fields), 400, "already")
    refused(admin.request("PUT", path, {**fields, "project_ids": [2**31 - 1]}), 400, "no project")

    token = admin.post(f"{path}/token")["token"]
    for response in (station.poll(), *(station.report(task, *report) for report in REPORTS.items())):
        refused(response, 401, "replaced")
    station.http.headers["Authorization"] = f"Bearer {token}"
    assert station.given() == [task.id]
    admin.delete(path)
    refused(station.poll(), 403, "revoked")
    assert task.get()["status"] == "stopped" and "was revoked" in task.log()


def test_without_isolation_only_admins_manage_the_projects_that_it_serves(server, admin, project, registration):
    user, other = new_user(admin), admin.new_project()
    for each in (project, other):
        each.post("/users", {"user_id": user["id"], "role": "owner"})
    owner, template = browser(server, user["username"]), project.template("true")
    station = Station(server, registration["token"], isolation="none", contact_seconds=1)
    station.poll()
    for path in (
        "/templates",
        "/workflows",
        "/schedules",
        "/integrations",
        "/environment",
        "/file",
    ):
        refused(owner.request("POST", project.prefix + path, {}), 403, "does not isolate", "--allow-unisolated")
    role = owner.get(f"{project.prefix}/role")
    assert role["permissions"] == 11 and registration["name"] in role["restriction"]
    owner.post(f"{project.prefix}/tasks", {"template_id": template})
    owner.post(f"{other.prefix}/workflows", graph({"gate": APPROVAL}))

    station.facts["allow_unisolated"] = True
    station.poll()
    owner.post(f"{project.prefix}/workflows", graph({"gate": APPROVAL}))
    station.facts["allow_unisolated"] = False
    station.poll()
    assert "restriction" in owner.get(f"{project.prefix}/role")
    eventually(lambda: admin.request("DELETE", f"/stations/{station.facts['name']}").is_success)
    assert owner.get(f"{project.prefix}/role")["permissions"] == 15
