"""The routes come from the app itself, so those that the OpenAPI document leaves out are tried too."""

import asyncio
import re
from collections import defaultdict

import pytest
from fastapi.routing import iter_route_contexts

from api.app import create_app
from api.site import Site
from tests.rest.helpers import APPROVAL, browser, contents, new_user, refused, stranger
from tests.rest.who_may import CALLERS, PROJECT, ROLES, USERS, WHO_MAY
from tests.support.client import graph, unique
from tests.support.furniture import furnish

NO_SUCH_ID = 2**31 - 1
LAST = [("DELETE", PROJECT), ("POST", "/api/auth/logout")]


@pytest.fixture(scope="module")
def routes():
    """Those that would pull the ground from under the others come last."""
    app = create_app(None, Site("http://127.0.0.1", None, "default", asyncio.Event()))
    found = [
        (method, route.path)
        for route in iter_route_contexts(app.routes)
        for method in getattr(route, "methods", None) or ["GET"]
        if method != "HEAD"
    ]
    return [route for route in found if route not in LAST] + LAST


@pytest.fixture(scope="module")
def project_routes(routes):
    found = [route for route in routes if route[1].startswith(PROJECT)]
    assert len(found) > 70
    return found


@pytest.fixture(params=CALLERS)
def caller(request, server, admin, project):
    who, api = request.param, stranger(server)
    if who == "runner":
        runner = admin.post("/runners", {"name": unique("runner"), "tags": ["none"], "project_ids": [project.id]})
        request.addfinalizer(lambda: admin.delete(f"/runners/{runner['id']}"))
        api.http.headers["Authorization"] = f"Bearer {runner['token']}"
    elif who in USERS:
        user = new_user(admin, admin=who == "admin")
        request.addfinalizer(lambda: admin.request("DELETE", f"/users/{user['id']}"))
        if who in ROLES:
            project.post("/users", {"user_id": user["id"], "role": who})
        elif who == "outsider":
            admin.new_project().post("/users", {"user_id": user["id"], "role": "owner"})
        api = browser(server, user["username"])
    return who, api


def test_the_table_has_each_route_once(routes):
    assert sorted(route for route, _ in WHO_MAY) == sorted(routes)


def expected(who, path, allowed):
    if who in allowed:
        return "let in"
    if who not in USERS or "admin" not in allowed:
        return "unknown"
    return "no such project" if who == "outsider" and path.startswith(PROJECT) else "forbidden"


def outcome(response):
    if response.status_code == 404 and "in no project" in response.text:
        return "no such project"
    let_in = dict.fromkeys([200, 201, 204, 400, 404, 409], "let in")
    return (let_in | {401: "unknown", 403: "forbidden"}).get(response.status_code, response.text)


def test_each_caller_gets_into_exactly_the_routes_that_the_table_gives_them(server, project, routes, caller):
    (who, api), table = caller, dict(WHO_MAY)
    ids = defaultdict(lambda: NO_SUCH_ID, project_id=project.id)
    got = {route: outcome(api.request(route[0], server.url + route[1].format_map(ids), {})) for route in routes}
    assert got == {route: expected(who, route[1], table[route]) for route in routes}


@pytest.fixture(scope="module")
def foreign(server):
    project, run, ids = furnish(server)
    yield project, ids
    run.stop()


def test_to_an_outsider_a_project_and_its_work_do_not_exist(server, admin, project, foreign):
    (other, ids), user = foreign, new_user(admin)
    project.post("/users", {"user_id": user["id"], "role": "owner"})
    api = browser(server, user["username"])
    for number in (other.id, NO_SUCH_ID):
        refused(api.request("GET", f"/project/{number}"), 404, "no project")
    for kind in ("runs", "tasks"):
        refused(api.request("GET", f"/{kind}/{ids[kind]}"), 404, "None of your projects")
    assert {event["project_id"] for event in api.get("/events")} == {project.id}
    assert api.get("/user/approvals") == []


def test_an_id_of_another_project_never_resolves_in_a_url(admin, project, project_routes, foreign):
    other, ids = foreign
    before = contents(other)
    own_workflow = project.workflow({"gate": APPROVAL})
    # By the last word of the path.
    bodies = {
        "workflows": {**graph({"gate": APPROVAL}), "id": ids["workflows"]},
        "approvals": {"status": "approved"},
        "rerun": {"mode": "all"},
        "users": {"role": "owner"},
        "bots": {"name": "b", "users": ["admin"]},
        "active": {"active": False},
        "matchers": {"key": "k"},
        "values": {"variable": "v"},
    }
    for method, template in project_routes:
        tail = template.removeprefix(PROJECT)
        # A run or a revision is also tried under a workflow that is this project's.
        for chosen in [ids] + [ids | {"workflows": own_workflow}] * (tail.count("{") > 1):
            path, count = re.subn(r"(\w+)/\{\w+\}", lambda m, chosen=chosen: f"{m[1]}/{chosen[m[1]]}", tail)
            body = bodies.get(re.findall("[a-z_]+", path or "none")[-1], {}) if method != "DELETE" else {}
            if count:
                refused(project.request(method, path, {**body, "project_id": project.id}), 404)
    assert contents(other) == before


def test_an_id_of_another_project_never_resolves_in_a_body(project, foreign):
    _, ids = foreign
    template = {"name": "t", "app": "bash", "script": "true"}
    own = project.template("true", task_params={"allow_override_inventory": True})
    before = contents(project)
    for path, body in [
        ("/repositories", {"name": "r", "git_url": "/srv", "ssh_key_id": ids["keys"]}),
        ("/inventory", {"name": "i", "become_key_id": ids["keys"]}),
        ("/inventory", {"name": "i", "repository_id": ids["repositories"]}),
        ("/inventory", {"name": "i", "template_id": ids["templates"]}),
        ("/templates", {**template, "repository_id": ids["repositories"]}),
        ("/templates", {**template, "inventory_id": ids["inventory"]}),
        ("/templates", {**template, "environment_id": ids["environment"]}),
        ("/templates", {**template, "environment_ids": [ids["environment"]]}),
        ("/templates", {**template, "view_id": ids["views"]}),
        ("/templates", {**template, "build_template_id": ids["templates"]}),
        ("/templates", {**template, "vaults": [{"vault_key_id": ids["keys"]}]}),
        ("/tasks", {"template_id": ids["templates"]}),
        ("/tasks", {"template_id": own, "inventory_id": ids["inventory"]}),
        ("/tasks", {"template_id": own, "build_task_id": ids["tasks"]}),
        ("/workflows", graph({"a": {"template_id": ids["templates"]}})),
        ("/workflows", graph({"a": {"template_id": own, "task_params": {"inventory_id": ids["inventory"]}}})),
    ]:
        refused(project.request("POST", path, body), 400, "This project has no")
    assert contents(project) == before


def test_the_project_in_the_url_wins_on_create(project, foreign):
    other, _ = foreign
    for path, body in [("/views", {"title": "v"}), ("/workflows", graph({"gate": APPROVAL}))]:
        assert project.post(path, {**body, "project_id": other.id})["project_id"] == project.id
