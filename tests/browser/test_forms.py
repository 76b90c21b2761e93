"""Forms send what they show, act once, and lose nobody's edit."""

import json
import re

from playwright.sync_api import expect

from tests.browser.steps import button, field, open_dialog, submit
from tests.browser.test_editor import Editor, nodes_of
from tests.rest.helpers import APPROVAL, new_user
from tests.support.client import unique
from tests.support.waiting import eventually

PHONE = {"viewport": {"width": 390, "height": 844}}
YEARLY = {"cron_format": "0 0 1 1 *"}
# A word that is drawn on two lines has two boxes.
BROKEN_WORDS = r"""(table) => {
  const texts = document.createTreeWalker(table, NodeFilter.SHOW_TEXT), range = new Range(), broken = [];
  while (texts.nextNode())
    for (const word of texts.currentNode.data.matchAll(/[\w:]+/g)) {
      range.setStart(texts.currentNode, word.index);
      range.setEnd(texts.currentNode, word.index + word[0].length);
      if (range.getClientRects().length > 1) broken.push(word[0]);
    }
  return broken;
}"""


def retype(box, text):
    box.click()
    box.press("ControlOrMeta+a")
    box.press("Backspace")
    box.press_sequentially(text)


def double_click_slowly(target, meanwhile):
    """On a quick server, the page has changed by a person's second click."""
    target.click()
    meanwhile()
    target.page.mouse.down(click_count=2)
    target.page.mouse.up(click_count=2)


def test_typing_in_a_select_takes_the_one_match_or_is_refused(page, project):
    names = ("production", "staging", "staging-eu", "test")
    ids = {name: project.post("/inventory", {"name": name, "type": "static"})["id"] for name in names}
    region = {"name": "region", "type": "enum", "values": [{"name": name, "value": name} for name in ("eu", "us")]}
    project.template(
        "[]",
        name="Deploy",
        app="ansible",
        inventory_id=ids["production"],
        task_params={"allow_override_inventory": True, "allow_override_limit": True},
        survey_vars=[region | {"default_value": "eu"}, {"name": "tag", "default_value": "stable"}, {"name": "note"}],
    )
    page.goto(f"/project/{project.id}/templates")
    dialog = open_dialog(page, "Run Deploy")
    inventory = field(dialog, "Inventory", "combobox")
    for text, refusal in (("stag", '2 choices match "stag"'), ("qa", 'Nothing matches "qa"')):
        retype(inventory, text)
        inventory.press("Enter")
        expect(dialog).to_contain_text(refusal)
        button(dialog, "Run").click()
        expect(inventory).to_be_focused()
        expect(inventory).to_have_value(text)
    retype(inventory, "staging")
    inventory.press("Enter")
    expect(dialog).not_to_contain_text("match")
    assert not project.get("/tasks")

    for name in ("tag", "note"):
        field(dialog, name).fill("x")
        field(dialog, name).clear()
    expect(field(dialog, "tag")).to_have_attribute("placeholder", "stable")
    field(dialog, "Message").fill("x")
    field(dialog, "Message").clear()
    field(dialog, "region", "combobox").click()
    page.keyboard.type("us")
    with page.expect_request(lambda request: request.method == "POST") as sent:
        button(dialog, "Run").click()
    body = sent.value.post_data_json
    assert (body["inventory_id"], json.loads(body["environment"])) == (ids["staging"], {"region": "us"})
    assert "message" not in body
    project.post(f"/tasks/{sent.value.response().json()['id']}/stop", {})


def test_a_time_zone_is_found_by_its_city(page, project):
    project.template("true", name="Patch")
    page.goto(f"/project/{project.id}/schedules")
    dialog = open_dialog(page, "New schedule")
    dialog.get_by_label("Name").fill("Nightly")
    retype(dialog.get_by_role("combobox", name="Starts"), "pat")
    dialog.get_by_label("Cron expression").fill(YEARLY["cron_format"])
    zone = field(dialog, "Time zone", "combobox")
    retype(zone, "New York")
    zone.press("Enter")
    expect(zone).to_have_value("America/New_York")
    retype(zone, "Kyiv")
    submit(dialog, "Create")
    assert [(one["tpl_name"], one["timezone"]) for one in project.get("/schedules")] == [("Patch", "Europe/Kyiv")]


