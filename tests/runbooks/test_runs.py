"""The three runbooks, through the `signalbox` command, with real OpenTofu and Ansible."""

import re
from concurrent.futures import ThreadPoolExecutor
from datetime import UTC, datetime, timedelta
from zoneinfo import ZoneInfo

import httpx
import yaml

from tests.project_file.files import RELEASE
from tests.rest.helpers import PASSWORD, new_user
from tests.runbooks.reader import RUNBOOKS
from tests.support.client import Api, Project
from tests.support.command_line import CommandLine
from tests.support.waiting import eventually


def member(reader, project, name):
    """The project, as a new task runner sees it."""
    user = new_user(reader.server.admin, username=name)
    project.post("/users", {"user_id": user["id"], "role": "task_runner"})
    return Project(Api.log_in(reader.server.url, name, PASSWORD).http, project.id)


def question(slack, text):
    return eventually(lambda: next((post for post in slack.posts if text in post.text and post.buttons), None), 120)


def test_the_release_is_the_manuals():
    ours = (RUNBOOKS / "release" / "signalbox.yaml").read_text()
    ours, manuals = (
        yaml.safe_load(ours.replace("http://127.0.0.1:8700", "https://shop.example.com")),
        yaml.safe_load(RELEASE),
    )

    assert (ours["templates"], ours["workflows"]) == (manuals["templates"], manuals["workflows"])


def test_a_release_ships_and_the_next_is_rolled_back_and_picked_up(reader, slack, tmp_path):
    signalbox = reader.open("release", slack)
    reader.edit("attempts: 10", "attempts: 2")
    project = reader.server.admin.new_project(name="shop")
    ana, ben, _ = (member(reader, project, name) for name in ("ana", "ben", "chen"))
    assert "no value" not in reader.apply().output
    ana_in_chat, bens_signalbox = slack.link(ana, project.get("/channels")[0]), CommandLine(tmp_path / "ben", ben)

    def approve(version, code=0):
        post = question(slack, f"Ship {version}?")
        slack.click(ana_in_chat, post, "Approve")
        output = bens_signalbox("approve", "release", "--follow", code=code).output
        eventually(lambda: not post.buttons)
        return output

    def running():
        return {(reader.hosts / host / "running.env").read_text() for host in ("web1", "web2")}

    signalbox("run", "release")
    assert "terraform_data.database will be created" in approve("1.10.0")
    assert running() == {"IMAGE=shop:1.10.0\nDB_HOST=db.shop.internal\n"}

    (reader.folder / "bad-shop:1.10.1").touch()
    signalbox("run", "release")
    assert "Release 1.10.1 is over" in approve("1.10.1", code=1)
    assert running() == {"IMAGE=shop:1.10.0\nDB_HOST=db.shop.internal\n"}
    assert (reader.hosts / "web2" / "history").read_text().count("systemctl restart shop") == 3
    shown = signalbox("show", "release").stdout
    assert f"The request to {reader.stand_in_url.removeprefix('http://')} was answered with status 503." in shown
    assert "rollback\tsuccess" in shown and "about" not in shown
    slack.post_with("failed", "health", "503")

    (reader.folder / "bad-shop:1.10.1").unlink()
    assert "--from" in signalbox("rerun", "release", code=1).stderr
    assert "build\tkeep" in signalbox("rerun", "release", "--from", "production").stdout
    approve("1.10.1")
    assert running() == {"IMAGE=shop:1.10.1\nDB_HOST=db.shop.internal\n"}


