"""The workflow editor, used with a real mouse and keyboard."""

import json
import os
import re
from pathlib import Path

import pytest
from playwright.sync_api import expect

from tests.support.client import chain
from tests.support.plugins import with_entry_points
from tests.support.server import ADMIN_PASSWORD

EXAMPLE_PLUGIN = Path(__file__).parents[2] / "examples" / "plugin"
HTML = "<img src=x onerror=alert(1)>"
UNMOVED = "matrix(1, 0, 0, 1, 0, 0)"
WAIT = {"kind": "delay", "delay_seconds": 5}


class Editor:
    def __init__(self, page, project, workflow_id=None):
        self.page, self.project = page, project
        page.goto(f"/project/{project.id}/workflows/" + (f"{workflow_id}/edit" if workflow_id else "new"))
        self.canvas = page.get_by_role("region", name="Canvas")
        self.palette = page.get_by_role("region", name="Palette")
        self.problems = page.get_by_role("region", name="Problems")
        self.panel = page.get_by_role("complementary")
        self.steps = self.canvas.locator(".react-flow__node-step")
        expect(self.canvas).to_be_visible()
        if workflow_id:
            # The graph is drawn first, and then moved to the middle.
            expect(self.canvas.locator(".react-flow__viewport")).not_to_have_css("transform", UNMOVED)

    def node(self, name):
        return self.canvas.get_by_role("group", name=name, exact=True)

    def button(self, name):
        return self.page.get_by_role("button", name=name, exact=True)

    def field(self, label, within=None):
        named = re.compile(rf"^{re.escape(label)}( \*)?$")
        return (within or self.panel).get_by_label(named).and_(self.page.locator("input, textarea"))

    def choose(self, label, option, within=None):
        self.field(label, within).click()
        self.page.get_by_role("option", name=option, exact=True).click()

    def insert(self, field, path):
        self.button(f"Insert a variable in {field}").click()
        self.page.get_by_role("option").filter(has=self.page.get_by_text(path, exact=True)).click()

    def drop(self, title, x, y):
        self.palette.get_by_role("button", name=title, exact=True).drag_to(
            self.canvas, target_position={"x": x, "y": y}, steps=5
        )

    def pull(self, source, outlet, target, **options):
        self.node(source).locator(f'[data-handleid="{outlet}"]').drag_to(target, steps=5, **options)

    def connect(self, source, outlet, destination):
        self.pull(source, outlet, self.node(destination).locator(".target"))

    def select_edge(self, name):
        self.node(name).press("Enter")

    def stored(self):
        self.page.wait_for_url("**/edit")
        return self.project.get(f"/workflows/{self.page.url.split('/')[-2]}")

    def save(self, revision):
        self.button("Save").click()
        expect(self.page.get_by_text(f"Saved as revision {revision}")).to_be_visible()
        return self.stored()


def nodes_of(workflow):
    return {node["key"]: node for node in workflow["nodes"]}


def edges_of(workflow):
    keys = {node["id"]: node["key"] for node in workflow["nodes"]}
    return [
        (keys[edge["source_node_id"]], edge.get("branch") or edge["condition"], keys[edge["destination_node_id"]])
        for edge in workflow["edges"]
    ]


def test_build_by_dragging_fix_a_problem_save_and_run(page, project, assert_accessible):
    template = project.template("true", name="Build")
    editor = Editor(page, project)
    page.get_by_label("Workflow name").fill("Release")
    editor.drop("Task", 170, 200)
    editor.choose("Template", "Build")
    editor.drop("Approval", 450, 200)
    editor.field("Approval message").press_sequentially("Ship it?")
    editor.drop("Delay", 450, 380)
    editor.connect("build", "on_success", "approval")
    editor.pull("build", "on_failure", editor.node("delay"))
    editor.button("Close panel").click()

    editor.problems.get_by_role("button", name=re.compile("delay_seconds")).click()
    expect(editor.field("Key")).to_have_value("delay")
    assert_accessible(page)
    editor.field("Delay seconds").fill("30")
    expect(editor.problems).to_contain_text("No problems")

    stored = editor.save(1)
    build, approval, delay = stored["nodes"]
    assert stored["name"] == "Release"
    assert [node["id"] for node in stored["nodes"]] == [1, 2, 3]
    assert (build["template_id"], approval["approval_message"], delay["delay_seconds"]) == (template, "Ship it?", 30)
    assert not any(node.get("config") or node.get("task_params") for node in stored["nodes"])
    assert build["position_x"] < approval["position_x"] and approval["position_y"] < delay["position_y"]
    assert edges_of(stored) == [("build", "on_success", "approval"), ("build", "on_failure", "delay")]
    expect(editor.button("Undo")).to_be_enabled()

    editor.button("Run Release").click()
    editor.button("Start the run").click()
    page.wait_for_url("**/runs/*")
    project.post(f"/workflows/{stored['id']}/runs/{page.url.split('/')[-1].split('?')[0]}/stop")


