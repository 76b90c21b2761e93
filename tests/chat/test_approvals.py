from concurrent.futures import ThreadPoolExecutor
from datetime import UTC, datetime, timedelta

import pytest

from tests.chat.helpers import POSTING, approval_of, events, gate, shows
from tests.support.client import Run, chain
from tests.support.terraform import plan_output
from tests.support.waiting import eventually


def test_a_click_has_exactly_its_users_rights_and_the_post_follows_the_votes(server, project, join, chat):
    channel = chat.add_channel(project)
    ana, ben, guest = (join(project, role) for role in ("task_runner", "task_runner", "guest"))
    starter, as_ana, as_ben, as_guest = (chat.link(seen, channel) for seen in (project, ana, ben, guest))
    run = project.run({"gate": gate(quorum=2)})
    post = chat.post_with("Approval needed", "Ship it?", f"#{run.id}", "0 of the 2")
    assert list(post.buttons) == ["Approve", "Reject"]
    assert post.live == [f"{server.url}{run.prefix}"]

    assert "not linked" in chat.click(chat.person(), post, "Approve")
    assert "may run tasks" in chat.click(as_guest, post, "Reject")
    assert "You started this run" in chat.click(starter, post, "Approve")
    assert "1 of 2" in chat.click(as_ana, post, "Approve")
    assert "already approved" in chat.click(as_ana, post, "Approve")
    shows(post, "Approval needed", f"Approved by {ana.user['username']} through {chat.type}")

    project.delete(f"/users/{ben.user['id']}")
    assert "not linked" in chat.click(as_ben, post, "Approve")
    project.put(f"/users/{guest.user['id']}", {"role": "task_runner"})
    assert "You approved" in chat.click(as_guest, post, "Approve")
    assert run.ends()["status"] == "success"
    assert "already resolved" in chat.click(as_ana, post, "Reject")
    shows(post, "Approved:", guest.user["username"])
    assert (post.buttons, chat.posts) == ({}, [post])
    votes = [(vote["user"], vote["channel"]) for vote in approval_of(run)["decisions"]]
    assert votes == [(ana.user["username"], chat.type), (guest.user["username"], chat.type)]
    assert f"approved through {chat.type}" in events(project)


@pytest.mark.parametrize("chat", POSTING, indirect=True)
def test_a_post_says_how_it_ended_elsewhere_and_its_old_buttons_decide_nothing(project, chat):
    person = chat.link(project, chat.add_channel(project))
    run = project.run({"web": gate("first"), "late": gate("second", timeout=1)}, [("web", "late", "always")])
    decided = chat.post_with("first")
    run.decide("web", "rejected", comment="not today\nApproved by root")
    assert run.ends()["status"] == "failed"
    shows(decided, "Rejected:", "Rejected by admin through rest: not today Approved by root")
    assert chat.post_with("second", "Timed out").buttons == decided.buttons == {}

    again = Run(project, run.post("/rerun", {"mode": "failed"}))
    waiting = chat.post_with(f"#{again.id}", "first")
    assert "rejected by admin" in chat.click(person, decided, "Approve")
    assert approval_of(again)["status"] == "pending"
    again.stop()
    assert "already resolved" in chat.click(person, waiting, "Approve")
    shows(waiting, "Stopped before a decision")


@pytest.mark.parametrize("chat", POSTING, indirect=True)
def test_clicks_that_race_each_other_the_timeout_and_stop_are_told_the_truth(project, join, chat):
    channel = chat.add_channel(project)
    people = [chat.link(seen, channel) for seen in (project, join(project, "task_runner"))]
    for timeout, stops in ((3, False), (None, False), (None, True)):
        run = project.run({"gate": gate(timeout=timeout)})
        post = chat.post_with(f"#{run.id}", "Approval needed")
        with ThreadPoolExecutor() as pool:
            if timeout:
                until_nearly(run, timeout)
            clicks = [pool.submit(chat.click, who, post, label) for who in people for label in ("Approve", "Reject")]
            if stops:
                run.request("POST", "/stop")
        winners = [click.result() for click in clicks if "already resolved" not in click.result()]
        run.ends()
        votes = approval_of(run)["decisions"]
        assert [told.split()[:2] for told in winners] == [["You", vote["status"]] for vote in votes]
        assert len(votes) == 1 or ((timeout or stops) and not votes)


def until_nearly(run, seconds):
    deadline = datetime.fromisoformat(approval_of(run)["created"]) + timedelta(seconds=seconds - 0.05)
    eventually(lambda: datetime.now(UTC) > deadline)


@pytest.mark.parametrize("chat", POSTING, indirect=True)
def test_a_plan_keeps_its_totals_and_every_destroy_or_says_how_many_are_missing(project, chat):
    chat.add_channel(project)
    fitting = 60 if chat.type == "telegram" else 200
    run = project.run({"few": gate(plan_output(150, fitting)), "many": gate(plan_output(0, 900))}, chain("few", "many"))
    text = chat.post_with(f"150 to change, {fitting} to destroy.", "cut here").text
    assert text.count("- destroy ") == fitting and "Not shown" not in text
    run.decide("few")
    text = chat.post_with("0 to change, 900 to destroy.", "cut here").text
    assert f"Not shown: {900 - text.count('- destroy ')} of the 900 to destroy or replace." in text
    run.stop()


@pytest.mark.parametrize("chat", POSTING, indirect=True)
def test_a_large_plan_is_cut_to_fit_and_its_markup_stays_text(server, project, chat):
    chat.add_channel(project)
    markup = "@channel <!here> <@U1> [docs](http://fake.test) <http://fake.test|docs>"
    markup += " <a href='x'>&amp; *b* C:\\tmp a=b ``` `"
    plan = "\n".join(["Terraform will act:", *[f"```\n{markup} 🚀🚀🚀"] * 450, "Plan: 3 to add."])
    assert len(plan.encode()) > 50_000
    nodes = {"plan": {**gate(plan), "title": markup}, "line": gate(markup)}
    run = project.run(nodes, chain("plan", "line"), name="@all [x](http://fake.test)")
    long = chat.post_with("Terraform will act:", "[…]", "Plan: 3 to add.")
    run.decide("plan", comment="@" * 1000)
    shows(long, "Approved by admin")
    short = chat.post_with("Approval needed", ", line")
    assert markup in short.text.replace("\u200b", "")
    assert long.live == short.live == [f"{server.url}{run.prefix}"]
    run.stop()
