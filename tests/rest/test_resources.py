import pytest

from tests.rest.helpers import contents, refused, stored_text
from tests.support.client import unique

RESOURCES = {
    "/keys": {"name": "deploy", "type": "none"},
    "/repositories": {"name": "code", "git_url": "/srv/code"},
    "/inventory": {"name": "hosts", "type": "static", "inventory": "web1"},
    "/environment": {"name": "production", "json": '{"a": 1}', "env": '{"B": "2"}'},
    "/views": {"title": "Releases", "position": 2},
    "/templates": {"name": "build", "app": "bash", "script": "true"},
}


@pytest.mark.parametrize("path", RESOURCES)
def test_create_read_update_delete(project, path):
    sent = RESOURCES[path]
    response = project.request("POST", f"{path}/", sent)
    made = response.json()
    one = f"{path}/{made['id']}"
    assert response.status_code == 201
    assert made.items() >= {**sent, "project_id": project.id}.items()
    assert None not in made.values()
    assert project.get(path) == [project.get(one)] == [made]
    edited = {**made, next(iter(sent)): "renamed"}
    for field in ("id", "project_id"):
        refused(project.request("PUT", one, {**edited, field: made[field] + 1}), 400, f'"{field}"')
    assert project.request("PUT", one, edited).status_code == 204
    assert project.get(one) == edited
    assert project.request("DELETE", one).status_code == 204
    for method in ("GET", "PUT", "DELETE"):
        refused(project.request(method, one, edited), 404)


def test_lists_sort(project):
    for title in ("b", "C", "a"):
        project.post("/views", {"title": title})

    def titles(**params):
        return "".join(view["title"] for view in project.get("/views", **params))

    assert [titles(), titles(sort="title"), titles(sort="title", order="desc")] == ["bCa", "abC", "Cba"]
    assert titles(sort="no such field") == "bCa"


def test_a_partial_update_keeps_the_rest(project):
    made = project.post("/environment", {"name": "e", "json": None, "env": '{"A": "1"}'})
    project.put(f"/environment/{made['id']}", {"name": "f"})
    assert project.get("/environment") == [{**made, "name": "f", "json": "{}"}]


def test_secrets_are_never_shown_nor_stored_in_the_clear(server, project):
    secret = unique("secret")
    key = project.post("/keys", {"name": "k", "type": "login_password", "login_password": {"password": secret}})
    group = project.post("/environment", {"name": "e", "secrets": [{"name": "A", "secret": secret, "type": "env"}]})
    assert set(key) == {"id", "project_id", "name", "type"}
    assert group["secrets"] == [{"id": group["secrets"][0]["id"], "name": "A", "type": "env"}]
    path = f"/environment/{group['id']}"
    project.put(path, group)
    assert project.get(path) == group
    assert secret not in str(contents(project)) + stored_text(server)
    project.put(path, {"secrets": [{**group["secrets"][0], "operation": "delete"}]})
    assert project.get(path)["secrets"] == []


def test_either_field_changes_a_templates_variable_groups(project):
    first, second = (project.post("/environment", {"name": name})["id"] for name in "ab")
    path = f"/templates/{project.template('true', environment_id=first, view_id=0, description='')}"
    assert not project.get(path).keys() & {"view_id", "description"}

    def edit(**changes):
        project.put(path, {**project.get(path), **changes})
        return project.get(path).get("environment_id"), project.get(path)["environment_ids"]

    assert edit(environment_id=second) == (second, [second])
    assert edit(environment_ids=[first, second]) == (first, [first, second])
    assert edit(environment_ids=[second]) == (second, [second])
    assert edit(environment_ids=[]) == (None, [])


def test_what_is_in_use_cannot_be_deleted(project):
    repository = project.post("/repositories", RESOURCES["/repositories"])["id"]
    template = project.template(repository_id=repository, playbook="build.sh")
    workflow = project.workflow({"a": {"template_id": template}})
    used = [f"/templates/{template}", f"/repositories/{repository}"]
    for path in used:
        assert refused(project.request("DELETE", path), 400, "uses it")["inUse"] is True
    for path in (f"/workflows/{workflow}", *used):
        project.delete(path)


def test_a_template_outlives_its_view_and_an_inventory_its_template(project):
    view = project.post("/views", {"title": "v"})["id"]
    template = project.template("true", view_id=view)
    inventory = project.post("/inventory", {"name": "i", "template_id": template})["id"]
    project.put(f"/templates/{template}", {**project.get(f"/templates/{template}"), "inventory_id": inventory})
    project.delete(f"/views/{view}")
    assert "view_id" not in project.get(f"/templates/{template}")
    project.delete(f"/templates/{template}")
    project.put(f"/inventory/{inventory}", {"name": "still editable"})
    assert "template_id" not in project.get(f"/inventory/{inventory}")


def test_people_read_variable_group_where_the_api_says_environment(project):
    group = project.post("/environment", {"name": "Production"})["id"]
    event = project.get("/events")[0]
    assert (event["object_type"], event["description"]) == ("environment", 'Variable group "Production" created')
    project.template("true", environment_ids=[group])
    refused(project.request("DELETE", f"/environment/{group}"), 400, 'The variable group "Production"')
