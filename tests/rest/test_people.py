from tests.rest.helpers import browser, new_user, refused
from tests.support.client import Project


def test_an_admin_manages_users(server, admin):
    user = new_user(admin, name="Ada")
    path = f"/users/{user['id']}"
    assert set(user) == {"id", "created", "username", "name", "email", "admin", "external", "alert"}
    refused(admin.request("POST", "/users", {"username": user["username"].upper()}), 400, "taken")
    admin.put(path, {"alert": True, "password": "another one"})
    assert admin.get(path) == {**user, "alert": True}
    api = browser(server, user["username"], "another one")
    admin.delete(path)
    refused(admin.request("GET", path), 404)
    refused(api.request("GET", "/user"), 401)


def test_the_last_admin_stays(admin):
    # With a second admin, these calls would lock every later test out of the shared server.
    for user in admin.get("/users"):
        if user["admin"] and user["username"] != "admin":
            admin.put(f"/users/{user['id']}", {"admin": False})
    (only,) = [user for user in admin.get("/users") if user["admin"]]
    path = f"/users/{only['id']}"
    refused(admin.request("PUT", path, {"admin": False}), 400, "last admin")
    refused(admin.request("DELETE", path), 400, "last admin")


def test_a_user_edits_only_their_own_profile(server, admin):
    user, other = new_user(admin), new_user(admin)
    api, own = browser(server, user["username"]), f"/users/{user['id']}"
    api.put(own, {**user, "name": "Grace"})
    for method, path, body in [
        ("PUT", own, {"admin": True}),
        ("PUT", own, {"username": "root"}),
        ("PUT", f"/users/{other['id']}", {"name": "x"}),
        ("POST", f"/users/{other['id']}/password", {"password": "x"}),
        ("DELETE", f"/users/{other['id']}", None),
        ("POST", "/users", {"username": "x"}),
        ("POST", "/projects", {"name": "x"}),
    ]:
        refused(api.request(method, path, body), 403, "admin")
    assert api.get(own) == {**user, "name": "Grace"}
    others = [api.get(f"/users/{other['id']}"), *(u for u in api.get("/users") if u["id"] != user["id"])]
    assert {frozenset(shown) for shown in others} == {frozenset({"id", "name", "username"})}


def test_a_project_update_needs_its_id_and_keeps_other_fields(project):
    before = project.get()
    refused(project.request("PUT", "", {"name": "x"}), 400, '"id"')
    refused(project.request("PUT", "", {"id": project.id + 1, "name": "x"}), 400, '"id"')
    project.put("", {"id": project.id, "max_parallel_tasks": 3})
    assert project.get() == {**before, "max_parallel_tasks": 3}
    project.delete()
    refused(project.request("GET"), 404)


def test_membership_decides_what_a_user_sees_at_once(server, admin, project):
    user = new_user(admin)
    api, path = browser(server, user["username"]), f"/users/{user['id']}"
    seen = Project(api.http, project.id)
    assert api.get("/projects") == api.get("/events") == []
    assert project.request("POST", "/users", {"user_id": user["id"], "role": "guest"}).status_code == 204
    refused(project.request("POST", "/users", {"user_id": user["id"], "role": "owner"}), 409)
    assert api.get("/projects") == [project.get()]
    assert api.get("/events") == api.get("/events/last") == project.get("/events")
    project.put(path, {"role": "manager"})
    assert project.get(path) == {"id": user["id"], "username": user["username"], "name": "", "role": "manager"}
    assert (seen.get("/role")["role"], seen.get("/role")["permissions"]) == ("manager", 5)
    project.delete(path)
    refused(seen.request("GET"), 404)


def test_a_project_keeps_an_owner_and_an_admin_needs_no_role(admin, project):
    own = f"/users/{admin.get('/user')['id']}"
    refused(project.request("DELETE", own), 400, "owner")
    refused(project.request("POST", "/users", {"user_id": 2**31 - 1, "role": "owner"}), 400, "no user")
    project.post("/users", {"user_id": new_user(admin, password=None)["id"], "role": "owner"})
    project.delete(own)
    assert project.get("/role")["permissions"] == 15
    assert project.template("true")


def test_events_are_listed_newest_first_and_paged(project):
    project.post("/views", {"title": "Releases"})
    newest, oldest = project.get("/events")
    assert (newest["object_type"], newest["object_name"], newest["username"]) == ("view", "Releases", "admin")
    assert project.get("/events", limit=1) == [newest]
    assert project.get("/events", before=newest["id"]) == [oldest]
