"""What the user saw is what runs: the manifest, a start's revision, and a rerun with the fix."""

import json

import pytest
from playwright.sync_api import expect

from tests.browser.steps import button, open_dialog, submit
from tests.nodes.authoring import resave
from tests.nodes.trees import Step, ends, flattened, ok, save, start, step, task
from tests.support.git import Repository, script_template

PHONE = {"viewport": {"width": 375, "height": 700}}


@pytest.fixture
def repository(tmp_path):
    return Repository(tmp_path / "repository", {"run.sh": "echo approved"})


def run_status(page):
    return page.get_by_role("status", name="Status of the run")


def edit_template(project, node, **fields):
    path = f"/templates/{node.fields['template_id']}"
    project.put(path, {**project.get(path), **fields})


def test_an_approver_sees_the_manifest_once_its_commits_are_known(page_as, project, repository, assert_accessible):
    token = {"name": "TOKEN", "secret": "never-shown", "type": "env", "operation": "create"}
    group = project.post("/environment", {"name": "site", "env": json.dumps({"TARGET": "staging"}), "secrets": [token]})
    steps = [
        step("gate", "approval"),
        Step("deploy", {"template_id": script_template(project, repository.url, "release")}),
        Step("local", {"template_id": script_template(project, str(repository.path))}),
        task(project, "tell", "true", environment_ids=[group["id"]]),
    ]
    run = start(project, *steps)
    page, phone = page_as("task_runner", project), page_as("task_runner", project, **PHONE)
    page.goto(run.prefix)
    expect(page.get_by_role("region", name="Waiting gate")).to_contain_text("It has no such branch or tag.")
    expect(page.locator('[data-node="gate"]')).to_contain_text("Waiting")
    expect(button(page, "Approve")).to_have_count(0)

    repository.git("branch", "release")
    phone.goto("/inbox")
    for each in (page, phone):
        card = each.get_by_role("group", name="What it will use")
        for text in (f"release at {repository.head[:12]}", "Not fixed Tasks use the folder", "at revision 1"):
            expect(card).to_contain_text(text)
        expect(card).to_contain_text("TARGET: stagingSecrets: TOKEN")
        assert_accessible(each)
    assert phone.evaluate("document.documentElement.scrollWidth") == 375
    expect(open_dialog(phone, "Show the manifest")).to_contain_text(repository.head)
    button(page, "Details").click()
    expect(page.get_by_role("table", name="Manifest")).to_contain_text(repository.head)
    expect(page.get_by_role("table", name="site")).to_contain_text("TOKENA secret")
    assert "never-shown" not in page.content()
    run.stop()


@pytest.mark.parametrize("where", ["", "/{}/runs", "/{}/edit"], ids=["list", "history", "editor"])
def test_a_start_never_takes_a_revision_that_was_not_seen(page_as, project, where):
    workflow_id = save(project, step("gate", "approval"), ok())
    name = project.get(f"/workflows/{workflow_id}")["name"]
    page = page_as("task_runner", project)
    page.expected_refusals.add(409)
    page.goto(f"{project.prefix}/workflows{where.format(workflow_id)}")
    dialog = open_dialog(page, f"Run {name}")
    expect(dialog).to_contain_text("Revision 1")
    resave(project, workflow_id, *flattened(ok()))

    button(dialog, "Start the run").dblclick()
    expect(dialog.get_by_role("alert")).to_contain_text("revision 2 has been saved since.It no longer has: gate")
    expect(button(dialog, "Start the run")).to_be_disabled()
    button(dialog, "Use revision 2").click()
    expect(dialog).to_contain_text("Revision 2")
    assert project.get(f"/workflows/{workflow_id}/runs") == []
    button(dialog, "Start the run").click()
    expect(run_status(page)).to_have_text("Success")


def test_a_rerun_takes_the_fix_keeps_what_is_ticked_and_starts_only_what_was_previewed(
    page, project, assert_accessible
):
    build, deploy = task(project, "build", "echo built"), task(project, "deploy", "false")
    run = start(project, build, deploy)
    ends(run, "failed")
    edit_template(project, build, script="echo built anew")
    edit_template(project, deploy, script="echo fixed")

    page.expected_refusals.add(409)
    page.goto(run.prefix)
    dialog = open_dialog(page, "Rerun")
    changes, kept = dialog.get_by_role("region", name="Changes"), dialog.get_by_role("region", name="Kept")
    expect(changes).to_contain_text("leaves out these changes")
    expect(changes.get_by_role("listitem")).to_contain_text(["differs in script"] * 2)
    dialog.get_by_label("Use the latest").check()
    expect(changes).to_contain_text("takes these changes")
    expect(kept).to_be_hidden()
    dialog.get_by_role("checkbox", name="build").check()
    expect(kept).to_contain_text("build")
    assert_accessible(page)

    edit_template(project, deploy, script="echo fixed by a colleague")
    button(dialog, "Start the rerun").dblclick()
    expect(dialog.get_by_role("alert")).to_contain_text("Something has changed since the preview.")
    expect(button(dialog, "Start the rerun")).to_be_disabled()
    button(dialog, "Preview again").click()
    submit(dialog, "Start the rerun")
    expect(run_status(page)).to_have_text("Success")
    expect(page.locator('[data-node="build"]')).to_contain_text("kept")


def test_a_rerun_from_before_an_approval_was_added_leads_to_the_latest(page_as, project):
    deploy = task(project, "deploy", "false")
    workflow_id = save(project, deploy)
    ends(run := project.start(workflow_id), "failed")
    resave(project, workflow_id, *flattened(step("gate", "approval", approvers=["admin"]), deploy))
    page = page_as("task_runner", project)
    page.expected_refusals.add(403)
    page.goto(run.prefix)
    dialog = open_dialog(page, "Rerun")
    expect(button(dialog, "Start the rerun")).to_be_disabled()
    button(dialog, "Preview with the latest").click()
    expect(dialog.get_by_label("Use the latest")).to_be_checked()
    expect(dialog.get_by_role("region", name="Would run").get_by_role("row")).to_contain_text(
        ["Asksgate", "Runsdeploy"]
    )


def test_a_direct_start_is_allowed_in_the_forms_and_outlives_a_save(page, project):
    template_id = project.template("true", name="Deploy")
    page.goto(f"{project.prefix}/templates")
    dialog = open_dialog(page, "Edit Deploy")
    dialog.get_by_text("Starting it by hand").click()
    dialog.get_by_label("Allow a direct start").check()
    dialog.get_by_label("Allow undeclared variables").check()
    submit(dialog, "Save")
    template = project.get(f"/templates/{template_id}")
    assert template["allow_direct_start"] and template["allow_undeclared_variables"]

    path = f"/workflows/{project.workflow(*flattened(ok()), allow_direct_start=True)}"
    page.goto(f"{project.prefix}{path}/edit")
    page.get_by_label("Workflow name").fill("Renamed")
    button(page, "Save").click()
    expect(page.get_by_text("Saved as revision 2")).to_be_visible()
    assert project.get(path)["allow_direct_start"]
    button(page, "Settings and inputs").click()
    page.get_by_label("Allow a direct start").uncheck()
    button(page, "Save").click()
    expect(page.get_by_text("Saved as revision 3")).to_be_visible()
    assert not project.get(path).get("allow_direct_start")
