"""Templates, tasks, the plain resources and people, each checked through REST."""

import json
import re

import httpx
import pytest
from playwright.sync_api import expect

from tests.browser.steps import HTML, button, choose, field, open_dialog, submit
from tests.rest.helpers import PASSWORD, new_user
from tests.support.client import Api, unique
from tests.support.waiting import eventually

LONG_ID = 1234567890123456789


def add_row(dialog, noun, name, value):
    button(dialog, f"Add {noun}").click()
    row = dialog.get_by_role("group", name=re.compile(rf"^{noun} \d")).last
    field(row, "Name").fill(name)
    field(row, "Value").fill(value)
    return row


def test_a_new_user_runs_a_template_and_is_led_to_workflows(page, project, assert_accessible):
    page.goto(f"/project/{project.id}/templates")
    dialog = open_dialog(page, "New template")
    field(dialog, "Name").fill(HTML)
    assert_accessible(page)
    submit(dialog, "Create")
    expect(field(page, "Draw a workflow", "link")).to_have_attribute("href", f"/project/{project.id}/workflows/new")

    button(open_dialog(page, f"Run {HTML}"), "Run").click()
    expect(dialog).to_contain_text("Hello from Signalbox")
    page.keyboard.press("Escape")
    expect(page.get_by_role("row", name=HTML)).to_contain_text("Success")
    assert_accessible(page)

    submit(open_dialog(page, f"Delete {HTML}"), "Delete")
    assert project.get("/templates") == []


def test_editing_a_template_keeps_what_the_form_does_not_show(page, project, assert_accessible):
    first, second = (project.post("/environment", {"name": name})["id"] for name in ("first", "second"))
    hidden = {
        "view_id": project.post("/views", {"title": "Ops"})["id"],
        "runner_tag": "eu",
        "suppress_success_alerts": True,
        "task_params": {"hide_diff": True},
    }
    size = {"name": "size", "type": "enum", "values": [{"name": "Small", "value": "s"}]}
    path = f"/templates/{project.template('true', name='job', environment_ids=[first], survey_vars=[size], **hidden)}"
    repository = project.post("/repositories", {"name": "code", "git_url": "/srv/code"})["id"]
    before = project.get(path)

    page.goto(f"/project/{project.id}{path}")
    dialog = open_dialog(page, "Edit template")
    dialog.get_by_text("From a repository").click()
    choose(page, "Repository", "code")
    field(dialog, "Script file").fill("job.sh")
    dialog.get_by_text("Variable groups").click()
    choose(page, "Groups", "second")
    inputs = dialog.locator("summary", has_text="Inputs")
    field(dialog, "Name").click()
    inputs.click()
    button(dialog, "Add input").click()
    inputs.click()
    button(dialog, "Save").click()
    name = field(field(dialog, "input 2", "group"), "Variable name")
    expect(name).to_be_focused()  # Its folded section has opened.
    name.fill("region")
    assert_accessible(page)
    submit(dialog, "Save")

    after = project.get(path)
    assert after.pop("survey_vars")[1]["name"] == "region"
    assert project.get(path)["survey_vars"][:1] == before.pop("survey_vars")
    del before["script"]
    assert after == {**before, "playbook": "job.sh", "repository_id": repository, "environment_ids": [first, second]}

    field(page, "Templates", "link").click()
    dialog = open_dialog(page, "New view")
    field(dialog, "Name").fill("Nightly")
    submit(dialog, "Create")
    button(page, "Nightly").click()
    expect(page.get_by_text("No template is here yet.")).to_be_visible()
    button(page, "Ops").click()
    dialog = open_dialog(page, "Edit job")
    dialog.locator("summary", has_text="More").click()
    choose(page, "View", "Nightly")
    for label, cap in (("Memory in MB", "512"), ("Processors", "0.5"), ("Disk in MB", "100")):
        field(dialog, label).press_sequentially(cap)
    assert_accessible(page)
    submit(dialog, "Save")
    assert {"max_memory_mb": 512, "max_cpus": 0.5, "max_disk_mb": 100}.items() <= project.get(path).items()
    submit(open_dialog(page, "Delete the view Ops"), "Delete")
    assert [(view["id"], view["title"]) for view in project.get("/views")] == [
        (project.get(path)["view_id"], "Nightly")
    ]


