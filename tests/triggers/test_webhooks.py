import hmac
import json
from base64 import b64encode
from concurrent.futures import ThreadPoolExecutor
from urllib.parse import urlencode

import httpx
import pytest

from tests.rest.helpers import APPROVAL, browser, new_user, refused, stored_text
from tests.support.client import Run, Task, unique

SECRET = "the sécret of a webhook"
END = {"end": {"kind": "end"}}
SENDER = httpx.Client(verify=False, trust_env=False, timeout=60)


class Hook:
    def __init__(self, project, **fields):
        self.project = project
        self.id = project.post("/integrations", {"name": unique("hook"), **fields})["id"]
        self.path = f"/integrations/{self.id}"
        self.url = project.get(f"{self.path}/aliases")[0]["url"]

    def send(self, body=None, headers=None):
        raw = body if isinstance(body, bytes) else json.dumps(body or {}).encode()
        return SENDER.post(self.url, content=raw, headers=headers)

    def outcome(self, body=None, headers=None):
        response = self.send(body, headers)
        assert response.status_code == 204, response.text
        return response.headers["X-Signalbox-Outcome"]

    def log(self, **query):
        return self.project.get(f"{self.path}/deliveries", **query)


def guard(project, method, **fields):
    login = {"login": "ops", "password": SECRET}
    key = project.post("/keys", {"name": unique("key"), "type": "login_password", "login_password": login})
    return {"auth_method": method, "auth_secret_id": key["id"], **fields}


def signature(body, secret=SECRET):
    return hmac.new(secret.encode(), body, "sha256").hexdigest()


def alert(instance, status="firing"):
    labels = {"alertname": "DiskFull", "instance": instance}
    return {"status": status, "groupKey": f'{{}}:{{instance="{instance}"}}', "alerts": [{"labels": labels}]}


def test_repeats_of_an_alert_give_one_run_and_a_resolved_one_gives_none(project):
    survey = [{"name": "host", "required": True}, {"name": "labels", "type": "json"}]
    flow = project.workflow({"gate": APPROVAL}, survey_vars=[*survey, {"name": "team", "default_value": "ops"}])
    paths = {"host": "alerts.0.labels.instance", "labels": "alerts.[0].labels", "team": "commonLabels.team"}
    hook = Hook(
        project,
        name="alerts",
        workflow_id=flow,
        matchers=[{"key": "status", "value": "firing"}],
        extract_values=[{"variable": name, "key": path} for name, path in paths.items()],
        deduplicate_by="groupKey",
    )
    with ThreadPoolExecutor(10) as pool:
        assert sorted(pool.map(hook.outcome, [alert("db1")] * 50)) == ["duplicate"] * 49 + ["started"]
    assert hook.outcome(alert("db2", "resolved")) == "unmatched"
    assert SENDER.head(hook.url).status_code == 405
    assert hook.log()[0]["message"] == '"status" is not "firing".'
    [run] = project.get(f"/workflows/{flow}/runs")
    assert (run["trigger"], run["trigger_name"], run["integration_id"]) == ("webhook", "alerts", hook.id)
    assert run["environment"] == {"host": "db1", "labels": alert("db1")["alerts"][0]["labels"], "team": "ops"}
    assert hook.send(alert("db1")).headers["X-Semaphore-Workflow-Run-ID"] == str(run["id"])

    assert hook.outcome(alert("db2")) == "started"
    Run(project, run).decide("gate")
    Run(project, run).ends()
    assert hook.outcome(alert("db1")) == "started"
    refused(hook.send({**alert("db3"), "groupKey": None}), 400, '"groupKey" is missing')
    refused(hook.send({**alert("db3"), "alerts": []}), 400, "no value: host")
    refused(hook.send(b'{"status": '), 400, "not valid JSON")
    assert len(hook.log(outcome="refused")) == len(project.get(f"/workflows/{flow}/runs")) == 3
    assert sum("started nothing" in event["description"] for event in project.get("/events")) == 1


