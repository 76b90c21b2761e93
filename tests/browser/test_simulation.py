"""A simulation in the editor, and a Terraform plan in its form and in an approval."""

from playwright.sync_api import expect

from tests.browser.test_editor import HTML, Editor
from tests.nodes.trees import Step, flattened, if_, loop, ok, try_
from tests.support.client import chain
from tests.support.terraform import plan_output

PLAN = "\n".join(["Terraform will perform these actions:", *(f'  + name_{n} = "{HTML}"' for n in range(40)), "The end"])


def test_a_simulation_asks_what_it_must_and_shows_on_the_graph(page, project, assert_accessible):
    page.expected_refusals.add(400)
    rollout = try_("rollout")(body=[loop(3)(body=[ok("deploy")])], catch=[ok("rollback")])
    steps = ok("build"), if_("nodes.build.fresh", "fresh"), Step("gate", {"kind": "approval"}), rollout
    editor = Editor(page, project, project.workflow(*flattened(*steps)))
    editor.button("Simulate").click()
    editor.button("Answer for fresh").click()
    editor.choose("Verdict", "True")
    expect(editor.panel.get_by_role("status")).to_contain_text("Success")
    expect(editor.node("rollback")).to_contain_text("Skipped")

    editor.panel.get_by_role("listitem").filter(has_text="deploy").first.click()
    editor.choose("When", "rollout/body[0]/loop/body[1]/deploy")
    editor.choose("What happens", "Fails")
    expect(editor.node("deploy")).to_contain_text("Failed, ran 2 times")
    expect(editor.node("rollback")).to_contain_text("Success")
    assert_accessible(page)

    editor.panel.get_by_role("listitem").filter(has_text="gate").click()
    editor.choose("What happens", "Is rejected")
    expect(editor.node("gate")).to_contain_text("Rejected")
    expect(editor.panel).to_contain_text("but the run does not come to it")
    editor.button("Close panel").click()
    expect(editor.node("gate")).not_to_contain_text("Rejected")
    expect(page.get_by_text("Saved as revision 1")).to_be_visible()


def test_the_form_picks_the_plan_and_follows_its_key(page, project):
    repository = project.post("/repositories", {"name": "ops", "git_url": "/nowhere", "git_branch": "main"})
    infra = project.task_node(None, app="tofu", repository_id=repository["id"])
    workflow = project.workflow(
        {"plan": {**infra, "task_params": {"params": {"plan": True}}}, "apply": infra}, chain("plan", "apply")
    )
    editor = Editor(page, project, workflow)
    editor.node("apply").click()
    editor.choose("Apply the plan of", "plan")
    editor.node("plan").click()
    editor.field("Key").fill("preview")
    editor.button("Save").click()
    expect(page.get_by_text("Saved as revision 2")).to_be_visible()
    assert project.get(f"/workflows/{workflow}")["nodes"][1]["config"] == {"apply_plan_of": "preview"}


def test_an_approval_shows_a_plan_whole_and_as_text(page, project, assert_accessible):
    run = project.run({"gate": {"kind": "approval", "approval_message": f"Ship it?\n{PLAN}"}})
    page.goto(run.prefix)
    listing = page.locator("pre").first
    assert listing.text_content() == f"{PLAN}\n"
    assert "mono" in listing.evaluate("(pre) => getComputedStyle(pre).fontFamily")
    assert_accessible(page)
    page.get_by_role("button", name="Show all 42 lines").first.click()
    whole = page.get_by_role("dialog").locator("pre")
    assert whole.evaluate("(pre) => pre.scrollHeight <= pre.clientHeight && pre.textContent") == f"{PLAN}\n"
    page.keyboard.press("Escape")
    page.get_by_role("button", name="Approve", exact=True).first.click()
    assert run.ends()["status"] == "success"


def test_an_approval_shows_every_destroy_without_a_click(page, project):
    run = project.run({"gate": {"kind": "approval", "approval_message": plan_output(150, 12)}})
    page.goto(run.prefix)
    expect(page.get_by_text("Plan: 0 to add, 150 to change, 12 to destroy.").first).to_be_visible()
    summary = page.locator("pre").first
    expect(summary.get_by_text("destroy aws_instance.web[161]")).to_be_in_viewport()
    expect(summary).to_contain_text("cut here")
    run.stop()
