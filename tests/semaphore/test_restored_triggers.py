"""A copy starts nothing until somebody resumes it."""

from datetime import UTC, datetime, timedelta

import pytest

from tests.rest.helpers import refused
from tests.support.client import Project, unique
from tests.triggers.test_webhooks import SENDER

pytestmark = pytest.mark.both_databases


def backup_with(schedules=(), integrations=()):
    def aimed(triggers):
        return [{"template": "job", **trigger} for trigger in triggers]

    return {
        "meta": {"name": "Original"},
        "templates": [{"name": "job", "app": "bash", "script": "true"}],
        "schedules": aimed(schedules),
        "integrations": aimed(integrations),
    }


def restore(admin, backup, **params):
    response = admin.request("POST", "/projects/restore", backup, params=params)
    assert response.status_code == 200, response.text
    return Project(admin.http, response.json()["id"]), response.json()


def triggers(project):
    return {each["name"]: each for path in ("/schedules", "/integrations") for each in project.get(path)}


def having(project, field):
    return {name for name, trigger in triggers(project).items() if trigger.get(field)}


def yearly(name, **fields):
    return {"name": name, "cron_format": "0 0 1 1 *", **fields}


def test_one_step_resumes_only_what_was_active_in_the_backup(admin):
    backup = backup_with(
        [yearly("live", active=True), yearly("off", active=False), yearly("tried"), yearly("edited")],
        [{"name": "hook"}, {"name": "old hook", "active": False}],
    )
    (copy, answer), (other, _) = restore(admin, backup), restore(admin, backup)
    ids = {name: trigger["id"] for name, trigger in triggers(copy).items()}
    url = copy.get(f"/integrations/{ids['hook']}/aliases")[0]["url"]
    assert (answer["paused"], having(copy, "paused_by_restore")) == (4, {"live", "tried", "edited", "hook"})
    assert having(copy, "active") == having(copy, "next_run") == set()
    assert SENDER.post(url).headers["X-Signalbox-Outcome"] == "paused"

    for active in (True, False):
        copy.put(f"/schedules/{ids['tried']}/active", {"active": active})
    copy.put(f"/schedules/{ids['edited']}", {**triggers(copy)["edited"], "cron_format": "0 0 2 1 *"})
    assert copy.post("/triggers/resume") == {"resumed": 3, "not_resumed": []}
    assert (having(copy, "active"), having(copy, "next_run")) == ({"live", "edited", "hook"}, {"live", "edited"})
    assert SENDER.post(url).headers["X-Signalbox-Outcome"] == "started"
    assert having(other, "active") == set()

    copy.put(f"/schedules/{ids['live']}/active", {"active": False})
    assert copy.post("/triggers/resume") == {"resumed": 0, "not_resumed": []}


def test_what_cannot_start_stays_paused_and_is_named(admin):
    past = (datetime.now(UTC) - timedelta(minutes=1)).isoformat()
    unfit = {"extract_values": [{"key": "ref", "variable": "tag"}]}
    backup = backup_with(
        [{"name": "once", "run_at": past}, yearly("live")], [{"name": "unfit", **unfit}, {"name": "mended", **unfit}]
    )
    copy, _ = restore(admin, backup)
    copy.put(f"/integrations/{triggers(copy)['mended']['id']}", {"extract_values": []})
    once, webhook = copy.post("/triggers/resume")["not_resumed"]
    assert once.startswith('The schedule "once" stays paused. "run_at" is in the past')
    assert webhook.startswith('The webhook "unfit" stays paused.') and 'no input "tag"' in webhook
    assert (having(copy, "active"), having(copy, "paused_by_restore")) == ({"live", "mended"}, set())


def test_a_restore_takes_a_name_and_a_zone_and_translates_only_semaphores_lines(admin):
    odd = "0 3 */2 * MON"
    lines = [
        {"name": "plain", "cron_format": odd},
        {"name": "zoned", "cron_format": f"CRON_TZ=Asia/Tokyo {odd}"},
        {"name": "ours", "cron_format": odd, "timezone": "UTC"},
        {"name": "nowhere", "cron_format": f"TZ=Mars/Base {odd}"},
    ]
    copy, answer = restore(admin, backup_with(lines), name=(name := unique("Copy")), timezone="Europe/Oslo")
    assert copy.get()["name"] == name
    assert {name: (each["cron_format"], each["timezone"]) for name, each in triggers(copy).items()} == {
        "plain": ("0 3 1-31/2 * MON", "Europe/Oslo"),
        "zoned": ("0 3 1-31/2 * MON", "Asia/Tokyo"),
        "ours": (odd, "UTC"),
    }
    zoned, ours, nowhere = answer["not_restored"]
    assert "keeps its own time zone, Asia/Tokyo" in zoned and "keeps its own time zone, UTC" in ours
    assert "left out" in nowhere and "time zone" in nowhere
    assert restore(admin, copy.get("/backup"))[0].get("/backup") == copy.get("/backup")


@pytest.mark.parametrize(
    ("params", "words"),
    [({"timezone": "Mars/Base"}, "time zone"), ({"name": " "}, "blank"), ({"zone": "UTC"}, 'parameter "zone"')],
)
def test_a_bad_option_restores_nothing(admin, params, words):
    before = admin.get("/projects")
    refused(admin.request("POST", "/projects/restore", backup_with(), params=params), 400, words)
    assert admin.get("/projects") == before
