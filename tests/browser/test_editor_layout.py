"""Where new nodes land."""

from itertools import combinations

from playwright.sync_api import expect

from tests.browser.test_editor import WAIT, Editor, nodes_of
from tests.support.client import chain


def assert_apart(elements):
    for a, b in combinations([element.bounding_box() for element in elements.all()], 2):
        assert any(
            a[start] + a[size] <= b[start] or b[start] + b[size] <= a[start]
            for start, size in (("x", "width"), ("y", "height"))
        ), (a, b)


def left_to_right(workflow):
    return [node["key"] for node in sorted(workflow["nodes"], key=lambda node: node["position_x"])]


def test_a_node_that_was_saved_without_a_position_is_fitted_in(page, project):
    first, last = (WAIT | {"position_x": x, "position_y": 400} for x in (600, 880))
    nodes = {"first": first, "last": last, "added": WAIT}
    editor = Editor(page, project, project.workflow(nodes, chain("first", "added", "last")))
    assert_apart(editor.steps)
    expect(editor.button("Save")).to_be_disabled()
    page.get_by_label("Workflow name").fill("Placed")
    stored = editor.save(2)
    assert left_to_right(stored) == ["first", "added", "last"]
    assert (nodes_of(stored)["first"]["position_x"], nodes_of(stored)["added"]["position_y"]) == (600, 400)


def test_branches_stay_out_of_each_others_frames(page, project):
    editor = Editor(page, project)
    editor.drop("Condition", 150, 80)
    for branch in ("then", "else", "then"):
        editor.node("condition").press("Enter")
        editor.choose("Add after condition", f"In branch {branch}", editor.palette)
        editor.button("Delay").click()
    expect(editor.steps).to_have_count(4)
    frames = editor.canvas.locator(".react-flow__node-branchBox")
    expect(frames).to_have_count(2)
    assert_apart(frames)
    assert_apart(editor.steps)


def test_a_node_that_is_dropped_on_an_edge_makes_room(page, project):
    nodes = {"first": WAIT, "second": WAIT, "third": WAIT}
    editor = Editor(page, project, project.workflow(nodes, chain(*nodes)))
    first, canvas = editor.node("first").bounding_box(), editor.canvas.bounding_box()
    editor.drop(
        "Approval", first["x"] + first["width"] + 36 - canvas["x"], first["y"] + first["height"] / 2 - canvas["y"]
    )
    stored = editor.save(2)
    assert left_to_right(stored) == ["first", "approval", "second", "third"]
    assert_apart(editor.steps)
