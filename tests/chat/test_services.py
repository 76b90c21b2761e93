"""What is particular to one service."""

import pytest
from cryptography.hazmat.primitives.asymmetric import ec

from tests.chat.helpers import approval_of, gate, health
from tests.rest.helpers import refused
from tests.support.waiting import eventually

mattermost = pytest.mark.parametrize("chat", ["mattermost"], indirect=True)


@mattermost
def test_a_buttons_context_lets_nobody_vote_as_somebody_else(project, join, chat):
    channel = chat.add_channel(project)
    ana, ben = (chat.link(join(project, "task_runner"), channel) for _ in range(2))
    run = project.run({"gate": gate(quorum=2)})
    post = chat.post_with("Ship it?")
    button = post.buttons["Approve"]
    assert "1 of 2" in chat.click(ana, post, "Approve")
    for trigger_id in (
        None,
        "",
        "é",
        chat.trigger_id(ana),
        chat.trigger_id(ben, age=310),
        chat.trigger_id(ben, key=ec.generate_private_key(ec.SECP256R1())),
    ):
        refused(chat.request_click(ben, post, button, trigger_id=trigger_id), 401)
    eventually(lambda: not health(project, channel)["waiting"])
    # Any user can put the context on a button of their own, under another label.
    assert "decides nothing" in chat.request_click(ben, post, button, post_id="another").json()["ephemeral_text"]
    chat.down = True
    assert "did not count it" in chat.click(ben, post, "Approve")
    chat.down = False
    assert len(approval_of(run)["decisions"]) == 1
    assert "You approved" in chat.click(ben, post, "Approve")


@mattermost
@pytest.mark.parametrize("case", ["newer server", "older server", "with replies"])
def test_a_card_that_is_too_old_to_edit_is_posted_anew(project, join, chat, case):
    channel = chat.add_channel(project)
    ana, ben = (chat.link(join(project, "task_runner"), channel) for _ in range(2))
    project.run({"gate": gate(quorum=2)})
    old = chat.post_with("Ship it?")
    chat.frozen.add(old.id)
    chat.frozen_fields -= {"props"} if case == "older server" else set()
    chat.replied_to |= {old.id} if case == "with replies" else set()

    chat.click(ana, old, "Approve")
    new = chat.post_with("Approval needed", "Approved by")
    eventually(lambda: not health(project, channel)["waiting"])
    assert "You approved" in chat.click(ben, new, "Approve")
    assert chat.post_with("Approved:") is new and not new.buttons
    if case == "newer server":
        eventually(lambda: chat.posts == [new])
    elif case == "older server":
        eventually(lambda: not old.buttons)
    else:
        eventually(lambda: any(each.target.endswith(f"/posts/{old.id}") for each in chat.http.received))
        assert "decides nothing" in chat.click(ben, old, "Reject")
        assert chat.posts == [old, new]
    assert health(project, channel)["undelivered"] == 0


@pytest.mark.parametrize("chat", ["slack", "slack-socket"], indirect=True)
def test_an_organisation_wide_install_of_slack_sends_clicks_without_a_team(project, join, chat):
    channel = chat.add_channel(project)
    linked_before = chat.link(join(project, "task_runner"), channel)
    chat.organisation = "E1"
    from_another_workspace = chat.link(join(project, "task_runner"), channel)
    project.run({"gate": gate(quorum=2)})
    post = chat.post_with("Ship it?")
    assert "Open approvals" in chat.say(linked_before, "approvals")
    assert "1 of 2" in chat.click(linked_before, post, "Approve")
    chat.home = "T2"
    assert "You approved" in chat.click(from_another_workspace, post, "Approve")