def test_branches_are_drawn_named_and_framed(page, project):
    editor = Editor(page, project)
    editor.drop("Parallel", 170, 120)
    editor.pull("parallel", "new-branch", editor.canvas, target_position={"x": 330, "y": 260})
    page.get_by_role("menuitem", name="Switch").click()
    editor.button("Add to cases").click()
    editor.field("Name").press_sequentially("eu")
    editor.field("Expression").press_sequentially("true")
    editor.choose("Add after switch", "In branch eu", editor.palette)
    editor.button("End").click()
    editor.node("switch").click()
    editor.field("Name").press("End")
    page.keyboard.type("rope")
    editor.select_edge("parallel to switch, in branch branch_1")
    editor.field("Branch name").fill("regions")
    page.keyboard.press("Enter")
    expect(editor.canvas.get_by_text("regions of parallel")).to_be_visible()

    stored = editor.save(1)
    assert nodes_of(stored)["switch"]["config"] == {"cases": [{"name": "europe", "expression": "true"}]}
    assert edges_of(stored) == [("parallel", "regions", "switch"), ("switch", "europe", "end")]


def test_move_a_node_drop_one_on_an_edge_and_select_an_area(page, project):
    editor = Editor(page, project, project.workflow({"first": WAIT, "last": WAIT}, chain("first", "last")))
    expect(editor.problems).to_contain_text("No problems")
    editor.node("last").drag_to(editor.canvas, target_position={"x": 1000, "y": 380}, steps=20)
    edge, canvas = editor.node("first to last, on success").bounding_box(), editor.canvas.bounding_box()
    last = editor.node("last").bounding_box()
    editor.drop("Approval", edge["x"] + edge["width"] / 2 - canvas["x"], last["y"] + last["height"] / 2 - canvas["y"])
    stored = editor.save(2)
    assert edges_of(stored) == [("approval", "on_success", "last"), ("first", "on_success", "approval")]
    assert nodes_of(stored)["last"]["position_x"] > 500

    editor.button("Close panel").click()
    page.keyboard.down("Shift")
    corners = {"source_position": {"x": 60, "y": 200}, "target_position": {"x": 1100, "y": 600}}
    editor.canvas.drag_to(editor.canvas, steps=5, **corners)
    page.keyboard.up("Shift")
    editor.button("Duplicate").click()
    expect(editor.steps).to_have_count(6)


def test_what_is_emptied_in_a_task_or_a_subflows_inputs_is_not_stored(page, project):
    inventory = project.post("/inventory", {"name": "Hosts", "type": "static", "inventory": "web1"})["id"]
    template = project.template("- hosts: all", app="ansible", inventory_id=inventory)
    node = {"template_id": template, "config": {"limit": ["web1"]}, "task_params": {"environment": '{"a":1}'}}
    child = project.workflow({"wait": WAIT}, survey_vars=[{"name": "size", "type": "int"}, {"name": "note"}])
    call = {"kind": "subflow", "config": {"workflow_id": child, "inputs": {"note": "Old"}}}
    editor = Editor(page, project, project.workflow({"patch": node, "call": call}, chain("patch", "call")))
    editor.node("call").click()
    editor.field("size").fill("3")
    editor.field("note").clear()
    editor.node("patch").click()
    editor.field("Limit").last.press("Backspace")
    editor.choose("Dry run", "Yes")
    stored, call = editor.save(2)["nodes"]
    assert call["config"] == {"workflow_id": child, "inputs": {"size": 3}}
    assert not stored.get("config")
    assert stored["task_params"] == {"environment": '{"a":1}', "params": {"dry_run": True}}


