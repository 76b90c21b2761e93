"""Whatever waits for a person, on the run's page, in the history and in the inbox."""

from concurrent.futures import ThreadPoolExecutor

import pytest
from playwright.sync_api import expect

from tests.browser.steps import HTML, button
from tests.nodes.trees import Step, child_of, ends, flattened, loop, save, start, step
from tests.support.programs import program_path
from tests.support.server import ADMIN_PASSWORD
from tests.support.terraform import VALUE, Configuration
from tests.support.waiting import eventually

PHONE = {"viewport": {"width": 375, "height": 1400}}


def run_status(page):
    return page.get_by_role("status", name="Status of the run")


def two_passes(project, **policy):
    gate = step("gate", "approval", **policy).having(approval_timeout=3600)
    run = start(project, loop(["eu", "us"], concurrency=2)(body=[gate]))
    return run, eventually(lambda: len(found := run.get("/approvals")) == 2 and found)


def cards(page):
    return page.get_by_role("article").or_(page.locator("section", has=page.get_by_label("Comment")))


@pytest.mark.parametrize("screen", [{}, PHONE], ids=["desktop", "phone"])
@pytest.mark.parametrize("where", ["run", "inbox"])
def test_an_approval_that_a_colleague_settles_keeps_its_place(page_as, project, where, screen):
    run, (first, _) = two_passes(project)
    page = page_as("task_runner", project, **screen)
    page.goto(run.prefix if where == "run" else "/inbox")
    approve = button(page, "Approve")
    expect(approve).to_have_count(2)
    aimed, other = (each.bounding_box() for each in approve.all())

    run.decide("gate", path=first["path"], comment="Fine by me")
    expect(cards(page).first).to_contain_text("was approved by admin" if where == "run" else "No longer waiting")
    assert approve.last.bounding_box() == other
    page.mouse.click(aimed["x"] + 20, aimed["y"] + 10)
    expect(approve.first).to_be_disabled()
    assert [each["status"] for each in run.get("/approvals")] == ["approved", "pending"]
    approve.last.dblclick()
    ends(run, "success")


@pytest.mark.parametrize("where", ["run", "inbox"])
def test_a_vote_shows_its_comment_to_the_next_approver_and_can_be_followed_by_a_rejection(
    page_as, project, where, assert_accessible
):
    alice, bob = page_as("task_runner", project), page_as("task_runner", project)
    run, _ = two_passes(project, quorum=2)
    for page in (alice, bob):
        page.goto(run.prefix if where == "run" else "/inbox")
        expect(cards(page)).to_have_count(2)
    card = cards(alice).last
    card.get_by_label("Comment").fill(f"only after 22:00 {HTML}")
    button(card, "Approve").click()
    expect(cards(bob).last).to_contain_text(f"{alice.user['username']}: only after 22:00 {HTML}")
    expect(button(card, "Approve")).to_be_disabled()
    assert_accessible(alice)

    card.get_by_label("Comment").fill("On second thought")
    button(card, "Reject").click()
    decisions = eventually(lambda: (last := run.get("/approvals")[1])["status"] == "rejected" and last["decisions"])
    assert [(each["status"], each["comment"][:4]) for each in decisions] == [("approved", "only"), ("rejected", "On s")]
    run.stop()


def test_a_subflows_approval_shows_on_its_parent(page_as, project, assert_accessible):
    inner = project.workflow(*flattened(step("gate", "approval")), name="Inner")
    outer = project.workflow(*flattened(step("call", "subflow", workflow_id=inner)), name="Outer")
    run = project.start(outer)
    child = child_of(project, inner)
    page = page_as("task_runner", project)
    page.goto(f"{project.prefix}/workflows/{outer}/runs?status=approval")
    expect(page.get_by_role("list", name="Runs")).to_contain_text("Needs approval")
    page.get_by_role("radiogroup").get_by_text("Running").click()
    expect(page.get_by_text("No run has the status")).to_be_visible()

    page.get_by_role("link", name="Inbox, 1 waiting").click()
    expect(page.get_by_role("article")).to_contain_text(f"A subflow of Outer #{run.id}")
    page.get_by_role("link", name=f"Outer #{run.id}").click()
    expect(run_status(page)).to_have_text("Needs approval")
    notice = page.get_by_role("region", name="Approval gate")
    expect(notice).to_contain_text(f"in Inner #{child.id} needs approval")
    assert_accessible(page)
    button(notice, "Approve").click()
    expect(run_status(page)).to_have_text("Success")
    page.goto(child.prefix)
    expect(page.get_by_text("Started just now")).to_contain_text(f"through Outer #{run.id}")


def test_a_plan_shows_on_its_runs_and_in_the_inbox_which_says_when_the_server_is_down(
    open_page, start_server, tmp_path, assert_accessible
):
    # Finding the program takes an event loop, and Playwright has this thread's.
    with ThreadPoolExecutor() as pool:
        server = start_server(env={"PATH": pool.submit(program_path, "opentofu").result()})
    project = server.admin.new_project()
    template = Configuration(project, tmp_path, {"main.tf": VALUE}).template(ask=True, name="Network")
    inner = save(project, Step("infra", {"template_id": template}))
    run = start(project, step("call", "subflow", workflow_id=inner))
    page = open_page("admin", ADMIN_PASSWORD, on=server)
    page.expected_errors.append("net::ERR_")
    page.goto(run.prefix)
    expect(run_status(page)).to_have_text("Needs confirmation")
    expect(page.get_by_role("region", name="Plan Network")).to_contain_text("waits for its plan to be confirmed")
    assert run.get()["run"]["status"] == "running"
    page.goto(f"{project.prefix}/workflows/{inner}/runs?status=approval")
    expect(page.get_by_role("list", name="Runs")).to_contain_text("Needs confirmation")

    page.get_by_role("link", name="Inbox, 1 waiting").click()
    expect(page.get_by_role("article")).to_contain_text("The plan of Network")
    server.stop()
    expect(page.get_by_text("Reconnecting")).to_be_visible()
    assert_accessible(page)
    server.start()
    expect(page.get_by_text("Reconnecting")).to_be_hidden()
    page.get_by_role("link", name="Review the plan").click()
    expect(page.get_by_role("log")).to_contain_text("1 to add")
    button(page, "Confirm").click()
    assert "waits_for" not in run.ends()
    assert server.admin.get("/user/plans") == []
