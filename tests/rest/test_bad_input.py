import codecs
import json

import pytest

from tests.rest.helpers import APPROVAL, contents, refused
from tests.support.client import graph

KB, MB = 1024, 1024 * 1024
BASH = {"name": "t", "app": "bash", "script": "true"}
BAD_JSON = {
    "empty": (b"", "required"),
    "null": (b"null", "required"),
    "cut short": (b'{"name": ', "not valid JSON"),
    "a list": (b"[]", "must be a JSON object"),
    "not UTF-8": (b'{"name": "\xff"}', "not valid JSON"),
    "half a surrogate": (b'{"name": "\\ud800"}', "not valid JSON"),
    "NUL": (b'{"name": "a\\u0000"}', "NUL"),
    "NaN": (b'{"name": NaN}', "not valid JSON"),
    "overflow": (b'{"name": 1e999}', "not finite"),
    "deep": (b'{"a":' * 70 + b"1" + b"}" * 70, "64 levels"),
    "very deep": (b"[" * 100_000, "not valid JSON"),
    "endless number": (b'{"name": ' + b"9" * 5000 + b"}", "not valid JSON"),
}
BAD_FIELDS = {
    "long name": ("/keys", {"name": "x" * 256, "type": "none"}, "255"),
    "unknown type": ("/keys", {"name": "k", "type": "magic"}, '"type"'),
    "key without a secret": ("/keys", {"name": "k", "type": "ssh"}, "private_key"),
    "number as text": ("/views", {"title": "v", "position": "1"}, '"position"'),
    "huge number": ("/views", {"title": "v", "position": 2**70}, '"position"'),
    "password in a URL": ("/repositories", {"name": "r", "git_url": "https://a:b@example.com/x"}, "password"),
    "option as a branch": ("/repositories", {"name": "r", "git_url": "/x", "git_branch": "-x"}, "git_branch"),
    "inventory outside": ("/inventory", {"name": "i", "type": "file", "inventory": "../hosts"}, '".."'),
    "large inventory": ("/inventory", {"name": "i", "inventory": "x" * (4 * MB + 1)}, str(4 * MB)),
    "bad JSON in a string": ("/environment", {"name": "e", "json": "{"}, '"json"'),
    "nested variable": ("/environment", {"name": "e", "env": '{"A": []}'}, "must be text"),
    "large variables": ("/environment", {"name": "e", "json": " " * (256 * KB + 1)}, str(256 * KB)),
    "bad secret name": ("/environment", {"name": "e", "secrets": [{"name": "a=", "secret": "x"}]}, "name"),
    "playbook outside": ("/templates", {**BASH, "script": None, "playbook": "../x"}, "playbook"),
    "large script": ("/templates", {**BASH, "script": "x" * (MB + 1)}, str(MB)),
    "bad arguments": ("/templates", {**BASH, "arguments": "[1]"}, "arguments"),
    "bad default": (
        "/templates",
        {**BASH, "survey_vars": [{"name": "n", "type": "int", "default_value": "x"}]},
        "default",
    ),
    "unknown role": ("/users", {"user_id": 1, "role": "king"}, '"role"'),
    "no template": ("/tasks", {}, "template_id"),
    "huge id": ("/tasks", {"template_id": 2**64}, "template_id"),
}


@pytest.fixture(scope="module")
def untouched(server):
    project = server.admin.new_project()
    return project, contents(project)


@pytest.fixture
def project(untouched):
    """Shared, and checked after each test to hold nothing new."""
    shared, before = untouched
    yield shared
    assert contents(shared) == before


@pytest.mark.parametrize("case", BAD_JSON)
def test_a_body_that_is_no_json_object(project, case):
    content, words = BAD_JSON[case]
    for path in ("/keys", "/workflows", "/workflows/validate", "/tasks"):
        refused(project.request("POST", path, content=content), 400, words)


@pytest.mark.parametrize("case", BAD_FIELDS)
def test_a_field_that_does_not_fit(project, case):
    path, body, words = BAD_FIELDS[case]
    refused(project.request("POST", path, body), 400, words)


def test_a_body_past_the_limit_with_and_without_a_length(project):
    padded = b'{"title": "v"}'.ljust(10 * MB + 1)
    refused(project.request("POST", "/views", content=padded), 413, "10 MB")
    refused(project.request("POST", "/views", content=iter([padded])), 413, "10 MB")


