"""Every request here goes to a mock on the loopback interface."""

import base64
import gzip
import json
from urllib.parse import parse_qs

import httpx
import pytest

from activities.http.addresses import allowed, is_forbidden
from signalbox.sdk import Failed
from tests.nodes.authoring import assert_failed, assert_refused, echo, finished, node, side_by_side, string_key
from tests.support.client import chain
from tests.support.http_mock import Reply, http_mock
from tests.support.temporal import Temporal, as_bytes
from tests.support.waiting import eventually, free_port

TOKEN = "t0ken-of-the-mock"
RESPONSE_LIMIT = 240 * 1024


@pytest.fixture
def mock():
    with http_mock() as started:
        yield started


def request(url, **config):
    return node("request", url=url, **config)


def by_path(mock):
    return {received.target.partition("?")[0]: received for received in mock.received}


def test_each_method_is_sent_once_and_get_is_the_default(project, mock):
    methods = ["GET", "HEAD", "POST", "PUT", "PATCH", "DELETE", "OPTIONS"]
    nodes = {method: request(f"{mock.url}/{method}", method=method) for method in methods}
    ran = side_by_side(project, {**nodes, "plain": request(f"{mock.url}/GET")})
    assert sorted((sent.method, sent.target) for sent in mock.received) == sorted(
        (m, f"/{m}") for m in [*methods, "GET"]
    )
    assert {ran[method]["result"]["status"] for method in methods} == {200}


def test_query_and_headers_are_filled_in_and_sent(project, mock):
    query = {"q": "{{inputs.text}}", "n": "{{inputs.count}}", "tag": ["x", "y"], "on": True, "absent": None}
    nodes = {
        "each": request(f"{mock.url}/each?kept=1", query=query, headers={"X-Count": "{{inputs.count}}"}),
        "whole": request(f"{mock.url}/whole", query="{{inputs.pairs}}", headers="{{inputs.pairs}}"),
    }
    ran = side_by_side(project, nodes, text="a&b=c é", count=3, pairs={"X-Team": "ops"})
    assert [ran[key].get("error") for key in nodes] == [None, None]
    each, whole = by_path(mock)["/each"], by_path(mock)["/whole"]
    expected = {"kept": ["1"], "q": ["a&b=c é"], "n": ["3"], "tag": ["x", "y"], "on": ["true"]}
    assert parse_qs(each.target.partition("?")[2], keep_blank_values=True) == expected
    assert each.headers["X-Count"] == "3"
    assert (whole.target, whole.headers["X-Team"]) == ("/whole?X-Team=ops", "ops")


def test_text_is_sent_as_it_is_and_any_other_body_as_json(project, mock):
    bodies = {"object": {"hosts": "{{inputs.hosts}}"}, "zero": 0, "text": 'say "привет"', "none": None}
    nodes = {key: request(f"{mock.url}/{key}", method="POST", body=body) for key, body in bodies.items()}
    nodes["csv"] = request(f"{mock.url}/csv", method="PUT", body="a,b", headers={"content-type": "text/csv"})
    side_by_side(project, nodes, hosts=["a", 'b"'])
    sent = by_path(mock)
    assert (sent["/object"].json(), sent["/zero"].json()) == ({"hosts": ["a", 'b"']}, 0)
    assert (sent["/text"].body.decode(), sent["/none"].body) == ('say "привет"', b"")
    assert sent["/object"].headers["Content-Type"] == "application/json"
    assert sent["/text"].headers.get_content_type() == "text/plain"
    assert sent["/csv"].headers.get_all("Content-Type") == ["text/csv"]


def test_a_placeholder_inside_a_url_is_percent_encoded_and_a_lone_one_is_not(project, mock):
    nodes = {
        "inside": request(mock.url + "/items/{{inputs.name}}?q={{inputs.name}}"),
        "lone": request("{{inputs.url}}"),
        "dots": request(mock.url + "/items/{{inputs.dots}}/x"),
    }
    ran = side_by_side(project, nodes, name="a/b c?d#é&", url=f"{mock.url}/lone?x=1", dots="..")
    encoded = "a%2Fb%20c%3Fd%23%C3%A9%26"
    assert {sent.target for sent in mock.received} == {f"/items/{encoded}?q={encoded}", "/lone?x=1"}
    assert_failed(ran["dots"], "error", "inputs.dots")