def test_keyboard_undo_redo_and_paste_into_another_workflow(page, project):
    first = {"kind": "calculation", "config": {"expression": "1"}}
    second = {"kind": "calculation", "config": {"expression": "nodes.one + 1"}}
    editor = Editor(page, project, project.workflow({"one": first, "two": second}, chain("one", "two")))
    editor.node("two").press("Enter")
    page.keyboard.press("/")
    page.keyboard.type("end\n")
    expect(editor.node("two to end, on success")).to_be_attached()
    editor.node("end").press("Delete")
    expect(editor.steps).to_have_count(2)
    for keys, count in (("Control+z", 3), ("Control+z", 2), ("Control+Shift+z", 3), ("Control+z", 2)):
        page.keyboard.press(keys)
        expect(editor.steps).to_have_count(count)
    expect(editor.button("Save")).to_be_disabled()

    editor.node("one").click()
    editor.node("two").click(modifiers=["Shift"])
    expect(page.get_by_text("2 nodes selected")).to_be_visible()
    page.keyboard.press("Control+c")
    other = Editor(page, project, project.workflow({"one": WAIT}))
    other.canvas.click(position={"x": 300, "y": 120})
    page.keyboard.press("Control+v")
    other.node("one").click()
    other.panel.get_by_text("What comes next").click()
    other.choose("Connect to", "one_2")
    stored = other.save(2)
    assert nodes_of(stored)["two"]["config"] == {"expression": "nodes.one_2 + 1"}
    assert edges_of(stored) == [("one_2", "on_success", "two"), ("one", "on_success", "one_2")]


def test_unsaved_work_is_guarded_and_a_revision_can_be_restored(page, project):
    editor = Editor(page, project, project.workflow({"wait": WAIT}))
    editor.node("wait").click()
    editor.field("Delay seconds").fill("60")
    editor.button("All workflows").click()
    editor.button("Keep editing").click()
    assert editor.save(2)["nodes"][0]["delay_seconds"] == 60

    editor.button("Revisions").click()
    page.get_by_role("button", name="Revision 1").click()
    expect(editor.node("wait")).to_contain_text("5s")
    editor.button("Restore").click()
    assert editor.save(3)["nodes"][0]["delay_seconds"] == 5

    page.get_by_label("Workflow name").fill("Dropped")
    editor.button("All workflows").click()
    editor.button("Discard changes").click()
    page.wait_for_url("**/workflows")


def test_a_tasks_variables_and_an_edges_inputs_know_the_last_run(page, project, assert_accessible):
    outputs = json.dumps({"image-tag": "v1", "token": "hunter22"})
    group = project.post("/environment", {"name": "Login", "secrets": [{"name": "token", "secret": "hunter22"}]})["id"]
    build = project.task_node(f"echo '{outputs}' > $SEMAPHORE_OUTPUTS_FILE", environment_ids=[group])
    deploy = project.task_node("true", survey_vars=[{"name": name} for name in ("image", "region", "note")])
    workflow_id = project.workflow(
        {"build": build, "deploy": deploy}, chain("build", "deploy"), survey_vars=[{"name": "where"}]
    )
    project.start(workflow_id).ends()
    editor = Editor(page, project, workflow_id)
    editor.select_edge("build to deploy, on success")
    editor.panel.get_by_text("Explicit").click()
    expect(editor.panel).to_contain_text("token · not captured")
    editor.choose("image", "token Not captured: it is sensitive")
    expect(editor.field("image")).to_have_accessible_description("Not captured: it is sensitive")
    editor.field("image").clear()
    editor.choose("image", "image-tag")
    expect(editor.panel).to_contain_text('Last run: "v1"')
    assert_accessible(page)

    editor.node("deploy").click()
    editor.field("note").fill("Built !")
    editor.field("note").press("ArrowLeft")
    editor.insert("note", "nodes.build.image-tag")
    region = editor.panel.get_by_role("group", name="Variable region")
    region.get_by_text("Other sources").click()
    editor.choose("Run input", "where", region)
    editor.field("Fallback", region).fill("eu")
    editor.panel.get_by_text("Task options").click()
    editor.field("Message").fill("Dropped again")
    editor.field("Message").fill("")
    editor.node("build").click()
    editor.field("Key").fill("make")

    stored = editor.save(2)
    node = nodes_of(stored)["deploy"]
    assert node["config"] == {"inputs": {"note": "Built {{nodes.make.image-tag}}!"}}
    assert node["survey_inputs"] == [{"var": "region", "workflow_var": "where"}]
    assert node["task_params"] == {"environment": '{"region":"eu"}'}
    assert stored["edges"][0]["input_mappings"] == [{"var": "image", "key": "image-tag"}]


