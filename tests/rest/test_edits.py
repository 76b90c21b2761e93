"""A PUT with `previous` changes only its own fields, and only if nobody else has."""

from concurrent.futures import ThreadPoolExecutor

import pytest

from tests.rest.helpers import new_user, refused
from tests.support.client import unique


def editable(kind, admin, project):
    """The client, the path, a field that two people both change, and three values for it."""
    names = [unique("name") for _ in range(3)]
    if kind == "project":
        project.put("", {"id": project.id, "name": names[0]})
        return project, "", "name", names
    if kind == "user":
        return admin, f"/users/{new_user(admin, name=names[0])['id']}", "name", names
    if kind == "member":
        project.post("/users", {"user_id": (user_id := new_user(admin)["id"]), "role": "guest"})
        return project, f"/users/{user_id}", "role", ["guest", "manager", "task_runner"]
    fields = {
        "templates": {"app": "bash", "script": "true", "description": "kept"},
        "keys": {"type": "string", "string": "hidden"},
        "repositories": {"git_url": "/srv/code"},
        "inventory": {"type": "static", "inventory": "web1"},
        "environment": {"json": '{"a": 1.10}', "secrets": [{"name": "PIN", "secret": "4711"}]},
        "schedules": {"template_id": project.template("true"), "cron_format": "0 0 1 1 *", "active": False},
        "integrations": {"template_id": project.template("true")},
        "bots": {"users": ["admin"]},
    }[kind]
    return project, f"/{kind}/{project.post(f'/{kind}', {'name': names[0], **fields})['id']}", "name", names


KINDS = "project user member templates keys repositories inventory environment schedules integrations bots"


@pytest.mark.parametrize("kind", KINDS.split())
def test_an_edit_keeps_the_other_fields_and_a_stale_one_is_refused(admin, project, kind):
    api, path, field, (first, theirs, mine) = editable(kind, admin, project)
    read = api.get(path)

    def edit(value, previous):
        return api.request("PUT", path, {"id": read["id"], field: value, "previous": {field: previous}})

    assert edit(theirs, first).status_code == 204
    refused(edit(mine, first), 409, f'changed "{field}"')
    assert edit(theirs, first).status_code == 204
    assert api.get(path) == {**read, field: theirs}


def test_a_field_can_be_set_and_cleared_and_a_plain_put_still_replaces_a_template(project):
    path = f"/templates/{project.template('true')}"
    project.put(path, {"description": "new", "previous": {"description": None}})
    refused(project.request("PUT", path, {"description": "other", "previous": {"description": None}}), 409)
    project.put(path, {"description": None, "previous": {"description": "new"}})
    assert "description" not in project.get(path)

    refused(project.request("PUT", path, {"previous": "yesterday"}), 400, "previous")
    refused(project.request("PUT", path, {"nmae": "x", "previous": {}}), 400, "nmae")
    project.put(path, {"description": "new", "previous": {}})
    project.put(path, {"name": "whole", "app": "bash"})
    assert "description" not in project.get(path)


@pytest.mark.both_databases
def test_of_several_edits_at_once_one_is_saved(project):
    path = f"/views/{project.post('/views', {'title': 'first'})['id']}"

    def rename(title):
        return project.request("PUT", path, {"title": title, "previous": {"title": "first"}}).status_code

    with ThreadPoolExecutor(4) as pool:
        answers = dict(zip("abcd", pool.map(rename, "abcd"), strict=True))
    assert sorted(answers.values()) == [204, 409, 409, 409]
    assert answers[project.get(path)["title"]] == 204


@pytest.mark.both_databases
def test_the_only_owner_of_a_project_cannot_be_deleted(admin, project):
    owner, heir = new_user(admin), new_user(admin)
    project.post("/users", {"user_id": owner["id"], "role": "owner"})
    project.delete(f"/users/{admin.get('/user')['id']}")
    refused(admin.request("DELETE", f"/users/{owner['id']}"), 400, "only owner", project.get()["name"])

    project.post("/users", {"user_id": heir["id"], "role": "owner"})
    admin.delete(f"/users/{owner['id']}")
    assert [member["id"] for member in project.get("/users")] == [heir["id"]]