def test_html_json_and_an_allowed_429_all_give_status_headers_and_body(project, mock):
    mock.replies = {
        "/html": Reply(200, b"<p>hi</p>", {"Content-Type": "text/html"}),
        "/json": Reply(200, {"ok": True}),
        "/busy": Reply(429, {"wait": 7}, {"Retry-After": 7}),
    }
    nodes = {key: request(f"{mock.url}/{key}") for key in ("html", "json", "busy")}
    nodes["busy"]["allow_failure"] = True
    nodes["after"] = echo(["{{nodes.html}}", "{{nodes.json}}", "{{errors.busy.result}}"])
    ran = finished(project.run(nodes, [*chain("html", "json", "busy"), ("busy", "after", "always")]))
    responses = ran["after"]["result"]
    assert [set(response) for response in responses] == [{"status", "headers", "body"}] * 3
    assert [(r["status"], r["body"]) for r in responses] == [
        (200, "<p>hi</p>"),
        (200, {"ok": True}),
        (429, {"wait": 7}),
    ]
    assert responses[2]["headers"]["retry-after"] == "7"
    assert_failed(ran["busy"], "failed", "429")


def test_a_body_that_is_not_what_it_claims_arrives_as_text(project, mock):
    mock.replies = {
        "/broken": Reply(200, b'{"a":', {"Content-Type": "application/json"}),
        "/binary": Reply(200, b"a\0\xff", {"Content-Type": "application/octet-stream"}),
        "/latin": Reply(200, b"\xe9", {"Content-Type": "text/plain; charset=latin-1"}),
    }
    ran = side_by_side(project, {path[1:]: request(mock.url + path) for path in mock.replies})
    assert [ran[key]["result"]["body"] for key in ("broken", "binary", "latin")] == ['{"a":', "a\ufffd\ufffd", "é"]


@pytest.mark.parametrize("scheme", ["Bearer", "Basic"])
def test_a_key_that_a_500_echoes_is_masked_everywhere(server, project, mock, scheme):
    login = {"name": "k", "type": "login_password", "login_password": {"login": "bot", "password": TOKEN}}
    key = string_key(project, "k", TOKEN) if scheme == "Bearer" else project.post("/keys", login)["id"]
    sent = TOKEN if scheme == "Bearer" else base64.b64encode(f"bot:{TOKEN}".encode()).decode()
    mock.replies["/"] = lambda got: Reply(500, {"bad": got.headers["Authorization"], TOKEN: 1}, {"X-Got": sent})
    nodes = {"call": request(mock.url, auth_key_id=key), "report": echo("{{errors.call}}")}
    run = project.run(nodes, [("call", "report", "on_failure")])
    response = finished(run, "failed")["report"]["result"]["result"]
    assert mock.received[0].headers["Authorization"] == f"{scheme} {sent}"
    assert response["status"] == 500 and response["body"]["bad"].startswith(f"{scheme} ***")
    for text in (json.dumps(run.get()), as_bytes(Temporal(server).history(run)).decode("latin-1"), server.output()):
        assert TOKEN not in text and sent not in text


def test_a_key_that_the_callback_echoes_is_masked_even_after_it_has_changed(project, mock):
    key = string_key(project, "k", json.dumps({"password": TOKEN}))
    mock.replies["/"] = Reply(200)
    config = {"auth_key_id": key, "wait_for_callback": True, "method": "POST", "body": {"to": "{{callback_url}}"}}
    run = project.run({"call": request(mock.url, **config)})
    run.reaches("call", "waiting")
    project.put(f"/keys/{key}", {**project.get(f"/keys/{key}"), "string": "another", "override_secret": True})
    httpx.post(mock.received[0].json()["to"], json={"used": TOKEN}).raise_for_status()
    assert finished(run)["call"]["result"] == {"used": "********"}


def test_credentials_do_not_follow_a_redirect(project, mock):
    with http_mock() as other:
        mock.replies["/"] = Reply(307, headers={"Location": f"{other.url}/moved", "Set-Cookie": "session=1"})
        other.replies["/moved"] = Reply(200, "arrived")
        config = {"auth_key_id": string_key(project, "k", TOKEN), "headers": {"X-Api-Key": "k", "Cookie": "a=b"}}
        ran = finished(project.run({"call": request(mock.url, method="POST", body=[1], **config)}))
    (first,), (second,) = mock.received, other.received
    assert first.headers["Authorization"] == f"Bearer {TOKEN}"
    assert [second.headers[name] for name in ("Authorization", "X-Api-Key", "Cookie")] == [None] * 3
    assert (second.method, second.json(), ran["call"]["result"]["body"]) == ("POST", [1], "arrived")


def test_a_303_becomes_a_get_and_a_circle_of_redirects_fails(project, mock):
    mock.replies = {"/a": Reply(303, headers={"Location": "b"}), "/circle": Reply(302, headers={"Location": "/circle"})}
    ran = side_by_side(
        project, {"a": request(f"{mock.url}/a", method="POST", body=1), "c": request(f"{mock.url}/circle")}
    )
    assert (by_path(mock)["/b"].method, by_path(mock)["/b"].body) == ("GET", b"")
    assert_failed(ran["c"], "error", "redirected")