def test_the_template_form_fits_the_app(page, project):
    project.post("/repositories", {"name": "code", "git_url": "/srv/code"})
    page.goto(f"/project/{project.id}/templates")
    dialog = open_dialog(page, "New template")
    field(dialog, "Name").fill("play")
    choose(page, "App", "Ansible")
    button(dialog, "Add one for localhost").click()
    expect(field(dialog, "Inventory", "combobox")).to_have_value("localhost")
    submit(dialog, "Create")

    field(open_dialog(page, "New template"), "Name").fill("infra")
    choose(page, "App", "OpenTofu")
    expect(dialog.get_by_text("Write it here")).to_be_hidden()
    choose(page, "Repository", "code")
    submit(dialog, "Create")

    play, infra = project.get("/templates")
    assert (play["app"], infra["app"], infra.get("script")) == ("ansible", "tofu", None)
    assert "hosts: localhost" in play["script"]

    open_dialog(page, "Run infra")
    expect(field(dialog, "Plan only", "checkbox")).to_be_visible()
    expect(field(dialog, "Destroy", "checkbox")).to_have_count(0)
    expect(field(dialog, "Arguments")).to_have_count(0)


def test_a_task_starts_with_values_of_every_survey_type(page, project, assert_accessible):
    values = [{"name": "Europe", "value": "eu"}, {"name": "America", "value": "us"}]
    survey = [
        {"name": "who", "title": "Who", "description": HTML, "required": True},
        {"name": "count", "type": "int", "default_value": 3},
        {"name": "notes", "type": "text"},
        {"name": "region", "type": "enum", "values": values, "default_value": "eu"},
        {"name": "mirrors", "type": "select", "values": values},
        {"name": "extra", "type": "json"},
        {"name": "token", "type": "secret", "required": True},
    ]
    project.template('echo "$1, ${#token} letters"', name="ask", survey_vars=survey, allow_override_args_in_task=True)
    page.goto(f"/project/{project.id}/templates")
    dialog = open_dialog(page, "Run ask")
    expect(dialog).to_contain_text(HTML)
    button(dialog, "Run").click()
    expect(field(dialog, "Who")).to_be_focused()
    field(dialog, "Who").fill("Ada")
    field(dialog, "notes").fill("two\nlines")
    choose(page, "region", "America")
    choose(page, "mirrors", "Europe")
    field(dialog, "token").fill("hunter2")
    field(dialog, "Arguments").fill('["--fast"]')
    field(dialog, "extra").fill('{"deep": [1')
    button(dialog, "Run").click()
    expect(field(dialog, "extra")).to_be_focused()
    assert_accessible(page)
    field(dialog, "extra").fill(f'{{"deep": [{LONG_ID}]}}')
    page.expected_errors.append("ERR_FAILED")
    page.route("**/tasks", lambda route: route.fetch() and route.abort(), times=1)
    button(dialog, "Run").click()
    expect(dialog.get_by_role("alert")).to_have_text("The server cannot be reached.")
    button(dialog, "Run").click()
    expect(dialog).to_contain_text("7 letters")

    (task,) = project.get("/tasks")
    given = {"who": "Ada", "notes": "two\nlines", "region": "us", "mirrors": ["eu"], "extra": {"deep": [LONG_ID]}}
    assert (json.loads(task["environment"]), task["arguments"]) == ({**given, "count": "3"}, '["--fast"]')


def test_tasks_are_paged_filtered_live_and_linked_to_their_run(page, project, assert_accessible):
    run = project.run({"step": project.task_node("exit 1", name=HTML)})
    run.ends()
    one_at_a_time = project.template("sleep 600", allow_parallel_tasks=False)
    newest = [project.start_task(one_at_a_time) for _ in range(25)][-1]
    try:
        page.goto(f"/project/{project.id}/tasks")
        rows = page.locator("tbody tr")
        expect(rows).to_have_count(25)
        expect(rows.first).to_contain_text("Waiting")
        newest.post("/stop")
        expect(rows.first).to_contain_text("Stopped")
    finally:
        project.post(f"/templates/{one_at_a_time}/stop_all_tasks", {"force": True})

    button(page, "Show older").click()
    expect(rows).to_have_count(26)
    expect(button(page, "Show older")).to_have_count(0)
    choose(page, "Status", "Stopped", page)
    expect(rows).to_have_count(25)
    choose(page, "Status", "Failed", page)
    expect(rows).to_contain_text([HTML])
    url = f"/project/{project.id}/workflows/{run.started['workflow_template_id']}/runs/{run.id}"
    expect(field(page, f"Run #{run.id}", "link")).to_have_attribute("href", url)
    assert_accessible(page)
    failed = run.task("step")
    submit(open_dialog(page, f"Delete task #{failed.id}"), "Delete")
    expect(page.get_by_text("No task has this status")).to_be_visible()
    assert failed.request("GET").status_code == 404


