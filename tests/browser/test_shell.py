"""Logging in, projects, the workflow list, run history and the inbox."""

import json
import re

from playwright.sync_api import expect

from tests.browser.steps import HTML, button, focused, open_dialog
from tests.rest.helpers import APPROVAL, PASSWORD, new_user
from tests.semaphore.test_restored_triggers import backup_with, yearly
from tests.support.client import unique
from tests.support.server import ADMIN_PASSWORD

PHONE = {"viewport": {"width": 375, "height": 720}, "has_touch": True, "is_mobile": True}
RUN_URL = re.compile(r"/workflows/\d+/runs/\d+")
SUM = {"kind": "calculation", "config": {"expression": "1 + 1"}}


def log_in(page, username, password):
    page.get_by_label("Username or email").fill(username)
    page.get_by_label("Password", exact=True).fill(password)
    button(page, "Log in").click()


def fits_its_width(page):
    return page.evaluate("[...document.querySelectorAll('html, main')].every((e) => e.scrollWidth <= e.clientWidth)")


def test_from_an_empty_server_to_a_first_run(start_server, open_page, assert_accessible):
    """Under a path, as behind a proxy, which passes on no request outside it."""
    server = start_server("--web-host", "http://localhost/signalbox")
    page, base, requested = open_page(on=server), f"{server.url}/signalbox", []
    page.goto("/")
    expect(page).to_have_url(f"{base}/login")
    page.on("request", lambda request: requested.append(request.url))
    page.reload()
    log_in(page, "admin", "wrong")
    expect(page.get_by_role("alert")).to_contain_text("password")
    assert_accessible(page)
    log_in(page, "admin", ADMIN_PASSWORD)
    expect(page.get_by_text("Welcome to Signalbox")).to_be_visible()
    open_dialog(page, "New project")
    page.get_by_label("Name").fill(HTML)
    button(page, "Create").click()
    expect(page.get_by_role("banner").get_by_role("link", name=HTML)).to_be_visible()
    expect(page.get_by_text("Three steps to a first run")).to_be_visible()
    assert_accessible(page)
    button(page, "Add an example").click()
    button(page, "Run Example release").click()
    button(page, "Start the run").click()
    page.wait_for_url(RUN_URL)
    run = page.url.removeprefix(base).partition("?")[0]
    page.locator('[data-node="build"]').click()
    page.get_by_role("button", name="Open the log").click()
    expect(page.locator('[data-line="1"]')).to_be_visible()
    button(page, "Close the task").click()
    page.get_by_role("link", name="Inbox, 1 waiting").click()
    expect(page.get_by_role("article")).to_contain_text("Deploy shop:1.0.0?")
    button(page.get_by_role("article"), "Approve").click()
    assert server.admin.get(run, wait=60)["run"]["status"] == "success"

    assert {cookie["path"] for cookie in page.context.cookies()} == {"/signalbox", "/signalbox/api/auth/login"}
    button(page, "Your account").click()
    page.get_by_role("menuitem", name="Log out").click()
    expect(page).to_have_url(f"{base}/login")
    assert [cookie["name"] for cookie in page.context.cookies()] == ["signalbox_known_1"]
    assert not [url for url in requested if not url.startswith(f"{base}/")]


def test_a_deep_link_survives_the_login_and_leads_nowhere_else(server, open_page, project):
    link = f"/project/{project.id}/workflows/{project.workflow({'sum': SUM})}/runs?status=failed"
    page = open_page()
    page.goto(link)
    log_in(page, "admin", ADMIN_PASSWORD)
    expect(page).to_have_url(server.url + link)
    button(page, "Your account").click()
    page.get_by_role("menuitem", name="Log out").click()
    expect(page).to_have_url(f"{server.url}/login")
    assert page.request.get("/api/user").status == 401

    page.goto(f"/login?return=//localhost:{server.port}/inbox")
    log_in(page, "admin", ADMIN_PASSWORD)
    expect(page).to_have_url(f"{server.url}/")


def test_a_session_that_ends_is_renewed_without_losing_what_was_typed(page_as, project):
    project.workflow({"sum": SUM}, name="Sum", survey_vars=[{"name": "note"}])
    page = page_as("task_runner", project)
    page.expected_refusals.add(401)
    page.goto(f"/project/{project.id}")
    open_dialog(page, "Run Sum")
    page.get_by_label("note").fill("kept")
    page.request.post("/api/auth/logout")
    page.get_by_label("note").evaluate("(input) => input.form.requestSubmit()")
    focused(page.get_by_role("dialog", name="Your session has ended"))
    log_in(page, page.user["username"], PASSWORD)
    expect(page.get_by_text("Your session has ended")).to_be_hidden()
    expect(page.get_by_label("note")).to_have_value("kept")
    button(page, "Start the run").click()
    page.wait_for_url(RUN_URL)