def test_patching_starts_by_the_clock_gives_up_and_always_restores_monitoring(reader):
    signalbox = reader.open("patching")
    reader.edit("attempts: 10", "attempts: 2")
    reader.apply()
    due = datetime.fromisoformat(reader.project("patching").get("/schedules")[0]["next_run"])
    due = due.astimezone(ZoneInfo("Europe/Stockholm"))
    assert (f"{due:%a %H:%M}", (due.day - 1) // 7) == ("Tue 02:30", 1)

    def silences():
        return [silence["status"]["state"] for silence in reader.ask_stand_in("/api/v2/silences")]

    def summary(patched, drained):
        reader.sees(f"Patched: {patched}\nStill drained: {drained}\nMonitoring: restored")

    # The same schedule, due at once and for two hosts.
    soon = datetime.now(UTC) + timedelta(seconds=3)
    reader.edit(
        "cron_format: .*",
        f"run_at: {soon.isoformat(timespec='seconds')}\n    task_params: {{environment: {{hosts: [web5, web6]}}}}",
    )
    reader.apply()
    assert eventually(lambda: signalbox.json("runs"))[0]["trigger"] == "schedule"
    signalbox("logs", "patching", "--follow")
    summary("web5, web6", "none")
    assert (reader.hosts_with("patched"), silences()) == (["web5", "web6"], ["expired"])

    for host in ("web2", "web3"):
        (reader.hosts / host / "broken").touch()
    signalbox("run", "patching", "batch_size=1", "--follow", code=1)
    summary("web1", "web2, web3")
    assert "web4" not in reader.hosts_with("patched")
    assert silences() == ["expired"] * 2

    (reader.hosts / "web4" / "slow").touch()
    signalbox("run", "patching", 'hosts=["web4"]')
    eventually(lambda: "dist-upgrade" in (reader.hosts / "web4" / "history").read_text())
    assert silences()[-1] == "active"
    assert "max_active_runs" in signalbox("run", "patching", code=1).stderr
    signalbox("stop", "patching")
    summary("unknown", "web2, web3, web4")
    assert silences() == ["expired"] * 3
    assert "web4" not in reader.hosts_with("patched")
    assert "Buttons and commands need" in signalbox("doctor").stdout


def test_fifty_repeats_of_an_alert_ask_once_and_silence_pages(reader, slack):
    signalbox = reader.open("remediation", slack)
    address = re.search(r"http\S+/api/integrations/\w+", reader.apply().stdout)[0]
    project = reader.project("remediation")
    firing = (signalbox.folder / "alert.json").read_text()
    resolved = firing.replace('"firing"', '"resolved"')
    headers = {"Authorization": f"Bearer {(reader.folder / 'token').read_text()}", "Content-Type": "application/json"}

    def send(*alerts):
        with (
            httpx.Client(headers=headers, trust_env=False, verify=False, timeout=60) as http,
            ThreadPoolExecutor(5) as pool,
        ):
            answers = pool.map(lambda alert: http.post(address, content=alert), alerts)
            return sorted(answer.headers["X-Signalbox-Outcome"] for answer in answers)

    (reader.hosts / "web1" / "full").touch()
    assert send(resolved, firing.replace("DiskAlmostFull", "HighLoad")) == ["unmatched"] * 2
    assert send(*[firing] * 50) == ["duplicate"] * 49 + ["started"]
    prompt = question(slack, "The disk of web1 is almost full")
    assert "96%" in prompt.text
    assert reader.hosts_with("full") == ["web1"]
    assert len(reader.ask_stand_in('/api/v2/alerts?filter=instance="web1:9100"')) == 1

    slack.click(slack.link(member(reader, project, "dee"), project.get("/channels")[0]), prompt, "Approve")
    signalbox("logs", "free-disk", "--follow")
    slack.post_with("the alert has cleared")
    assert send(resolved) == ["unmatched"]
    assert [run["status"] for run in signalbox.json("runs")] == ["success"]
    assert [post for post in slack.posts if post.first_buttons] == [prompt]
    assert reader.hosts_with("full") == []

    reader.edit("timeout: 15m", "timeout: 1s")
    reader.apply()
    assert send(firing.replace("web1", "web2")) == ["started"]
    signalbox("logs", "free-disk", "--follow", code=1)
    reader.sees("[Page]\nThe disk of web2 is almost full, and the runbook did not fix it. At remedy/body[0]/ask")
    assert 'by webhook "disk-alerts"' in signalbox("show", "free-disk").stdout
    assert "vacuum" not in (reader.hosts / "web2" / "history").read_text()