@pytest.mark.parametrize(
    ("route", "path", "noun", "label", "name", "value"),
    [
        ("repositories", "/repositories", "repository", "URL or folder", "git_url", "/srv/code"),
        ("inventories", "/inventory", "inventory", "Hosts", "inventory", "[web]\nweb1"),
    ],
)
def test_a_source_is_made_changed_and_deleted(page, project, assert_accessible, route, path, noun, label, name, value):
    key = project.post("/keys", {"name": "deploy", "type": "none"})["id"]
    page.goto(f"/project/{project.id}/{route}")
    dialog = open_dialog(page, f"New {noun}")
    field(dialog, "Name").fill(HTML)
    field(dialog, label).fill(value)
    choose(page, "Key" if noun == "repository" else "Login key", "deploy")
    assert_accessible(page)
    submit(dialog, "Create")
    (made,) = project.get(path)
    assert (made["name"], made[name], made["ssh_key_id"]) == (HTML, value, key)

    field(open_dialog(page, f"Edit {HTML}"), "Name").fill("renamed")
    submit(dialog, "Save")
    submit(open_dialog(page, "Delete renamed"), "Cancel")
    assert project.get(path) == [{**made, "name": "renamed"}]
    submit(open_dialog(page, "Delete renamed"), "Delete")
    assert project.get(path) == []


def test_a_refusal_is_shown_in_words_and_keeps_what_was_typed(page, project, assert_accessible):
    page.expected_refusals.add(400)
    page.goto(f"/project/{project.id}/repositories")
    dialog = open_dialog(page, "New repository")
    field(dialog, "Name").fill("code")
    field(dialog, "URL or folder").fill("-x")
    button(dialog, "Create").click()
    expect(dialog.get_by_role("alert")).to_contain_text("it must be a git URL")
    page.keyboard.press("Escape")
    assert_accessible(page)
    expect(field(dialog, "Name")).to_have_value("code")
    field(dialog, "URL or folder").fill("/srv/code")
    submit(dialog, "Create")

    project.template("true", name="its user", repository_id=project.get("/repositories")[0]["id"])
    button(open_dialog(page, "Delete code"), "Delete").click()
    expect(dialog.get_by_role("alert")).to_contain_text("its user")


def test_a_keys_secret_is_written_only_when_it_is_replaced(page, project):
    def sent_by(action):
        with page.expect_request(lambda request: request.method != "GET") as sent:
            submit(dialog, action)
        return sent.value.post_data_json

    page.goto(f"/project/{project.id}/keys")
    dialog = open_dialog(page, "New key")
    field(dialog, "Name").fill("api")
    choose(page, "Type", "Secret text")
    field(dialog, "Value").fill("two\nlines")
    expect(field(dialog, "Value")).to_have_css("-webkit-text-security", "disc")
    assert sent_by("Create")["string"] == "two\nlines"

    field(open_dialog(page, "Edit api"), "Name").fill("robot")
    expect(field(dialog, "Value")).to_have_count(0)
    assert sent_by("Save") == {"name": "robot", "previous": {"name": "api"}}

    field(open_dialog(page, "Edit robot"), "Replace the secret", "checkbox").check()
    expect(field(dialog, "Value")).to_be_empty()
    choose(page, "Type", "Login and password")
    expect(field(dialog, "Password")).to_have_attribute("autocomplete", "new-password")
    field(dialog, "Password").fill("second")
    submit(dialog, "Save")
    assert [(key["name"], key["type"]) for key in project.get("/keys")] == [("robot", "login_password")]
    submit(open_dialog(page, "Delete robot"), "Delete")
    assert project.get("/keys") == []