def test_a_rerun_holds_back_the_repeats_of_its_alert(project):
    flow = project.workflow({"gate": APPROVAL})
    hook = Hook(project, name="alerts", workflow_id=flow, deduplicate_by="groupKey")
    hook.send(alert("db1"))
    first = Run(project, project.get(f"/workflows/{flow}/runs")[0])
    first.decide("gate", "rejected")
    first.ends()
    rerun = first.post("/rerun", {"mode": "failed"})

    assert hook.send(alert("db1")).headers["X-Semaphore-Workflow-Run-ID"] == str(rerun["id"])
    assert hook.outcome(alert("db2")) == "started"


@pytest.mark.parametrize(
    ("method", "named", "header", "proof"),
    [
        ("token", "X-Token", "X-Token", lambda body, secret: secret),
        ("token", "", "Authorization", lambda body, secret: f"Bearer {secret}".strip()),
        ("basic", "", "Authorization", lambda body, secret: "Basic " + b64encode(f"ops:{secret}".encode()).decode()),
        ("hmac", "X-Mac", "X-Mac", signature),
        ("github", "", "X-Hub-Signature-256", lambda body, secret: f"sha256={signature(body, secret)}"),
        ("bitbucket", "", "X-Hub-Signature", lambda body, secret: f"sha256={signature(body, secret)}"),
    ],
)
def test_only_the_secret_gets_in(project, method, named, header, proof):
    flow, body = project.workflow(END), b'{ "a":\t1 }'
    fields = guard(project, method, auth_header=named)
    hook, key = Hook(project, workflow_id=flow, **fields), f"/keys/{fields['auth_secret_id']}"

    def signed(secret):
        return {header: proof(body, secret).encode()}

    for headers in ({}, {header: ""}, signed(""), signed(SECRET + "x")):
        refused(hook.send(body, headers), 401)
    if method not in ("token", "basic"):
        refused(hook.send(b'{"a":1}', signed(SECRET)), 401)
    assert project.get(f"/workflows/{flow}/runs") == []
    assert hook.outcome(body, signed(SECRET)) == "started"
    assert "cret of" not in json.dumps(hook.log())

    refused(project.request("DELETE", key), 400, "integration")
    project.put(key, {"type": "none", "override_secret": True})
    for headers in ({}, {header: ""}, signed(""), signed(SECRET)):
        refused(hook.send(body, headers), 401)


def test_github_pings_redelivers_and_sends_forms(project):
    flow = project.workflow({"gate": APPROVAL}, survey_vars=[{"name": "sha"}], max_active_runs=1)
    pushes = {"match_type": "header", "key": "X-GitHub-Event", "value": "push"}
    values = [{"key": "after", "variable": "sha"}]
    hook = Hook(project, workflow_id=flow, matchers=[pushes], extract_values=values, **guard(project, "github"))
    form = urlencode({"payload": '{"after": "a b"}'}).encode()

    def headers(event, delivery):
        signed = {"X-Hub-Signature-256": f"sha256={signature(form)}"}
        return {**signed, "X-GitHub-Event": event, "X-GitHub-Delivery": delivery}

    sent = [("ping", "0"), ("issues", "1"), ("push", "2"), ("push", "2")]
    assert [hook.outcome(form, headers(*each)) for each in sent] == ["ping", "unmatched", "started", "duplicate"]
    refused(hook.send(form, headers("push", "3")), 429, "max_active_runs")
    [run] = project.get(f"/workflows/{flow}/runs")
    assert run["environment"] == {"sha": "a b"}
    Run(project, run).stop()
    Run(project, run).ends()
    assert [hook.outcome(form, headers("push", each)) for each in "23"] == ["duplicate", "started"]
    project.put(hook.path, {"active": False})
    assert hook.outcome(form, headers("push", "4")) == "paused"