def test_versions_durations_and_names_stay_what_was_typed(page, project):
    nodes = {
        "deploy": project.task_node("true", survey_vars=[{"name": "region"}]),
        "gate": {**APPROVAL, "position_x": 300},
    }
    editor = Editor(page, project, project.workflow(nodes, [("deploy", "gate")]))
    editor.node("gate").click()
    editor.field("Approval timeout").press_sequentially("30m")
    editor.node("deploy").click()
    editor.panel.get_by_text("Extra variables").click()
    for number, (name, value) in enumerate({"version": "1.10", "region_backup": "us", "count": "3"}.items(), 1):
        editor.button("Add variable").click()
        row = field(editor.panel, f"variable {number}", "group")
        field(row, "Name").press_sequentially(name)
        field(row, "Value").press_sequentially(value)

    editor.panel.get_by_text("Start, timeout and retry").click()
    timeout = editor.field("Timeout")
    timeout.press_sequentially("1,5h")
    editor.button("Save").click()
    expect(timeout).to_be_focused()
    expect(editor.panel).to_contain_text("as in 30m or 1.5h")
    retype(timeout, "1.5h")
    saved = nodes_of(editor.save(2))
    assert (saved["deploy"]["timeout_seconds"], saved["gate"]["approval_timeout"]) == (5400, 1800)
    variables = json.loads(saved["deploy"]["task_params"]["environment"])
    assert variables == {"version": "1.10", "region_backup": "us", "count": 3}


def test_a_template_joins_its_view_refuses_a_bad_number_and_guards_its_edits(page, project):
    view = project.post("/views", {"title": "Nightly"})["id"]
    project.template("true")
    page.goto(f"/project/{project.id}/file")
    source = field(page, "signalbox.yaml")
    expect(source).to_be_enabled()
    source.press_sequentially("# mine")
    question = field(page, "Leave without saving?", "dialog")
    field(page, "Templates", "link").click()
    submit(question, "Keep editing")
    expect(source).to_have_value(re.compile("# mine"))
    field(page, "Templates", "link").click()
    submit(question, "Discard changes")

    button(page, "Nightly").click()
    open_dialog(page, "New template")
    dialog = field(page, "New template", "dialog")
    dialog.get_by_label("Name").fill("Backup")
    page.evaluate("history.go(-2)")
    submit(question, "Keep editing")
    dialog.get_by_text("More", exact=True).click()
    field(dialog, "Time to stop").press_sequentially("2m")
    field(dialog, "Memory in MB").press_sequentially("1.5")
    field(dialog, "Memory in MB").press("Enter")
    expect(dialog).to_contain_text("Write a whole number.")
    retype(field(dialog, "Memory in MB"), "1500")
    submit(dialog, "Create")
    [made] = project.get(f"/views/{view}/templates")
    assert (made["name"], made["stop_grace_seconds"], made["max_memory_mb"]) == ("Backup", 120, 1500)
    field(page, "Keys", "link").click()
    page.wait_for_url("**/keys")


def test_a_double_click_creates_and_saves_once(page, admin):
    page.goto("/")
    dialog = open_dialog(page, "New project")
    dialog.get_by_label("Name").fill(name := unique("twice"))
    button(dialog, "Create").dblclick()
    button(page, "Add an example").dblclick()
    expect(button(page, "Add an example")).to_be_hidden()
    [project_id] = [one["id"] for one in admin.get("/projects") if one["name"] == name]

    page.goto(f"/project/{project_id}/workflows/new")
    field(page, "Palette", "region").get_by_role("button", name="Approval", exact=True).click()
    double_click_slowly(button(page, "Save"), lambda: page.wait_for_url("**/edit"))
    page.reload()
    assert [workflow["revision"] for workflow in admin.get(f"/project/{project_id}/workflows")] == [1, 1]


def test_a_double_click_votes_once_and_revokes_nothing(page_as, project):
    page = page_as("manager", project)
    flow = project.workflow({"gate": APPROVAL})
    run, votes = project.start(flow), []
    page.on("request", lambda request: "/approvals/" in request.url and votes.append(request.post_data_json))
    page.goto("/inbox")
    button(page, "Approve").dblclick()
    eventually(lambda: run.statuses()["gate"] == "success")

    hook = project.post("/integrations", {"name": "Alerts", "workflow_id": flow})["id"]
    [address] = project.get(f"/integrations/{hook}/aliases") or [project.post(f"/integrations/{hook}/aliases")]
    page.goto(f"/project/{project.id}/webhooks")
    button(open_dialog(page, "Addresses of Alerts"), "Revoke").dblclick()
    question = field(page, "Revoke this address?", "dialog")
    expect(question).to_contain_text(address["url"])
    assert project.get(f"/integrations/{hook}/aliases") == [address]
    submit(question, "Revoke for good")
    assert not project.get(f"/integrations/{hook}/aliases")
    assert [vote["status"] for vote in votes] == ["approved"]