def test_a_variable_group_with_braces_asks_whether_they_are_jinja(page, project, assert_accessible):
    page.goto(f"/project/{project.id}/environments")
    dialog = open_dialog(page, "New variable group")
    field(dialog, "Name").fill("paths")
    expect(dialog.get_by_role("radiogroup")).to_have_count(0)
    add_row(dialog, "variable", "target", "{{ base }}/app")
    button(dialog, "Create").click()
    expect(field(dialog, "Evaluate it as Jinja", "radio")).to_be_focused()
    assert_accessible(page)
    field(dialog, "Keep it as text", "radio").check()
    submit(dialog, "Create")
    assert project.get("/environment")[0]["jinja"] is False
    expect(field(open_dialog(page, "Edit paths"), "Keep it as text", "radio")).to_be_checked()


def test_a_variable_group_keeps_the_types_and_secrets_that_were_not_touched(page, project, assert_accessible):
    page.goto(f"/project/{project.id}/environments")
    dialog = open_dialog(page, "New variable group")
    field(dialog, "Name").fill("prod")
    add_row(dialog, "variable", "port", "80")
    choose(page, "Type", "JSON", add_row(dialog, "variable", "serial", "12345678901234567890"))
    add_row(dialog, "environment variable", "REGION", "eu")
    for name in ("kept", "replaced", "dropped"):
        add_row(dialog, "secret", name, "12345")
    assert_accessible(page)
    submit(dialog, "Create")

    open_dialog(page, "Edit prod")
    field(field(dialog, "variable 1", "group"), "Value").fill("443")
    field(field(dialog, "secret 2", "group"), "Value").fill("1234567")
    button(dialog, "Remove secret 3").click()
    submit(dialog, "Save")
    (group,) = project.get("/environment")
    assert json.loads(group["json"]) == {"port": "443", "serial": 12345678901234567890}
    template = project.template('echo "$REGION ${#kept} ${#replaced} ${#dropped}"', environment_ids=[group["id"]])
    task = project.start_task(template)
    task.reaches("success")
    assert "eu 5 7 0" in task.log()

    project.delete(f"/templates/{template}")
    submit(open_dialog(page, "Delete prod"), "Delete")
    assert project.get("/environment") == []


def find_user(page, username):
    """The other tests' users may fill the list's first portion."""
    expect(page.locator("tbody tr").first).to_be_visible()
    if (search := page.get_by_role("searchbox")).count():
        search.fill(username)


def test_users_are_made_given_roles_and_removed(page, server, admin, project, assert_accessible):
    name = unique("ada")
    page.goto("/users")
    dialog = open_dialog(page, "New user")
    field(dialog, "Username").fill(name)
    field(dialog, "Password").fill("a first password")
    submit(dialog, "Create")
    find_user(page, name)
    field(open_dialog(page, f"Edit {name}"), "Full name").fill(HTML)
    submit(dialog, "Save")
    ada = Api.log_in(server.url, name, "a first password")
    assert ada.get("/user")["name"] == HTML

    page.goto(f"/project/{project.id}/members")
    field(open_dialog(page, "Add member"), "User", "combobox").fill(name)
    field(page, f"{HTML} ({name})", "option").click()
    assert_accessible(page)
    submit(dialog, "Add")
    assert ada.get(f"{project.prefix}/role")["role"] == "task_runner"
    field(open_dialog(page, f"Edit {name}"), "Manager", "radio").check()
    submit(dialog, "Save")
    assert ada.get(f"{project.prefix}/role")["role"] == "manager"
    submit(open_dialog(page, f"Remove {name}"), "Remove")
    assert ada.get("/projects") == []

    field(page, "Audit log", "link").click()
    expect(page.locator("tbody tr").first).to_contain_text(f'"{name}" removed from the project')
    assert_accessible(page)

    page.goto("/users")
    find_user(page, name)
    submit(open_dialog(page, f"Delete {name}"), "Delete")
    assert name not in [user["username"] for user in admin.get("/users")]


def test_an_admin_needs_the_current_password_to_set_their_own_on_the_users_page(open_page, server, admin):
    user = new_user(admin, admin=True)
    page = open_page(user["username"])
    page.goto("/users")
    find_user(page, user["username"])
    dialog = open_dialog(page, f"Edit {user['username']}")
    field(dialog, "New password").fill("a better one")
    field(dialog, "Current password").fill(PASSWORD)
    submit(dialog, "Save")
    Api.log_in(server.url, user["username"], "a better one")
    admin.delete(f"/users/{user['id']}")