@pytest.mark.parametrize("verb", ["POST", "GET"])
def test_gitea_signs_the_json_in_its_form(project, verb):
    flow = project.workflow(END, survey_vars=[{"name": "sha"}])
    values = [{"key": "after", "variable": "sha"}]
    hook, payload = (
        Hook(project, workflow_id=flow, extract_values=values, **guard(project, "github")),
        '{"after": "é +"}',
    )
    headers = {"X-Gitea-Event": "push", "X-Hub-Signature-256": f"sha256={signature(payload.encode())}"}

    def send(*payloads):
        return SENDER.request(
            verb, hook.url, headers=headers, **{"data" if verb == "POST" else "params": {"payload": payloads}}
        )

    refused(send('{"after": "other"}'), 401)
    refused(send('{"after": "other"}', payload), 401)
    assert send(payload).headers["X-Signalbox-Outcome"] == "started"
    assert [run["environment"] for run in project.get(f"/workflows/{flow}/runs")] == [{"sha": "é +"}]


def test_gitlab_is_not_told_that_a_refused_start_is_a_failure(project):
    flow = project.workflow({"gate": APPROVAL}, survey_vars=[{"name": "sha", "required": True}], max_active_runs=1)
    values = [{"key": "after", "variable": "sha"}]
    hook = Hook(
        project, workflow_id=flow, extract_values=values, **guard(project, "token", auth_header="X-Gitlab-Token")
    )
    token, gitlab = {"X-Gitlab-Token": SECRET.encode()}, {"X-Gitlab-Event": "Push Hook"}
    bodies = [b"{", {}, {"after": "a"}, {"after": "b"}]
    assert [hook.outcome(body, token | gitlab) for body in bodies] == ["refused", "refused", "started", "refused"]
    assert "max_active_runs" in hook.log()[0]["message"]
    refused(hook.send({"after": "b"}, token), 429, "max_active_runs")
    refused(hook.send({"after": "b"}, gitlab), 401)


def test_a_sender_sets_only_what_the_template_declares(project, tmp_path):
    survey = [{"name": "who"}, {"name": "pin", "type": "secret"}]
    template = project.template(f"echo \"$*\"; until [ -e '{tmp_path}/go' ]; do sleep 0.02; done", survey_vars=survey)
    values = [{"variable": "who", "key": "who"}, {"variable": "message", "variable_type": "task", "key": "n"}]
    hook = Hook(project, template_id=template, extract_values=values, deduplicate_by="n")
    body = {"who": "$(id) {{inputs}}", "n": 5, "other": "x", "arguments": '["x"]'}
    task = Task(project, int(hook.send(body).headers["X-Semaphore-Task-ID"]))
    assert hook.outcome(body) == "duplicate"
    (tmp_path / "go").touch()
    ended = task.reaches("success")
    assert (ended["integration_id"], ended["message"]) == (hook.id, "5")
    assert "who=$(id) {{inputs}}" in task.log().splitlines()

    for value, words in [
        ({"variable": "BASH_ENV"}, 'no input "BASH_ENV"'),
        ({"variable": "pin"}, 'no input "pin"'),
        ({"variable": "arguments", "variable_type": "task"}, "can set only"),
        ({"variable": "git_branch", "variable_type": "task"}, "allow_override_branch_in_task is off"),
    ]:
        refused(project.request("POST", f"{hook.path}/values", {"key": "a", **value}), 400, words)
    project.put(f"/templates/{template}", {**project.get(f"/templates/{template}"), "survey_vars": []})
    refused(hook.send(body), 400, 'no input "who"')


def test_a_limit_from_outside_names_hosts(project):
    hosts = project.post("/inventory", {"name": "hosts", "inventory": ""})["id"]
    template = project.template("[]", app="ansible", inventory_id=hosts, task_params={"allow_override_limit": True})
    limit = {"variable": "limit", "variable_type": "task", "key": "alerts.labels.instance"}
    hook = Hook(project, template_id=template, extract_values=[limit])
    refused(hook.send({"alerts": []}), 400, "missing or empty")
    refused(hook.send(alert("db*")), 400, "no patterns")
    task = Task(project, int(hook.send(alert("db1")).headers["X-Semaphore-Task-ID"]))
    task.post("/stop")
    assert task.get()["params"] == {"limit": ["db1"]}