def test_two_people_edit_one_variable_group(page, page_as, project):
    fields = {"name": "Cloud", "json": '{"region": "eu"}', "secrets": [{"name": "PIN", "secret": "4711"}]}
    path = f"/environment/{project.post('/environment', fields)['id']}"
    colleague = page_as("manager", project)
    page.expected_refusals.add(409)

    def both_open():
        return [open_dialog(person, "Edit Cloud") for person in (page, colleague)]

    def value(dialog, row):
        return field(field(dialog, row, "group"), "Value")

    def add(dialog, number, name):
        button(dialog, "Add variable").click()
        field(dialog, f"variable {number}", "group").get_by_label("Name").fill(name)

    for person in (page, colleague):
        person.goto(f"/project/{project.id}/environments")
    mine, theirs = both_open()
    add(theirs, 2, "zone")
    submit(theirs, "Save")
    value(mine, "secret 1").fill("0815")
    submit(mine, "Save")
    assert json.loads(project.get(path)["json"]) == {"region": "eu", "zone": ""}

    mine, theirs = both_open()
    value(theirs, "variable 1").fill("us")
    add(theirs, 3, "size")
    submit(theirs, "Save")
    value(mine, "variable 1").fill("asia")
    button(mine, "Save").click()
    expect(mine.get_by_role("alert")).to_contain_text('someone else set region value to "us"')
    expect(value(mine, "variable 1")).to_have_value("asia")
    assert json.loads(project.get(path)["json"])["region"] == "us"
    submit(mine, "Save")
    assert json.loads(project.get(path)["json"]) == {"region": "asia", "zone": "", "size": ""}


def test_an_edit_does_not_undo_what_a_colleague_did_meanwhile(page, admin, project):
    schedule = project.post("/schedules", {"name": "Old", "template_id": project.template("true"), **YEARLY})
    page.goto(f"/project/{project.id}/schedules")
    dialog = open_dialog(page, "Edit Old")
    project.put(f"/schedules/{schedule['id']}", {"active": False})
    dialog.get_by_label("Name").fill("New")
    submit(dialog, "Save")
    assert [(one["name"], one["active"]) for one in project.get("/schedules")] == [("New", False)]

    page.goto(f"/project/{project.id}/settings")
    page.expected_refusals.add(409)
    limit = field(page, "Tasks at once")
    limit.fill("3")
    project.put("", {"id": project.id, "name": "Renamed", "max_parallel_tasks": 7})
    limit.press("Enter")
    expect(page.get_by_text("someone else set limit to 7")).to_be_visible()
    limit.press("Enter")
    expect(page.get_by_text("The project is saved.")).to_be_visible()
    assert (project.get()["name"], project.get()["max_parallel_tasks"]) == ("Renamed", 3)

    user = new_user(admin, admin=True, username=unique("a"))
    page.goto("/users")
    if len(admin.get("/users")) >= 8:
        page.get_by_role("searchbox").fill(user["username"])
    dialog = open_dialog(page, f"Edit {user['username']}")
    admin.put(f"/users/{user['id']}", {"admin": False})
    field(dialog, "Full name").fill("Ada")
    submit(dialog, "Save")
    assert admin.get(f"/users/{user['id']}") == {**user, "name": "Ada", "admin": False}


def test_a_restored_secret_says_that_it_has_no_value(page, admin, project):
    project.post("/keys", {"name": "token", "type": "string", "string": "hidden"})
    project.post("/environment", {"name": "Cloud", "secrets": [{"name": "PIN", "secret": "4711"}]})
    copy = admin.post("/projects/restore", project.get("/backup"))["id"]
    page.goto(f"/project/{copy}/keys")
    expect(page.get_by_role("row").last).to_contain_text("no value yet")
    page.goto(f"/project/{copy}/environments")
    dialog = open_dialog(page, "Edit Cloud")
    dialog.get_by_placeholder("No value yet").fill("4711")
    submit(dialog, "Save")
    expect(open_dialog(page, "Edit Cloud").get_by_placeholder("Stored")).to_be_visible()


def test_tables_fit_a_phone(page_as, project, assert_accessible):
    template = project.template("true", name="Reconfigure the loadbalancers")
    project.start_task(template).ends()
    project.post("/schedules", {"name": "Housekeeping", "template_id": template, **YEARLY})
    project.post("/integrations", {"name": "Alertmanager", "template_id": template})
    project.post("/repositories", {"name": "Playbooks", "git_url": "https://git.example.com/operations/playbooks.git"})
    page = page_as("owner", project, **PHONE)
    for route in ("templates", "tasks", "repositories", "members", "audit", "webhooks", "schedules"):
        page.goto(f"/project/{project.id}/{route}")
        table = page.get_by_role("table")
        assert table.evaluate(BROKEN_WORDS) == [], route
        assert table.evaluate("(table) => table.scrollWidth") < PHONE["viewport"]["width"], route
        for control in table.get_by_role("button").all():
            expect(control).to_be_in_viewport(ratio=1)
    assert_accessible(page)
