import subprocess

import pytest

from tests.rest.helpers import APPROVAL, refused
from tests.support.client import graph
from tests.support.sshd import new_key

BODIES = {
    "/keys": lambda _: {"type": "none"},
    "/inventory": lambda _: {"inventory": "localhost"},
    "/environment": lambda _: {},
    "/templates": lambda _: {"app": "bash", "script": "true"},
    "/workflows": lambda _: graph({"gate": APPROVAL}),
    "/schedules": lambda project: {"template_id": project.template("true"), "cron_format": "@yearly"},
    "/integrations": lambda project: {"template_id": project.template("true")},
}


@pytest.mark.parametrize("path", BODIES)
def test_two_of_a_kind_cannot_share_a_name(project, path):
    body = BODIES[path](project)
    _, second = (project.post(path, {**body, "name": name}) for name in ("one", "two"))
    refused(project.request("POST", path, {**body, "name": "one"}), 400, "already has", '"one"')
    refused(project.request("PUT", f"{path}/{second['id']}", {**second, "name": "one"}), 400, "already has")
    project.put(f"{path}/{second['id']}", second)
    assert "two:" in project.get("/file")["text"]


def test_a_name_that_nobody_chose_gets_a_number(project):
    schedule = BODIES["/schedules"](project)
    assert [project.post("/schedules", schedule)["name"] for _ in range(2)] == ["@yearly", "@yearly (2)"]
    key = project.post("/keys", {"name": "none", "type": "none"})["id"]
    repository = project.post("/repositories", {"name": "infra", "git_url": "/srv/infra", "ssh_key_id": key})["id"]
    for _ in range(2):
        project.delete(f"/templates/{project.template(name='infra', app='tofu', repository_id=repository)}")
    assert [found["name"] for found in project.get("/inventory")] == ["infra default", "infra default (2)"]


def test_a_public_key_is_not_taken_for_a_private_one(project, tmp_path):
    private = new_key(tmp_path / "key")
    path = f"/keys/{project.post('/keys', {'name': 'k', 'type': 'ssh', 'ssh': {'private_key': private}})['id']}"
    exported = subprocess.check_output(["ssh-keygen", "-e", "-f", tmp_path / "key"], text=True)
    for public in ((tmp_path / "key.pub").read_text(), exported):
        key = {"name": "other", "type": "ssh", "ssh": {"private_key": public}}
        refused(project.request("POST", "/keys", key), 400, "public key")
        refused(project.request("PUT", path, {**key, "override_secret": True}), 400, "public key")
        file = {"text": "format: 1\nkeys: {k: {type: ssh}}", "secrets": {"k": public}}
        refused(project.request("POST", "/file", file), 400, "public key")


def test_a_choice_can_be_written_as_its_value(project):
    survey = [{"name": "env", "type": "enum", "values": ["dev", 2, {"name": "Live", "value": "prod"}]}]
    [saved] = project.get(f"/templates/{project.template('true', survey_vars=survey)}")["survey_vars"]
    assert [(each["name"], each["value"]) for each in saved["values"]] == [("dev", "dev"), ("2", "2"), ("Live", "prod")]

    text = "format: 1\nworkflows:\n  w:\n    nodes: [{key: a, approval: {}}]\n"
    text += "    survey_vars: {env: {type: enum, values: [dev, no, 1.10, {name: Live, value: prod}]}}"
    project.post("/file", {"text": text})
    [saved] = project.get(f"/workflows/{project.get('/workflows')[0]['id']}")["survey_vars"]
    assert [each["value"] for each in saved["values"]] == ["dev", "no", "1.10", "prod"]
    assert project.post("/file", project.get("/file"))["changes"] == []
