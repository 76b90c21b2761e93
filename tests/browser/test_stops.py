"""Who started and stopped what, and what is still running."""

from playwright.sync_api import expect

from tests.browser.steps import button, open_dialog, submit
from tests.nodes.trees import child_of, ends, ok, save, start, step, task, try_
from tests.rest.helpers import until_exists
from tests.support.waiting import eventually


def node(page, key):
    return page.locator(f'[data-node="{key}"]')


def deaf(project, key):
    return task(project, key, "trap '' TERM; echo deaf; sleep 600", stop_grace_seconds=600)


def test_nothing_says_stopped_while_its_process_lives(page_as, project):
    inner = save(project, deaf(project, "inner"))
    both = step("both", "parallel")(a=[deaf(project, "work")], b=[step("call", "subflow", workflow_id=inner)])
    run = start(project, both)
    eventually(lambda: len(project.get("/tasks")) == 2 and all(each["log_size"] for each in project.get("/tasks")))
    page, history = page_as("task_runner", project), page_as("guest", project)
    page.goto(run.prefix)
    expect(node(page, "work")).to_contain_text("Running")
    run.stop()
    history.goto(run.prefix.rpartition("/")[0])
    expect(history.get_by_role("list", name="Runs")).to_contain_text("Stopping")
    for key in ("both", "work", "call"):
        expect(node(page, key)).to_contain_text("Stopping")

    button(page, "Force stop").click()
    button(page, "Force stop the run").click()
    for key in ("both", "work", "call"):
        expect(node(page, key)).to_contain_text("Stopped")
    for each in (page, history):
        expect(each.get_by_text(f"Stopped by admin, then forced by {page.user['username']}")).to_be_visible()


def test_a_task_names_who_stopped_it_and_a_failed_clean_up_shows(page_as, project, tmp_path, assert_accessible):
    work = task(project, "work", f"echo working; {until_exists(tmp_path / 'never')}")
    run = start(project, try_()(body=[work], finally_=[task(project, "tidy", "exit 3")]))
    page = page_as("task_runner", project)
    page.goto(f"{run.prefix}?task={run.task('work').id}")
    dialog, stopper = page.get_by_role("dialog"), f"Stopped by {page.user['username']}"
    expect(page.get_by_role("log")).to_contain_text("working")
    button(dialog, "Stop").click()
    button(page, "Stop the task").click()
    expect(dialog.get_by_text(stopper)).to_be_visible()
    button(page, "Close the task").click()
    expect(page.get_by_role("region", name="First failure")).to_contain_text(stopper)
    clean_up = page.get_by_role("region", name="Clean-up")
    expect(clean_up).to_contain_text("tidy failed, so the clean-up is not complete")
    assert_accessible(page)

    dialog = open_dialog(page, "Rerun")
    submit(dialog, "Start the rerun")
    expect(node(page, "work")).to_contain_text("Running")
    button(page, "Stop").click()
    button(page, "Stop the run").click()
    expect(page.get_by_role("status", name="Status of the run")).to_have_text("Stopped")
    expect(clean_up).to_be_visible()
    rerun = page.url.partition("?")[0]
    page.goto(run.prefix)
    expect(page.get_by_text("Run again as").get_by_role("link")).to_have_js_property("href", rerun)


def test_a_deleted_user_and_a_webhook_are_named_as_starters(admin, page, page_as, project):
    inventory = project.post("/inventory", {"name": "Staging", "type": "static", "inventory": "localhost"})
    play = project.template("- hosts: none\n", app="ansible", inventory_id=inventory["id"])
    workflow_id = save(project, task(project, "work", "true"), ok())
    leaver = page_as("task_runner", project)
    alone = leaver.request.post(f"/api{project.prefix}/tasks", data={"template_id": play}).json()
    by_user = leaver.request.post(f"/api{project.prefix}/workflows/{workflow_id}/runs?wait=60", data={}).json()
    leaver.close()
    admin.delete(f"/users/{leaver.user['id']}")
    hook = project.post("/integrations", {"name": "Push", "workflow_id": workflow_id, "auth_method": ""})
    address = project.get(f"/integrations/{hook['id']}/aliases")[0]["url"]
    assert page.request.post(address, data={}).ok
    ends(child_of(project, workflow_id), "success")

    name = leaver.user["username"]
    page.goto(f"{project.prefix}/workflows/{workflow_id}/runs/{by_user['id']}?about=true")
    expect(page.get_by_role("row", name="Started by")).to_contain_text(name)
    page.goto(f"{project.prefix}/tasks")
    expect(page.locator("tbody tr")).to_contain_text(["webhook “Push”", name, name])
    page.goto(f"{project.prefix}/tasks?t={alone['id']}")
    page.get_by_role("tab", name="Details").click()
    expect(page.get_by_role("table", name="Details")).to_contain_text(f"Started by{name}InventoryStaging")
