"""Two people in the editor of one workflow."""

import pytest
from playwright.sync_api import expect

from tests.browser.steps import button
from tests.browser.test_editor import HTML, WAIT, Editor, edges_of, nodes_of
from tests.support.client import chain


@pytest.fixture
def workflow_id(project):
    return project.workflow({"one": WAIT, "two": WAIT, "three": WAIT}, chain("one", "two", "three"))


@pytest.fixture
def mine(page, project, workflow_id):
    page.expected_refusals.add(409)
    return Editor(page, project, workflow_id)


@pytest.fixture
def theirs(page_as, project, workflow_id):
    return Editor(page_as("manager", project), project, workflow_id)


def author(editor):
    return editor.page.user["name"] or editor.page.user["username"]


def edit(editor, node, label, text):
    editor.node(node).press("Enter")
    editor.field(label).fill(text)


def add_after(editor, node, seconds):
    editor.node(node).press("Enter")
    button(editor.palette, "Delay").click()
    editor.field("Delay seconds").fill(seconds)


def test_edits_of_different_nodes_are_merged_on_save(mine, theirs):
    edit(mine, "one", "Title", "Mine")
    add_after(mine, "three", "7")
    edit(theirs, "two", "Title", "Theirs")
    add_after(theirs, "three", "9")
    theirs.save(2)

    stored = mine.save(3)
    nodes = nodes_of(stored)
    assert (nodes["one"]["title"], nodes["two"]["title"]) == ("Mine", "Theirs")
    assert (nodes["delay"]["delay_seconds"], nodes["delay_2"]["delay_seconds"]) == (9, 7)
    assert {("three", "on_success", "delay"), ("three", "on_success", "delay_2")} < set(edges_of(stored))
    expect(mine.page.get_by_text('Your node "delay" is now "delay_2"')).to_be_visible()
    expect(mine.button("Undo")).to_be_disabled()


def test_a_conflict_shows_its_author_and_takes_a_choice_for_each(mine, theirs, assert_accessible):
    edit(mine, "one", "Delay seconds", "60")
    edit(mine, "two", "Delay seconds", "61")
    edit(mine, "three", "Delay seconds", "62")
    edit(theirs, "one", "Delay seconds", "70")
    edit(theirs, "two", "Delay seconds", "71")
    theirs.field("Title").fill(HTML)
    theirs.node("three").press("Enter")
    theirs.page.keyboard.press("Delete")
    theirs.save(2)

    mine.page.keyboard.press("Control+s")
    dialog = mine.page.get_by_role("dialog", name=f"{author(theirs)} saved revision 2")
    expect(dialog.get_by_role("group", name="Changes")).to_contain_text("Node three removed")
    button(dialog, "Cancel").click()
    expect(mine.field("Delay seconds")).to_have_value("62")
    mine.button("Save").dblclick()
    expect(button(dialog, "Merge and save")).to_be_disabled()
    for subject, side in (("one: Delay", "Mine 60"), ("two: Delay", "Theirs"), ("three", "Mine Keep it")):
        dialog.get_by_role("radiogroup", name=f"Node {subject}").get_by_role("radio", name=side).check()
    assert_accessible(mine.page)
    button(dialog, "Merge and save").dblclick()
    expect(mine.page.get_by_text("Saved as revision 3")).to_be_visible()
    stored = mine.stored()
    kept = [(node["delay_seconds"], node.get("title")) for node in stored["nodes"]]
    assert (stored["revision"], kept) == (3, [(60, None), (71, HTML), (62, None)])
    assert edges_of(stored) == [("one", "on_success", "two"), ("two", "on_success", "three")]


def test_a_save_is_announced_and_has_a_diff_and_a_restore_asks(mine, theirs, assert_accessible):
    edit(theirs, "two", "Delay seconds", "45")
    theirs.save(2)
    expect(mine.page.get_by_role("alert")).to_contain_text(f"{author(theirs)} saved revision 2.")
    mine.button("Show the changes").click()
    mine.button("Load it").click()
    expect(mine.node("two")).to_contain_text("45s")
    expect(mine.button("Save")).to_be_disabled()

    edit(mine, "one", "Title", "Unsaved")
    mine.button("Revisions").click()
    changes = mine.panel.get_by_role("group", name="Changes")
    expect(changes).to_contain_text("Node two changed")
    expect(changes.get_by_role("deletion")).to_have_text("5")
    expect(changes.get_by_role("insertion")).to_have_text("45")
    assert_accessible(mine.page)
    for answer, title in (("Keep my changes", "Unsaved"), ("Discard changes", "one")):
        mine.page.get_by_role("button", name="Revision 1").click()
        mine.button("Restore").click()
        mine.button(answer).click()
        expect(mine.page.get_by_role("dialog")).to_be_hidden()
        expect(mine.node(title)).to_be_visible()
    assert nodes_of(mine.save(3))["two"]["delay_seconds"] == 5


def test_a_draft_of_a_deleted_workflow_is_saved_as_a_new_one(mine, project, workflow_id):
    mine.page.expected_refusals.add(404)
    edit(mine, "one", "Title", "Mine")
    project.delete(f"/workflows/{workflow_id}")
    mine.page.keyboard.press("Control+s")
    mine.button("Save as a new workflow").dblclick()
    mine.page.wait_for_url(lambda url: f"/workflows/{workflow_id}/" not in url)
    expect(mine.page.get_by_text("Saved as revision 1")).to_be_visible()
    [saved] = project.get("/workflows")
    assert saved["nodes"][0]["title"] == "Mine" and saved["id"] == mine.stored()["id"]