def test_run_asks_for_inputs_and_a_lost_answer_starts_no_second_run(page, project, assert_accessible):
    survey = [{"name": "region", "required": True}, {"name": "replicas", "type": "int", "default_value": "2"}]
    workflow = project.workflow({"gate": APPROVAL}, name=HTML, description=HTML, survey_vars=survey)
    page.goto(f"/project/{project.id}/workflows")
    open_dialog(page, f"Run {HTML}")
    page.get_by_label("region").fill("eu")
    assert_accessible(page)
    page.expected_errors.append("ERR_FAILED")
    page.route("**/runs?wait=0", lambda route: route.fetch() and route.abort(), times=1)
    button(page, "Start the run").click()
    expect(page.get_by_role("alert")).to_have_text("The server cannot be reached.")
    button(page, "Start the run").click()
    page.wait_for_url(RUN_URL)
    (run,) = project.get(f"/workflows/{workflow}/runs")
    assert (run["environment"], run["trigger"]) == ({"region": "eu", "replicas": "2"}, "web")

    page.go_back()
    row = page.get_by_role("list", name="Workflows")
    expect(row).to_contain_text("Needs approval")
    assert_accessible(page)

    def delete():
        button(page, f"More for {HTML}").click()
        page.get_by_role("menuitem", name="Delete").click()
        button(page, "Delete").click()

    page.expected_refusals.add(400)
    delete()
    expect(page.get_by_role("alert")).to_contain_text("unfinished run")
    project.post(f"/workflows/{workflow}/runs/{run['id']}/stop")
    project.get(f"/workflows/{workflow}/runs/{run['id']}", wait=60)
    expect(row).to_contain_text("Stopped")
    delete()
    expect(page.get_by_text("Three steps to a first run")).to_be_visible()


def test_a_guest_reads_the_history_by_status_and_page(page_as, project, assert_accessible):
    check = {"kind": "condition", "config": {"expression": "inputs.ok == 1"}}
    workflow = project.workflow({"check": check}, name="Check", survey_vars=[{"name": "ok", "type": "int"}])
    for run in [project.start(workflow, {"ok": int(number > 0)}) for number in range(27)]:
        run.ends()
    page = page_as("guest", project)
    page.goto(f"/project/{project.id}/workflows")
    button(page, "More for Check").click()
    expect(page.get_by_role("menuitem")).to_have_text(["View the graph", "Run history"])
    expect(
        button(page, "Run Check").or_(page.get_by_role("link", name=re.compile("New workflow|Settings")))
    ).to_have_count(0)
    page.get_by_role("menuitem", name="Run history").click()
    rows = page.get_by_role("list", name="Runs").get_by_role("listitem")
    expect(rows).to_have_count(25)
    button(page, "Show older runs").click()
    expect(rows).to_have_count(27)
    expect(button(page, "Show older runs").or_(button(page, "Run Check"))).to_have_count(0)
    page.get_by_role("radiogroup").get_by_text("Failed").click()
    expect(rows).to_have_text([re.compile("by admin through the API.*check: .*Failed")])
    assert_accessible(page)


def test_the_inbox_and_the_navigation_on_a_phone(admin, page_as, project, assert_accessible):
    other = admin.new_project(name=unique("long" * 30))
    page = page_as("task_runner", project, **PHONE)
    other.post("/users", {"user_id": page.user["id"], "role": "manager"})
    runs = []
    for where in (project, other, other):
        gate = {**APPROVAL, "approval_message": HTML + "x" * 200, "approval_timeout": 7200}
        runs.append(where.run({"gate": gate}, name=unique(HTML)))
        runs[-1].reaches("gate", "waiting")
    page.goto(f"/project/{project.id}/workflows")
    button(page, "Switch project").tap()
    page.get_by_role("menuitem", name=other.get()["name"]).tap()
    expect(page.get_by_role("list", name="Workflows").get_by_role("listitem")).to_have_count(2)
    assert fits_its_width(page)
    button(page, "Open the navigation").tap()
    page.get_by_role("link", name="Members").tap()
    expect(page.get_by_role("heading", name="Members")).to_be_visible()

    page.get_by_role("link", name="Inbox, 3 waiting").tap()
    first, second, third = (page.get_by_role("article").nth(number) for number in range(3))
    expect(first).to_contain_text(re.compile(f"Times out in .*started by admin.*{re.escape(HTML)}"))
    assert fits_its_width(page)
    assert_accessible(page)
    first.get_by_label("Comment").fill("Not today")
    button(first, "Reject").tap()
    expect(first).to_contain_text("Rejected")
    runs[2].stop()
    button(second, "Approve").tap()
    expect(third).to_contain_text("No longer waiting")
    expect(button(third, "Approve")).to_be_disabled()
    expect(page.get_by_role("link", name="Inbox", exact=True)).to_be_visible()
    assert "Not today" in runs[0].ends()["error"]["message"] and runs[1].ends()["status"] == "success"