def test_settings_steer_the_palette_and_a_request_stores_only_what_was_set(page, project, assert_accessible):
    editor = Editor(page, project)
    editor.button("Task").click()
    expect(editor.panel.get_by_role("link", name="Templates")).to_be_visible()
    editor.button("Delete").click()
    editor.button("Settings and inputs").click()
    editor.field("Start version").fill("1.0.0")
    editor.button("Add input").click()
    editor.field("Variable name").fill("token")
    editor.field("Synchronous").check()
    expect(editor.button("Approval")).to_be_disabled()
    assert_accessible(page)

    editor.button("HTTP request").click()
    editor.field("URL").fill("https://example.test/")
    editor.field("URL").press("ArrowLeft")
    page.keyboard.type(":8443")
    headers = editor.panel.get_by_role("group", name="Headers")
    headers.get_by_role("button", name="Add entry").click()
    editor.field("Name", headers).press_sequentially("X-Count")
    editor.field("Value", headers).press_sequentially("5")
    editor.insert("Query", "inputs.token")
    editor.field("Body").fill('{"id": 1234567890123456789}')
    expect(editor.problems).to_contain_text("more digits than a browser keeps")
    editor.field("Body").clear()
    editor.field("Body").press_sequentially('{"a": []}')
    assert_accessible(page)
    stored = editor.save(1)
    assert (stored["start_version"], stored["sync"], stored["survey_vars"][0]["name"]) == ("1.0.0", True, "token")
    assert stored["nodes"][0]["config"] == {
        "url": "https://example.test:8443/",
        "headers": {"X-Count": "5"},
        "query": "{{inputs.token}}",
        "body": {"a": []},
    }


@pytest.mark.parametrize("role", ["guest", "task_runner"])
def test_without_the_permission_it_is_read_only_and_html_is_text(page_as, project, role, assert_accessible):
    nodes = {"gate": {"kind": "approval", "title": HTML, "approval_message": HTML}, "n": {"kind": "note", "note": HTML}}
    page = page_as(role, project)
    editor = Editor(page, project, project.workflow(nodes, name=HTML))
    editor.node(HTML).click()
    expect(editor.field("Approval message")).to_have_value(HTML)
    expect(editor.field("Approval message")).to_be_disabled()
    expect(editor.problems).to_contain_text("No problems")
    page.keyboard.press("Delete")
    expect(editor.canvas.get_by_text(HTML)).to_have_count(2)
    expect(editor.palette.or_(editor.button("Save")).or_(editor.button("Delete"))).to_have_count(0)
    expect(editor.button(f"Run {HTML}")).to_have_count(int(role == "task_runner"))
    assert_accessible(page)


def test_a_plugin_gets_a_form_and_its_node_outlives_it(open_page, start_server, tmp_path):
    entries = {name.lower(): f"example_nodes:{name}" for name in ("RandomDigits", "Payment", "Until")}
    path = with_entry_points(tmp_path, entries)["PYTHONPATH"]
    server = start_server(env={"PYTHONPATH": os.pathsep.join([path, str(EXAMPLE_PLUGIN)])})
    project = server.admin.new_project()
    page = open_page("admin", ADMIN_PASSWORD, on=server)
    editor = Editor(page, project)
    editor.button("Repeat until").click()
    editor.choose("Add after until", "In branch body", editor.palette)
    editor.button("Random digits").click()
    expect(editor.field("Digits")).to_have_attribute("placeholder", "6")
    editor.field("Key").fill("my-code")
    editor.button("Payment").click()
    editor.field("Provider URL").fill("https://provider.test/")
    expect(editor.button("Insert a variable in Provider URL")).to_have_count(0)
    editor.insert("Amount", "nodes.my-code")
    editor.node("until").press("Enter")
    editor.field("Tries").fill("3")
    editor.insert("Done", "nodes.my-code")
    page.keyboard.type(' != ""')
    stored = editor.save(1)
    assert [node.get("config", {}) for node in stored["nodes"]] == [
        {"tries": 3, "done": 'nodes["my-code"] != ""'},
        {},
        {"provider_url": "https://provider.test/", "amount": "{{nodes.my-code}}"},
    ]

    page.goto("about:blank")
    server.stop()
    server.env["PYTHONPATH"] = str(EXAMPLE_PLUGIN.parents[1])
    server.start()
    editor = Editor(page, project, stored["id"])
    editor.problems.get_by_role("button", name=re.compile('"payment" is not an installed')).click()
    editor.field("Title").fill("Pay")
    expect(editor.panel).to_contain_text("https://provider.test/")
