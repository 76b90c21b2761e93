"""`examples/provision`, from a git repository, with the server killed in the middle of each real step."""

import os
import shutil
import sys
from pathlib import Path

import pytest

from tests.apps.playbooks import ansible, commit, group, inventory, log_of, repository, write
from tests.engine.scripts import APPROVAL, node_values, survey
from tests.support.client import chain
from tests.support.programs import program_path
from tests.support.server import Server
from tests.support.sshd import Sshd
from tests.support.waiting import eventually

EXAMPLE = Path(__file__).parents[2] / "examples" / "provision"


class Pauses:
    """Stands in for the example's two calls of `sleep`, so that each lasts until the test lets it go."""

    def __init__(self, folder):
        self.folder, sleep = folder, shutil.which("sleep")
        script = f"""#!/bin/sh
            case $1 in 2) step=apply ;; 1) step=play ;; *) exec {sleep} "$@" ;; esac
            echo $step >> {folder}/begun
            until [ -e {folder}/$step ]; do {sleep} 0.05; done
        """
        write(folder, {"bin/sleep": script, "begun": ""})  # No task can write to a folder on its PATH.

    def begun(self):
        return (self.folder / "begun").read_text().split()

    def reaches(self, step, task):
        eventually(lambda: step in self.begun() or "end" in task.get(), timeout=120)
        assert step in self.begun(), task.log()

    def release(self, step):
        (self.folder / step).touch()


@pytest.fixture
def pauses(tmp_path, monkeypatch):
    made = Pauses(tmp_path / "pauses")
    monkeypatch.setenv("PATH", f"{made.folder}/bin{os.pathsep}{os.environ['PATH']}")
    yield made
    made.release("play")


@pytest.fixture
def sshd(tmp_path, pauses):
    with Sshd(tmp_path / "sshd") as running:
        yield running


@pytest.fixture
def own_server(tmp_path, pauses):
    """Its data directory's path is longer than that of a socket may be."""
    server = Server(tmp_path / ("a long name " * 10).strip(), env={"PATH": program_path("opentofu")})
    try:
        yield server.start()
    finally:
        server.close()


def example_nodes(project, sshd, url):
    source = repository(project, url)
    provision = project.template(
        app="tofu",
        repository_id=source,
        playbook="infra",
        survey_vars=survey("address", "ssh_port"),
        task_params={"auto_approve": True},
    )
    configure = ansible(
        project,
        repository_id=source,
        playbook="configure.yml",
        inventory_id=inventory(project, "hosts.yml", type="file", ssh_key_id=sshd.key(project)),
        survey_vars=survey("server_id", "address", "ssh_port"),
        # Where the tests run as root, their sshd cannot set up a terminal.
        **group(project, {"ansible_ssh_use_tty": False, "ansible_python_interpreter": sys.executable}),
    )
    report = project.template(
        repository_id=source, playbook="report.sh", survey_vars=survey("server_id", "settings_file")
    )
    return {
        "provision": {"template_id": provision} | node_values(address="127.0.0.1", ssh_port=str(sshd.port)),
        "approve": APPROVAL,
        "configure": {"template_id": configure},
        "report": {"template_id": report},
    }


def test_the_example_survives_a_kill_during_the_apply_and_during_the_play(own_server, sshd, pauses, tmp_path):
    project = own_server.admin.new_project()
    nodes = example_nodes(project, sshd, commit(shutil.copytree(EXAMPLE, tmp_path / "repository")))
    run = project.run(nodes, chain(*nodes))

    # The apply is still going when the server is back.
    pauses.reaches("apply", run.task("provision"))
    own_server.kill()
    own_server.start()
    pauses.release("apply")
    run.decide("approve")

    # The play ends while the server is down, and takes its agent and its connection with it.
    pauses.reaches("play", run.task("configure"))
    own_server.kill()
    pauses.release("play")
    eventually(lambda: not own_server.task_processes())
    own_server.start()

    assert run.ends()["status"] == "success"
    assert pauses.begun() == ["apply", "play"]
    server_id, settings = run.task("provision").outputs()["server_id"], sshd.home / "signalbox-example.conf"
    assert settings.read_text() == f"server_id={server_id}\n"
    assert f"Server {server_id} is ready, with its settings in {settings}." in log_of(run.task("report"))
    assert run.task("provision").log().count("Apply complete!") == 1
    assert run.task("configure").log().count("PLAY RECAP") == 1