def test_an_account_has_a_profile_a_password_and_tokens(open_page, server, admin, assert_accessible):
    name = new_user(admin)["username"]
    page = open_page(name, permissions=["clipboard-read", "clipboard-write"])
    page.goto("/users")
    expect(page.get_by_text("Only admins manage users")).to_be_visible()

    page.goto("/account")
    field(page, "Full name").fill("Ada")
    with page.expect_response(lambda response: response.request.method == "PUT"):
        button(page, "Save").click()
    field(page, "Current password").fill(PASSWORD)
    field(page, "New password").fill("a better one")
    field(page, "Repeat it").fill("another")
    button(page, "Change password").click()
    expect(page.get_by_text("The two passwords differ.")).to_be_visible()
    field(page, "Repeat it").fill("a better one")
    button(page, "Change password").click()
    expect(field(page, "New password")).to_be_empty()
    Api.log_in(server.url, name, "a better one")

    dialog = open_dialog(page, "New token")
    field(dialog, "Name").fill("ci")
    submit(dialog, "Create")
    button(page, "Copy").click()
    token = field(page, "Your new token").input_value()
    eventually(lambda: page.evaluate("navigator.clipboard.readText()") == token)
    assert_accessible(page)

    def who():
        return httpx.get(f"{server.url}/api/user", headers={"Authorization": f"Bearer {token}"}, trust_env=False)

    assert who().json()["name"] == "Ada"
    page.reload()
    open_dialog(page, "Revoke ci")
    assert token not in page.content()
    submit(dialog, "Revoke")
    assert who().status_code == 401


def test_a_project_is_changed_backed_up_and_deleted(page, admin, project, assert_accessible):
    project.template("true", name="job")
    name = unique("renamed")
    page.goto(f"/project/{project.id}/settings")
    field(page, "Name").fill(name)
    field(page, "Tasks at once").fill("4")
    button(page, "Save").click()
    expect(page.get_by_text("The project is saved.")).to_be_visible()
    assert (project.get()["name"], project.get()["max_parallel_tasks"]) == (name, 4)
    assert_accessible(page)

    with page.expect_download() as download:
        field(page, "Download a backup", "link").click()
    assert json.loads(download.value.path().read_text())["templates"][0]["name"] == "job"

    dialog = open_dialog(page, "Delete this project")
    dialog.get_by_role("textbox").fill("another")
    button(dialog, "Delete").click()
    expect(dialog.get_by_role("alert")).to_contain_text("not the name")
    dialog.get_by_role("textbox").fill(name)
    submit(dialog, "Delete")
    expect(page.get_by_text(name)).to_have_count(0)
    assert project.request("GET").status_code == 404


@pytest.mark.parametrize(("role", "rank"), [("guest", 0), ("task_runner", 1), ("manager", 2), ("owner", 3)])
def test_a_role_is_offered_only_what_it_may_do(page_as, project, role, rank):
    def offered(least_rank, *controls):
        for control in controls:
            expect(control).to_have_count(int(rank >= least_rank))

    project.template("echo readable", name="job")
    project.template("true", name="guarded", workflow_only=True)
    page = page_as(role, project)
    page.goto(f"/project/{project.id}/templates")
    expect(field(page, "guarded", "link")).to_be_visible()
    expect(button(page, "Run guarded")).to_have_count(0)
    offered(1, button(page, "Run job"))
    offered(2, button(page, "New template"), button(page, "Edit job"), button(page, "Delete job"))
    dialog = open_dialog(page, "Edit job" if rank >= 2 else "View job")
    expect(field(dialog, "Script")).to_have_value("echo readable")
    offered(2, button(dialog, "Save"))
    submit(dialog, "Close dialog")

    field(page, "Members", "link").click()
    expect(page.get_by_text("(you)")).to_be_visible()
    offered(3, button(page, "Add member"), button(page, "Remove admin"))

    page.goto(f"/project/{project.id}/settings")
    expect(page.get_by_text("Tasks at once")).to_be_visible()
    offered(2, field(page, "Download a backup", "link"))
    offered(3, button(page, "Save"), button(page, "Delete this project"))
