"""`signalbox serve` and `signalbox demo`, as their users meet them."""

import json
import os
import re
import socket
import stat
import subprocess
import sys

import pytest

from tests.support.client import Api
from tests.support.server import Server
from tests.support.temporal import Temporal
from tests.support.waiting import eventually, free_port


def refusal(server):
    """The one sentence with which the server refuses to start."""
    done = subprocess.run(server.command, env=server.env, capture_output=True, text=True, timeout=120)
    assert (done.returncode, done.stdout) == (1, ""), done.stderr
    (sentence,) = done.stderr.splitlines()
    assert sentence.endswith(".")
    return sentence


def test_a_second_serve_on_one_data_directory_is_refused_and_harms_nothing(server, project, tmp_path):
    sentence = refusal(Server(tmp_path, "--data-dir", str(server.data_dir)))
    assert f"Another Signalbox is using the data directory {server.data_dir}" in sentence
    assert project.run({"work": project.task_node("true")}).ends()["status"] == "success"


def test_the_first_admin_gets_no_short_password(tmp_path):
    server = Server(tmp_path, env={"SIGNALBOX_ADMIN_PASSWORD": "admin"})
    assert "SIGNALBOX_ADMIN_PASSWORD must have 8 to" in refusal(server)


def test_a_busy_port_is_named_with_its_option(tmp_path):
    server = Server(tmp_path)
    with socket.create_server(("127.0.0.1", server.port)):
        sentence = refusal(server)
    assert str(server.port) in sentence
    assert "--port" in sentence


@pytest.mark.parametrize(
    ("name", "value", "named"),
    [("PORT", "eighty", "port"), ("ENCRYPTION_KEY", "short", "key"), ("DATABASE_URL", "nonsense", "database")],
)
def test_a_bad_setting_is_named(tmp_path, name, value, named):
    assert named in refusal(Server(tmp_path, env={f"SIGNALBOX_{name}": value})).lower()


def test_an_unreachable_temporal_address_is_named(tmp_path):
    address = f"127.0.0.1:{free_port()}"
    sentence = refusal(Server(tmp_path, "--temporal-address", address))
    assert sentence == f"Temporal does not answer at {address}; check --temporal-address."


def test_an_existing_temporal_is_used_and_left_running(server, project, start_server):
    guest = start_server("--temporal-address", server.temporal_address)
    theirs = guest.admin.new_project()
    run = theirs.run({"work": theirs.task_node("true")})
    assert run.ends()["status"] == "success"
    assert Temporal(server).closes(run) == "COMPLETED"
    assert not (guest.data_dir / "temporal").exists()
    assert guest.stop() == 0
    assert project.run({"work": project.task_node("true")}).ends()["status"] == "success"


def test_a_first_start_keeps_its_files_private_and_prints_the_admin_password_once(start_server):
    umask = os.umask(0)
    try:
        server = start_server(env={"SIGNALBOX_ADMIN_PASSWORD": ""}, forked=False, database_url=None)
    finally:
        os.umask(umask)
    (password,) = re.findall(r"with the password (\S+)", server.output())
    project = Api.log_in(server.url, "admin", password).new_project()
    project.start_task(project.template("echo up; exec sleep 600")).logs("up")
    modes = {path: stat.S_IMODE(path.stat().st_mode) for path in (server.data_dir, *server.data_dir.rglob("*"))}
    assert server.data_dir / "signalbox.db" in modes
    assert {path: oct(mode) for path, mode in modes.items() if mode & 0o077} == {}

    server.stop()
    server.start()
    assert server.output().count("password") == 1
    assert Api.log_in(server.url, "admin", password).get("/user")["admin"]


def test_the_commands_that_the_demo_prints_lead_to_success_each_time(start_server):
    def shell(command):
        env = {"PATH": os.environ["PATH"]}
        return subprocess.Popen(f"exec {command}", shell=True, env=env, stdout=subprocess.PIPE, text=True)

    def follow_the_instructions(version):
        eventually(lambda: f"Release {version} has started" in demo.output())
        eventually(lambda: demo.output().rstrip().endswith("its next start."))
        page = re.findall(r"^  (\S+)$", demo.output().rpartition("has started")[2], re.MULTILINE)[0]
        watch, approve, read = re.findall(r"^  (curl .*)$", demo.output(), re.MULTILINE)[-3:]
        assert watch.endswith(f"{demo.url}/api{page.removeprefix(demo.url)}/events")
        with shell(watch) as watching:
            try:
                assert any('"approval"' in line for line in watching.stdout)
                assert json.loads(shell(approve).communicate(timeout=60)[0])["status"] == "approved"
                details = json.loads(shell(read).communicate(timeout=90)[0])
                assert details["run"]["status"] == "success"
                assert "event: end" in watching.stdout.read()
            finally:
                watching.kill()
        assert [node["status"] for node in details["nodes"]] == ["success"] * 4 + ["skipped"]

    demo = start_server(command=(sys.executable, "-m", "signalbox", "demo"))
    follow_the_instructions("1.0.0")
    assert demo.stop() == 0
    demo.start()
    follow_the_instructions("1.0.1")
    assert "Traceback" not in demo.output()