def test_a_backup_is_restored_with_a_list_of_what_was_not(page, project, assert_accessible):
    project.workflow({"sum": SUM}, name="Sum")
    project.post("/keys", {"name": HTML, "type": "string", "string": "a secret"})
    backup = project.get("/backup")
    backup["meta"]["name"] = unique("restored")
    page.goto("/")
    button(page, "Restore a backup").click()
    page.expected_refusals.add(400)
    for text, answer in (("not JSON", "JSON"), (json.dumps(backup), HTML)):
        file = {"name": "backup.json", "mimeType": "application/json", "buffer": text.encode()}
        page.locator("input[type=file]").set_input_files(file)
        button(page, "Restore").click()
        expect(page.get_by_role("alert")).to_contain_text(answer)
    assert_accessible(page)
    page.get_by_role("link", name="Open the project").click()
    expect(button(page, "Run Sum")).to_be_visible()


def test_a_restore_takes_a_name_and_a_zone_and_its_schedules_wait_to_be_resumed(page, admin, assert_accessible):
    backup = backup_with([yearly("live"), yearly("off", active=False)], [{"name": "hook"}])
    page.goto("/")
    button(page, "Restore a backup").click()
    file = {"name": "backup.json", "mimeType": "application/json", "buffer": json.dumps(backup).encode()}
    page.locator("input[type=file]").set_input_files(file)
    page.get_by_label("Name", exact=True).fill(name := unique("Copy & paste"))
    page.get_by_placeholder("UTC").fill("Atlantis")
    button(page, "Restore").click()
    expect(page.get_by_text('Nothing matches "Atlantis"')).to_be_visible()
    page.get_by_placeholder("UTC").fill("Oslo")
    page.get_by_role("option", name="Europe/Oslo").click()
    button(page, "Restore").click()
    expect(page.get_by_text("The restore paused 2 schedules and webhooks")).to_be_visible()
    [copy] = [f"/project/{project['id']}" for project in admin.get("/projects") if project["name"] == name]
    assert {schedule["timezone"] for schedule in admin.get(f"{copy}/schedules")} == {"Europe/Oslo"}

    page.goto(f"{copy}/schedules")
    expect(button(page, "Resume schedules and webhooks")).to_be_visible()
    assert_accessible(page)
    button(page, "Resume schedules and webhooks").click()
    expect(page.get_by_text("Resumed 2 schedules and webhooks")).to_be_visible()
    expect(page.get_by_label("live is active")).to_be_checked()
    expect(page.get_by_label("off is active")).not_to_be_checked()


def test_dead_ends_say_what_happened(admin, open_page, project, assert_accessible):
    page = open_page(new_user(admin)["username"])
    page.expected_refusals.update({400, 404})
    for path in ("/nowhere", f"/project/{project.id}/workflows", "/project/first/workflows/new"):
        page.goto(path)
        expect(page.get_by_text("There is no such page")).to_be_visible()
    page.get_by_role("link", name="Go to your projects").click()
    expect(page.get_by_text("You are in no project yet")).to_be_visible()
    expect(button(page, "New project")).to_have_count(0)

    page.expected_errors.append("dynamically imported module")
    page.route("**/InboxPage-*.js", lambda route: route.fulfill(status=404))
    page.get_by_role("link", name="Inbox").click()
    expect(page.get_by_text("This page could not be shown")).to_be_visible()
    assert_accessible(page)
    page.unroute("**/InboxPage-*.js")
    button(page, "Reload the page").click()
    expect(page.get_by_text("Nothing waits for you")).to_be_visible()


def test_the_theme_follows_the_system_until_one_is_chosen(page):
    page.emulate_media(color_scheme="dark")
    page.goto("/")
    expect(page.locator("html")).to_have_attribute("data-mantine-color-scheme", "dark")
    button(page, "Theme").click()
    page.get_by_role("menuitem", name="Light").click()
    page.reload()
    expect(page.locator("html")).to_have_attribute("data-mantine-color-scheme", "light")


def test_the_api_reference_works_under_its_policy(page):
    page.goto("/api/docs")
    expect(page.get_by_text("/api/ping")).to_be_visible()