def test_an_error_never_quotes_a_value(project):
    body = {"name": ["hunter2"], "type": "hunter2", "login_password": "hunter2", "ssh": {"login": ["hunter2"]}}
    assert "hunter2" not in str(refused(project.request("POST", "/keys", body), 400, "login_password"))


@pytest.mark.parametrize("odd", ["x", "0", "-1", "1.5", "9" * 30, "9" * 5000, "%00", "%ff", "%ed%a0%80"], ids=len)
def test_odd_ids_and_parameters(admin, project, odd):
    refused(admin.request("GET", f"/project/{odd}"), 400)
    refused(admin.request("DELETE", f"/user/tokens/{odd}"), 400 if odd == "%00" else 404)
    for path in ("/keys/{}", "/tasks/{}/output", "/workflows/1/runs/{}/events", "/tasks?limit={}", "/events?before={}"):
        refused(project.request("GET", path.format(odd)), 400)
    refused(project.request("GET", f"/tasks?status={odd}"), 400)


def test_odd_headers(server, admin):
    for headers in ({"Authorization": b"Bearer \xff\xfe"}, {"Authorization": "x", "Cookie": b'semaphore="\xff;='}):
        refused(admin.request("GET", "/user", headers=headers), 401)


def test_unknown_routes_and_methods_answer_in_json(admin):
    refused(admin.request("GET", "/nothing/here"), 404, "/api/nothing/here")
    refused(admin.request("PATCH", "/projects"), 405, "PATCH")


def test_json_is_read_whatever_its_content_type(admin):
    project = admin.new_project()
    headers = {"Content-Type": "application/x-www-form-urlencoded"}
    assert project.post("/views", content=codecs.BOM_UTF8 + b'{"title": "v"}', headers=headers)["title"] == "v"


def test_a_start_with_bad_inputs_stores_nothing(admin):
    project = admin.new_project()
    survey = [{"name": "count", "type": "int", "required": True}, {"name": "text"}]
    runs = f"/workflows/{project.workflow({'gate': APPROVAL}, survey_vars=survey)}/runs"
    template = project.template("true", survey_vars=survey)
    guarded = project.template("true", workflow_only=True)
    before = contents(project)
    for values, words in [
        ({}, "count"),
        ({"count": "x"}, "whole number"),
        ({"count": 1, "text": "é" * 140_000}, "256 KB"),
    ]:
        refused(project.request("POST", runs, {"environment": values}), 400, words)
        task = {"template_id": template, "environment": json.dumps(values, ensure_ascii=False)}
        refused(project.request("POST", "/tasks", task), 400, words)
    good = {"environment": {"count": 1}}
    refused(project.request("POST", runs, {"environment": {"count": 1, "typo": 1}}), 400, "typo")
    refused(project.request("POST", runs, good, headers={"Idempotency-Key": "k" * 256}), 400, "255")
    for wait in ("-1", "3601", "nan", "soon"):
        refused(project.request("POST", runs, good, params={"wait": wait}), 400, '"wait"')
    refused(project.request("POST", "/tasks", {"template_id": template, "arguments": '["-x"]'}), 400, "allow")
    refused(project.request("POST", "/tasks", {"template_id": guarded}), 400, "workflow_only")
    assert contents(project) == before


def test_no_value_in_any_field_is_a_server_error(admin):
    project = admin.new_project()
    schemas = admin.get("/openapi.json")["components"]["schemas"]
    template = project.template("true")
    for model, path, wrap in [
        ("Template", "/templates", lambda odd: BASH | odd),
        ("SurveyVar", "/templates", lambda odd: BASH | {"survey_vars": [{"name": "a"} | odd]}),
        ("Environment", "/environment", lambda odd: {"name": "e"} | odd),
        ("TaskRequest", "/tasks", lambda odd: {"template_id": template} | odd),
        ("WorkflowBody", "/workflows", lambda odd: graph({"a": APPROVAL}) | odd),
        ("Node", "/workflows", lambda odd: graph({"a": {"template_id": template} | odd})),
        ("Edge", "/workflows", lambda odd: graph({"a": APPROVAL, "b": APPROVAL}, [("a", "b", odd)])),
    ]:
        for field in schemas[model]["properties"]:
            for value in (-(2**70), "[", [None], {"a": [{}]}):
                assert project.request("POST", path, wrap({field: value})).status_code in (201, 400), (field, value)