def test_bad_deliveries_never_push_real_ones_out_of_the_log(server, project):
    hook = Hook(project, workflow_id=project.workflow(END), **guard(project, "token", auth_header="X-Token"))
    assert hook.outcome({"private": "in the body"}, {"X-Token": SECRET.encode()}) == "started"
    refused(hook.send(b" " * (10 * 2**20 + 1)), 413, "10 MB")
    with ThreadPoolExecutor(10) as pool:
        answers = pool.map(lambda _: hook.send({}, {"X-Token": "nearly right"}), range(110))
        assert {answer.status_code for answer in answers} == {401}
    assert [entry["outcome"] for entry in hook.log()] == ["unauthenticated"] * 100 + ["too_large", "started"]
    stored = stored_text(server)
    assert not any(text in stored for text in (SECRET, "nearly right", 'in the body"'))


def test_a_projects_alias_reaches_the_searchable_webhooks_that_match(project):
    flow = project.workflow(END)

    def hook(value, searchable=True, **more):
        matcher = {"body_data_type": "string", "method": "contains", "value": value}
        return Hook(project, workflow_id=flow, searchable=searchable, matchers=[matcher] if value else [], **more)

    hooks = [hook("tag"), hook("push"), hook("tag", searchable=False), hook(""), hook("tag", **guard(project, "token"))]
    shared = project.post("/integrations/aliases")
    assert SENDER.post(shared["url"], content="a tag").headers["X-Semaphore-Integration-ID"] == str(hooks[0].id)
    assert [[entry["outcome"] for entry in each.log()] for each in hooks] == [["started"], ["unmatched"], [], [], []]
    project.delete(f"/integrations/aliases/{shared['id']}")
    refused(SENDER.post(shared["url"]), 404, "No webhook")


def test_who_sees_an_address_and_what_is_refused_on_save(server, admin, project):
    flow = project.workflow(END, survey_vars=[{"name": "a"}])
    hook, guest = Hook(project, workflow_id=flow), new_user(admin)
    project.post("/users", {"user_id": guest["id"], "role": "guest"})
    seen = browser(server, guest["username"])
    assert hook.url.rpartition("/")[2] not in json.dumps(seen.get(f"{project.prefix}/integrations"))
    refused(seen.request("GET", f"{project.prefix}{hook.path}/aliases"), 403)
    for part in ("aliases", "matchers", "deliveries"):
        refused(admin.new_project().request("GET", f"{hook.path}/{part}"), 404)
    leak = {"value_source": "header", "key": "authorization", "variable": "a"}
    for fields, words in [
        ({"auth_method": "token"}, "key as its secret"),
        ({**guard(project, "token"), "auth_method": ""}, "key as its secret"),
        (guard(project, "hmac"), "auth_header"),
        (guard(project, "token", extract_values=[leak]), "holds the secret"),
        ({"matchers": [{"value": "x"}]}, '"key"'),
    ]:
        refused(project.request("PUT", hook.path, fields), 400, words)


def test_a_path_names_a_key_with_a_dot_in_brackets(project):
    flow = project.workflow({"gate": APPROVAL}, survey_vars=[{"name": "host", "default_value": "all"}])
    path = 'labels["host.name"]'
    fields = {"matchers": [{"key": "['a.b'][0]", "value": "1"}], "extract_values": [{"variable": "host", "key": path}]}
    hook = Hook(project, workflow_id=flow, deduplicate_by=path, **fields)
    body = {"a.b": [1], "labels": {"host.name": "web1"}}
    assert [hook.outcome(body) for _ in range(2)] == ["started", "duplicate"]
    [run] = project.get(f"/workflows/{flow}/runs")
    assert run["environment"] == {"host": "web1"}
    for wrong in ('labels["host.name', 'labels."host.name"', r"labels.host\.name"):
        refused(project.request("PUT", hook.path, {"deduplicate_by": wrong}), 400, path)