def test_a_response_over_the_limit_fails_and_names_it(project, mock):
    mock.replies = {
        "/fits": Reply(200, b"x" * RESPONSE_LIMIT),
        "/over": Reply(200, b"x" * (RESPONSE_LIMIT + 1)),
        "/packed": Reply(200, gzip.compress(b"x" * 10_000_000), {"Content-Encoding": "gzip"}),
        "/small": Reply(200, gzip.compress(b"small"), {"Content-Encoding": "gzip"}),
        "/twice": Reply(200, gzip.compress(gzip.compress(b"small")), {"Content-Encoding": "gzip, gzip"}),
    }
    ran = side_by_side(project, {path[1:]: request(mock.url + path) for path in mock.replies})
    assert (len(ran["fits"]["result"]["body"]), ran["small"]["result"]["body"]) == (RESPONSE_LIMIT, "small")
    assert_failed(ran["over"], "error", "240 KB")
    assert_failed(ran["packed"], "error", "240 KB")
    assert_failed(ran["twice"], "error", "gzip, gzip")


def test_a_service_that_never_answers_times_the_node_out(project, mock):
    mock.replies["/"] = mock.hang
    ran = finished(project.run({"call": {**request(mock.url), "timeout_seconds": 1}}), "failed")
    assert_failed(ran["call"], "timeout")


def test_a_request_that_cannot_be_made_fails_with_its_cause_and_sends_nothing(project, mock):
    nodes = {
        "refused": request(f"http://127.0.0.1:{free_port()}/"),
        "newline": request(mock.url, headers={"X-Note": "{{inputs.note}}"}),
        "scheme": request("{{inputs.note}}"),
        "port": request(f"http://127.0.0.1:{mock.server_port + 2**16}/"),
    }
    ran = side_by_side(project, nodes, note="a\r\nX-Other: b")
    assert_failed(ran["refused"], "error", "connect")
    assert_failed(ran["newline"], "error", "header")
    assert_failed(ran["scheme"], "error", "URL")
    assert_failed(ran["port"], "error", "port")
    assert mock.received == []


def test_with_wait_for_callback_the_result_is_the_callbacks_body(project, mock):
    mock.replies["/down"] = Reply(503)
    config = {"method": "POST", "body": {"notify": "{{callback_url}}"}, "wait_for_callback": True}
    nodes = {"call": request(mock.url, **config), "down": request(f"{mock.url}/down", **config)}
    run = project.run(nodes, chain("call", "down"))
    run.reaches("call", "waiting")
    url = eventually(lambda: mock.received)[0].json()["notify"]
    assert httpx.post(url, json={"done": 1}, trust_env=False).is_success
    ran = finished(run, "failed")
    assert ran["call"]["result"] == {"done": 1}
    assert_failed(ran["down"], "failed", "503")


@pytest.mark.parametrize("url", ["{{inputs.url}}", "http://{{inputs.host}}/", "http://localhost{{inputs.rest}}"])
def test_a_request_with_a_key_needs_a_fixed_scheme_and_host(project, url):
    key = string_key(project, "k", TOKEN)
    assert_refused(project, {"call": request(url, auth_key_id=key)}, at="call", saying=['"url"', "key"])


@pytest.mark.parametrize("written", [str, float, lambda key: "{{inputs.key}}"], ids=["text", "float", "placeholder"])
def test_a_key_is_named_only_by_a_whole_number(project, written):
    nodes = {"call": request("http://localhost/", auth_key_id=written(string_key(project, "k", TOKEN)))}
    assert_refused(project, nodes, at="call", saying=['"auth_key_id"'])


@pytest.mark.parametrize("address", ["169.254.0.1", "169.254.255.254", "fe80::1", "fe80::1%eth0", "::ffff:169.254.0.1"])
def test_the_rule_on_addresses_forbids_link_local_ones(address):
    assert is_forbidden(address)
    with pytest.raises(Failed, match="link-local"):
        allowed("service", ["127.0.0.1", address])


def test_the_rule_on_addresses_allows_loopback_private_and_public_ones():
    addresses = ["127.0.0.1", "::1", "10.0.0.1", "169.253.255.255", "169.255.0.0", "192.0.2.1", "2001:db8::1"]
    assert allowed("service", addresses) == addresses


@pytest.mark.parametrize("headers", [{"host": "{{inputs.site}}"}, "{{inputs.site}}"])
def test_a_request_with_a_key_cannot_take_its_host_header_from_a_placeholder(project, headers):
    key = project.post("/keys", {"name": "token", "type": "string", "string": "a-token"})
    config = {"url": "http://127.0.0.1/", "headers": headers, "auth_key_id": key["id"]}
    workflow = {"name": "w", "survey_vars": [{"name": "site"}], "nodes": [{"kind": "request", "config": config}]}
    found = project.post("/workflows/validate", workflow)
    assert ['"Host"' in problem["message"] for problem in found["problems"]] == [True]
