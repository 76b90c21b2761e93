"""Names and numbers in the editor's forms, typed key by key."""

from playwright.sync_api import expect

from tests.browser.test_editor import WAIT, Editor, edges_of, nodes_of
from tests.support.client import chain


def retype(field, text):
    field.click()
    field.press("Control+a")
    field.press("Backspace")
    field.press_sequentially(text)


def calculation(expression):
    return {"kind": "calculation", "config": {"expression": expression}}


def test_a_taken_key_is_refused_whole_and_a_free_one_is_saved_from_the_field(page, project):
    nodes = {"one": calculation("1"), "deploy": calculation("nodes.one + 1")}
    editor = Editor(page, project, project.workflow(nodes, chain("one", "deploy")))
    editor.node("one").click()
    key = editor.field("Key")
    retype(key, "deploy\n")
    expect(key).to_have_accessible_description('"deploy" is taken.')
    editor.button("Save").click()
    expect(key).to_be_focused()
    editor.node("deploy").click()
    expect(page.get_by_text('"one" was not renamed. "deploy" is taken.')).to_be_visible()
    expect(editor.button("Save")).to_be_disabled()

    editor.node("one").click()
    retype(key, "deploy_eu")
    page.keyboard.press("Control+s")
    expect(page.get_by_text("Saved as revision 2")).to_be_visible()
    assert nodes_of(editor.stored())["deploy"]["config"] == {"expression": "nodes.deploy_eu + 1"}
    editor.button("Undo").click()
    expect(key).to_have_value("one")


def test_a_retyped_case_takes_its_edge_and_its_readers_along(page, project):
    cases = [{"name": name, "expression": "true"} for name in ("prod", "test")]
    nodes = {"pick": {"kind": "switch", "config": {"cases": cases}}, "wait": WAIT}
    edges = [("pick", "wait", {"branch": "prod"}), ("pick", "read")]
    editor = Editor(page, project, project.workflow(nodes | {"read": calculation('nodes.pick == "prod"')}, edges))
    editor.node("pick").click()
    name = editor.field("Name").first
    for taken in ("test", "default"):
        retype(name, taken)
        name.press("Tab")
        expect(name).to_have_accessible_description(f'"{taken}" is taken.')
    retype(name, "testing")
    page.keyboard.press("Control+s")
    expect(page.get_by_text("Saved as revision 2")).to_be_visible()
    stored = editor.stored()
    assert edges_of(stored)[0] == ("pick", "testing", "wait")
    assert nodes_of(stored)["read"]["config"] == {"expression": 'nodes.pick == "testing"'}


def test_an_extra_variable_may_begin_like_another(page, project):
    task = project.task_node("true", survey_vars=[{"name": "region"}])
    editor = Editor(
        page, project, project.workflow({"deploy": task | {"task_params": {"environment": '{"zone":"a"}'}}})
    )
    editor.node("deploy").click()
    editor.button("Add variable").click()
    name = editor.field("Name").last
    editor.field("Value").last.fill("west")
    expect(name).to_have_accessible_description("Give it a name.")
    for taken, why in (("region", "It has its own field."), ("zone", '"zone" is taken.')):
        retype(name, f"{taken}\n")
        expect(name).to_have_accessible_description(why)
    retype(name, "region_backup")
    assert editor.save(2)["nodes"][0]["task_params"] == {"environment": '{"zone":"a","region_backup":"west"}'}


def test_retyping_attempts_and_backspace_in_a_form_erase_nothing_else(page, project):
    retry = {"attempts": 3, "delay_seconds": 30, "backoff": 2}
    config = {"url": "https://example.test/", "headers": {"A": "1"}}
    editor = Editor(page, project, project.workflow({"call": {"kind": "request", "config": config, "retry": retry}}))
    editor.node("call").click()
    retype(editor.field("Attempts"), "12")
    for place in (
        editor.panel.get_by_role("heading"),
        editor.button("Remove entry 1"),
        editor.panel.locator("p").first,
    ):
        place.click()
        page.keyboard.press("Backspace")
        page.keyboard.press("Delete")
    assert editor.save(2)["nodes"][0]["retry"] == retry | {"attempts": 12}
    editor.node("call").click()
    page.keyboard.press("Backspace")
    expect(editor.steps).to_have_count(0)


def test_a_renamed_input_is_followed_by_its_readers_and_by_simulate(page, project):
    task = project.task_node("true", survey_vars=[{"name": "zone"}])
    nodes = {
        "deploy": task | {"survey_inputs": [{"var": "zone", "workflow_var": "zone"}]},
        "gate": {"kind": "approval", "approval_message": "To {{inputs.zone}}?"},
        "read": calculation("inputs.zone + inputs.size"),
    }
    survey = [{"name": "zone", "default_value": "a"}, {"name": "size", "default_value": "s"}]
    editor = Editor(page, project, project.workflow(nodes, chain(*nodes), survey_vars=survey))
    editor.button("Simulate").click()
    editor.field("zone").fill("b")
    editor.button("Settings and inputs").click()
    name = editor.field("Variable name").first
    retype(name, "size\n")
    expect(name).to_have_accessible_description('"size" is taken.')
    retype(name, "size_zone\n")
    with page.expect_response(
        lambda answer: "size_zone" in (answer.request.post_data or "") and "simulate" in answer.url
    ):
        editor.button("Simulate").click()
    expect(editor.panel.get_by_role("status")).to_contain_text("Success")

    stored = nodes_of(editor.save(2))
    assert stored["deploy"]["survey_inputs"] == [{"var": "zone", "workflow_var": "size_zone"}]
    assert stored["gate"]["approval_message"] == "To {{inputs.size_zone}}?"
    assert stored["read"]["config"] == {"expression": "inputs.size_zone + inputs.size"}


def test_a_new_node_does_not_inherit_a_deleted_ones_outputs(page, project):
    build = project.task_node("""echo '{"image": "v1"}' > $SEMAPHORE_OUTPUTS_FILE""")
    workflow_id = project.workflow({"first": calculation("1"), "build": build}, chain("first", "build"))
    project.start(workflow_id).ends()
    editor = Editor(page, project, workflow_id)
    editor.node("build").press("Enter")
    page.keyboard.press("Delete")
    editor.save(2)

    editor = Editor(page, project, workflow_id)
    editor.node("first").click()
    editor.button("Delay").click()
    editor.field("Delay seconds").fill("1")
    editor.button("Approval").click()
    with page.expect_response("**/runs/*"):
        editor.button("Insert a variable in Approval message").click()
    variables = page.get_by_role("listbox", name="Variables")
    expect(variables).to_contain_text("nodes.delay")
    expect(variables).not_to_contain_text("image")
    page.keyboard.press("Escape")
    stored = editor.save(3)
    assert ([node["id"] for node in stored["nodes"]], stored["last_node_id"]) == ([1, 3, 4], 4)
