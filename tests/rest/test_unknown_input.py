"""Every route refuses what it would otherwise ignore. The routes and their bodies come from the OpenAPI document."""

import re

import pytest
from pydantic import BaseModel

import api.app  # noqa: F401
from api.spare_fields import SPARE
from tests.rest.helpers import APPROVAL, contents, refused
from tests.support.client import unique
from tests.support.furniture import furnish

EXEMPT = re.compile(r"^/api/(callbacks|chat|integrations)/|/restore$|/oidc/.*/(login|redirect)$")
# An editor asks these about half-typed nodes and edges.
DRAFTS = ("/variables", "/available-types")


@pytest.fixture(scope="module")
def document(server):
    return server.admin.get("/openapi.json")


@pytest.fixture(scope="module")
def furnished(server, document):
    """A project, and each route that is not exempt as its method, its URL there, and its operation."""
    project, run, ids = furnish(server)
    runner = server.admin.post("/runners", {"name": unique("r"), "tags": ["none"], "project_ids": [project.id]})
    ids |= {"project": project.id, "runners": runner["id"]}

    def url(path):
        return server.url + re.sub(r"([\w-]+)/\{\w+\}", lambda match: f"{match[1]}/{ids.get(match[1], 1)}", path)

    paths = {path: operations for path, operations in document["paths"].items() if not EXEMPT.search(path)}
    routes = [(method.upper(), url(path), each) for path in paths for method, each in paths[path].items()]
    assert len(routes) > 140
    yield project, routes
    run.stop()
    server.admin.delete(f"/runners/{runner['id']}")


def misspelt_bodies(schema, models):
    """For each object at any depth, a body that has an unknown field in it, and that field's place."""
    for choice in schema.get("anyOf", []):
        yield from misspelt_bodies(choice, models)
    if "$ref" in schema:
        yield from misspelt_bodies(models[schema["$ref"].rpartition("/")[2]], models)
    if "items" in schema:
        yield from (([body], f"[0]{place}") for body, place in misspelt_bodies(schema["items"], models))
    if "properties" in schema:
        yield {"misspelt": 1}, ".misspelt"
        for name, field in schema["properties"].items():
            yield from (({name: body}, f".{name}{place}") for body, place in misspelt_bodies(field, models))


def test_every_route_refuses_an_unknown_query_parameter(admin, furnished):
    project, routes = furnished
    before = contents(project)
    for method, url, _ in routes:
        refused(admin.request(method, url, params={"misspelt": "1"}), 400, 'parameter "misspelt"')
    assert contents(project) == before


def test_every_route_refuses_an_unknown_field_at_any_depth(admin, document, furnished):
    project, routes = furnished
    before, places = contents(project), set()
    for method, url, operation in (route for route in routes if route[0] != "GET"):
        content = operation.get("requestBody", {}).get("content")
        schema = content["application/json"]["schema"] if content else {"properties": {}}
        for body, place in misspelt_bodies(schema, document["components"]["schemas"]):
            if url.endswith(DRAFTS) and re.match(r"\.workflow\.(nodes|edges|notify)", place):
                continue
            answer = admin.request(method, url, body)
            assert answer.status_code == (200 if url.endswith("/workflows/validate") else 400), (url, place)
            said = [answer.json().get("error", ""), *(each["message"] for each in answer.json().get("problems", []))]
            assert f'Unknown field "{place[1:]}"' in " ".join(said), (method, url, said)
            places.add(place)
    assert {".survey_vars[0].values[0].misspelt", ".params.misspelt", ".ssh.misspelt"} <= places
    assert contents(project) == before


def test_whatever_a_get_returns_can_be_sent_back(admin, furnished):
    _, routes = furnished
    readable = {url for method, url, _ in routes if method == "GET"}
    editable = [url for method, url, _ in routes if method == "PUT" and url in readable]
    assert len(editable) > 14
    for url in editable:
        admin.put(url, admin.get(url))


def test_a_task_and_a_run_can_be_sent_back_to_start_another(project):
    task = project.start_task(project.template("true")).ends()
    assert project.post("/tasks", task)["id"] != task["id"]
    run = project.run({"a": project.task_node("true")}, start_version="1").ends()
    assert project.post(f"/workflows/{run['workflow_template_id']}/runs", run)["version"] == "2"


def test_a_start_cannot_ask_for_what_it_would_not_get(project):
    runs = f"/workflows/{project.workflow({'gate': APPROVAL})}/runs"
    for field, value in {"commit_hash": "a" * 40, "git_branch": "trial", "version": "2.0", "revision_id": 1}.items():
        refused(project.request("POST", runs, {field: value, "project_id": project.id}), 400, f'"{field}"')
    assert project.get(runs) == []


@pytest.mark.parametrize("limit", [{"scopes": ["read"]}, {"expires_at": "2030-01-01T00:00:00Z"}, {"project_id": 1}])
def test_a_token_is_not_made_without_the_limit_that_was_asked_for(admin, limit):
    name = unique("token")
    refused(admin.request("POST", "/user/tokens", {"name": name, **limit}), 400, f'"{next(iter(limit))}"')
    assert name not in [token["name"] for token in admin.get("/user/tokens")]


def test_a_field_of_semaphore_that_would_change_what_runs_must_be_empty(project):
    template = {"name": "t", "app": "bash", "script": "true", "suppress_error_alerts": True}
    for path, body, field, value, empty in [
        ("/templates", template, "limit", "web1", ""),
        ("/templates", template, "vault_key_id", 1, None),
        ("/inventory", {"name": "i"}, "runner_tag", "dmz", None),
        ("/environment", {"name": "e", "password": "unused"}, "secret_storage_id", 1, 0),
    ]:
        refused(project.request("POST", path, {**body, field: value}), 400, f'does not support "{field}"')
        project.post(path, {**body, field: empty, "name": field})


def test_project_id_is_accepted_where_no_other_unknown_field_ever_was(project):
    run = project.run({"a": project.task_node("false")})
    run.ends()
    assert run.post("/rerun", {"mode": "all", "dry_run": True, "project_id": project.id})["would_run"]


def test_semaphores_filters_filter(admin, project):
    def names(path, **params):
        return [each["name"] for each in project.get(path, sort="name", order="asc", **params)]

    repository = project.post("/repositories", {"name": "r", "git_url": "/srv/code"})["id"]
    project.template("true", name="script")
    tofu = project.template(name="infra", app="tofu", repository_id=repository)
    project.post("/inventory", {"name": "hosts"})
    project.post("/inventory", {"name": "own", "type": "tofu-workspace", "inventory": "a", "template_id": tofu})
    project.post("/keys", {"name": "nothing", "type": "none"})
    project.post("/keys", {"name": "text", "type": "string", "string": "s"})
    assert names("/templates", app="tofu") == ["infra"]
    assert names("/inventory", app="ansible") == ["hosts"]
    assert names("/inventory", app="tofu", template_id=tofu) == ["own"]
    assert names("/keys", **{"Key type": "none"}) == ["nothing"]
    assert len(project.get("/events", count=2, sort="created")) == 2
    assert [user["username"] for user in admin.get("/users", s="ADMI")] == ["admin"]


def test_a_filter_is_given_once(project):
    refused(project.request("GET", "/tasks?status=error&status=stopped"), 400, '"status"', "once")


def test_each_list_of_spare_fields_belongs_to_a_model():
    def names(model):
        return {model.__name__}.union(*map(names, model.__subclasses__()))

    assert SPARE.keys() <= names(BaseModel)
