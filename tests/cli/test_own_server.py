"""What needs a restart, more programs on the PATH, or separate processes."""

import subprocess

import pytest

from store.encryption import new_key
from tests.rest.helpers import until_exists
from tests.support.chat import chat_service
from tests.support.client import chain
from tests.support.cluster import Worker
from tests.support.command_line import CommandLine
from tests.support.git import Repository, script_template
from tests.support.programs import program_directory, program_path
from tests.support.server import SIGNALBOX, Server
from tests.support.sshd import Sshd
from tests.support.terraform import VALUE, Configuration
from tests.support.waiting import eventually


@pytest.fixture(scope="module")
def server(tmp_path_factory):
    own = Server(tmp_path_factory.mktemp("cli"), env={"PATH": program_path("openssh", "opentofu")})
    try:
        yield own.start()
    finally:
        own.close()


def test_following_outlives_a_restart_without_losing_or_repeating_a_line(cli, server, project, tmp_path):
    script = f"seq 3; printf hal; {until_exists(tmp_path / 'go')}; echo f; seq 4 6"
    project.workflow({"a": project.task_node(script), "b": project.task_node("seq 7 9")}, chain("a", "b"), name="ship")
    with cli.spawn("run", "ship", "-f", stdout=subprocess.PIPE, stderr=subprocess.PIPE, text=True) as follower:
        before = list(iter(follower.stdout.readline, "a | 3\n"))
        server.kill()
        assert "Trying again" in follower.stderr.readline()
        (tmp_path / "go").touch()
        server.start()
        lines = [line.rstrip() for line in (*before, "a | 3", *follower.stdout)]
    assert follower.returncode == 0
    assert [line[4:] for line in lines if " | " in line] == ["1", "2", "3", "half", "4", "5", "6", "7", "8", "9"]
    assert [line.split()[2] for line in lines if line[8:].startswith(" a ")] == ["running", "success"]


def test_approve_shows_and_confirms_a_tasks_plan(cli, project, tmp_path):
    run = project.run(
        {"infra": {"template_id": Configuration(project, tmp_path, {"main.tf": VALUE}).template(ask=True)}}
    )
    run.reaches("infra", "waiting")
    shown = cli("show", run.id).stdout
    assert ": waiting for confirmation, " in shown and f"signalbox approve {run.id} infra" in shown
    assert cli("runs").stdout.endswith("\tconfirmation\n")
    assert "waits for a confirmation: signalbox approve task:" in cli("approvals").stderr
    said = cli("approve", run.id, "--follow").stdout
    assert said.index("1 to add") < said.index("Approved.") < said.index("Apply complete")


def test_chat_tells_of_a_plan_that_waits_in_a_subflow(server, project, tmp_path):
    template = Configuration(project, tmp_path, {"main.tf": VALUE}).template(ask=True)
    inner = project.workflow({"infra": {"template_id": template}}, name="inner")
    run = project.run({"call": {"kind": "subflow", "config": {"workflow_id": inner}}})
    (plan,) = eventually(lambda: run.get("/subflows/waiting")["plans"])
    with chat_service("mattermost", server) as chat:
        person = chat.link(project, chat.add_channel(project))
        assert f"#{run.id} waits for a plan to be confirmed" in chat.say(person, "status")
        assert f"inner #{plan['run']['id']}, the plan of task {plan['id']}" in chat.say(person, "approvals")
        run.post("/stop", {})
        assert f"#{run.id} was stopped" in chat.say(person, f"status {run.id}")
    run.ends()


def test_doctor_tells_of_host_keys_and_trusts_none(cli, server, project, tmp_path):
    def findings(code):
        return {finding["check"]: finding for finding in cli.json("doctor", code=code)["findings"]}

    repository = Repository(tmp_path / "ops", {"run.sh": "true"})
    trusted = server.data_dir / "runner" / "known_hosts" / f"project-{project.id}"
    with Sshd(tmp_path / "sshd") as sshd:
        script_template(project, f"ssh://127.0.0.1:{sshd.port}{repository.path}", key_id=sshd.key(project))
        keygen = [program_directory("openssh") / "ssh-keygen", "-l", "-f", sshd.directory / "host.pub"]
        new = findings(0)["host key"]
        assert new["status"] == "warning" and subprocess.check_output(keygen, text=True).split()[1] in new["message"]
        assert not trusted.exists()

        trusted.write_text(new["fix"].partition(f"{trusted}: ")[2] + "\n")
        assert findings(0)["host key"]["status"] == "ok"
        (sshd.directory / "authorized_keys").write_text("")
        assert "Permission denied" in findings(1)["repository"]["message"]
        sshd.change_host_key()
        assert f"-R '[127.0.0.1]:{sshd.port}'" in findings(1)["host key"]["fix"]
    assert not list((server.data_dir / "runner" / "jobs").glob("trial-*"))


def test_doctor_asks_a_worker_in_another_process_and_says_when_there_is_none(server, postgres, tmp_path):
    env = {"SIGNALBOX_ENCRYPTION_KEY": new_key(), "SIGNALBOX_TEMPORAL_ADDRESS": server.temporal_address}
    database_url = postgres.new_database()
    api = Server(tmp_path / "api", env=env, command=(*SIGNALBOX, "api"), database_url=database_url)
    env |= {"SIGNALBOX_WEB_HOST": api.url, "PATH": str(tmp_path)}
    worker = Worker(tmp_path / "worker", env=env, command=(*SIGNALBOX, "worker"), database_url=database_url)
    try:
        api.start().admin.new_project().template("true")
        cli = CommandLine(tmp_path, api.admin)
        assert "Fix: Start `signalbox worker`" in cli("doctor", code=1).stdout
        worker.start()
        said = cli("doctor", code=1).stdout
        assert "It starts processes" in said and "failed   program bash" in said
    finally:
        worker.close()
        api.close()
