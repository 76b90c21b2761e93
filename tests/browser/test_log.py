"""Reading a task's log."""

from playwright.sync_api import expect

from tests.browser.steps import button
from tests.nodes.trees import ends, start, task
from tests.rest.helpers import until_exists


def line(page, number):
    return page.locator(f'[data-line="{number}"]')


def open_log(page, project, script):
    run = start(project, task(project, "work", script))
    page.goto(f"{run.prefix}?task={run.task('work').id}")


def test_the_end_of_a_failed_log_is_in_colour_and_opens_at_the_error(page, project, assert_accessible):
    script = r"printf '\033[32mok %s\033[0m\n' $(seq 900); printf '\033[31mdisk is full\033[0m\n'; exit 1"
    ends(run := start(project, task(project, "work", script)), "failed")
    page.goto(run.prefix)
    tail = page.get_by_role("region", name="End of the log")
    expect(tail.get_by_text("disk is full")).to_be_in_viewport(ratio=1)
    assert "ansi-red" in tail.get_by_text("disk is full").get_attribute("style")
    assert all(text.startswith("ok ") for text in tail.inner_text().split("disk is full")[0].splitlines())
    assert_accessible(page)


def test_progress_shows_before_its_newline(page, project, tmp_path):
    half, done = tmp_path / "half", tmp_path / "done"
    script = rf"echo go; printf 10%%; {until_exists(half)}; printf '\r50%%'; {until_exists(done)}; echo ' done'"
    open_log(page, project, script)
    lines = page.locator("[data-line]")
    expect(lines).to_have_text(["go", "10%"])
    half.touch()
    expect(lines).to_have_text(["go", "50%"])
    page.reload()
    expect(lines).to_have_text(["go", "50%"])
    done.touch()
    expect(lines).to_have_text(["go", "50% done"])


def test_search_reaches_the_end_of_a_very_long_line(page, project):
    open_log(page, project, "echo short; printf '%030000d needle\\n' 0")
    page.get_by_label("Search the log").fill("needle")
    expect(line(page, 2).locator("mark")).to_be_in_viewport()
    expect(page.get_by_role("dialog")).to_contain_text("1 of 1")


def test_a_selection_is_copied_whole_across_a_scroll(page_as, project):
    page = page_as("guest", project, permissions=["clipboard-read", "clipboard-write"])
    open_log(page, project, "seq 3000")

    def copied():
        page.keyboard.press("Control+c")
        return page.evaluate("navigator.clipboard.readText()").split("\n")

    expect(line(page, 3000)).to_be_in_viewport()
    line(page, 2995).hover()
    page.mouse.down()
    line(page, 2990).hover()
    page.mouse.wheel(0, -20_000)
    expect(line(page, 1990)).to_be_in_viewport()
    line(page, 1990).locator("span").hover(position={"x": 1, "y": 5})
    page.mouse.up()
    expected = [str(number) for number in range(1990, 2996)]
    assert copied() == expected
    page.mouse.wheel(0, 30_000)
    expect(line(page, 3000)).to_be_in_viewport()
    assert copied() == expected
    page.get_by_role("log").press("Control+a")
    assert copied() == [str(number) for number in range(1, 3001)]


def test_on_a_phone_back_closes_the_log_then_the_node_and_only_then_the_run(page_as, project):
    ends(run := start(project, task(project, "work", "echo done")), "success")
    page = page_as("guest", project, viewport={"width": 375, "height": 700})
    page.goto(run.prefix.rpartition("/")[0])
    page.get_by_role("link", name=f"Run #{run.id}").click()
    opener = page.get_by_role("button", name="Open the log")
    for close_log, close_node in [
        (page.go_back, page.go_back),
        (button(page, "Close the task").click, button(page, "Close the panel").click),
    ]:
        page.locator('[data-node="work"]').click()
        opener.click()
        expect(page.get_by_role("log")).to_contain_text("done")
        close_log()
        expect(page.get_by_role("log")).to_be_hidden()
        expect(opener).to_be_visible()
        close_node()
        expect(page.get_by_role("dialog")).to_be_hidden()
        expect(page).to_have_url(run.prefix)
    page.go_back()
    expect(page.get_by_role("list", name="Runs")).to_be_visible()
