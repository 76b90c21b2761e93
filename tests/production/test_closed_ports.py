"""Tasks, requests, channels and git reach no port of the embedded Temporal. Only the tests' own servers are tried."""

import os
import signal
import sys
from contextlib import closing

import pytest

from activities.http import addresses
from api.oidc.client import identify
from api.oidc.providers import Provider
from signalbox.settings import Settings
from signalbox.temporal.closed_ports import closed_ports
from signalbox.temporal.ports import INTERNAL_PORTS, listening_ports
from store.people.identities import LoginFailed
from tests.durability.probes import Probe, serve_after
from tests.nodes.authoring import node, side_by_side
from tests.support.git import add_repository
from tests.support.http_mock import Reply, http_mock
from tests.support.oidc import DISCOVERY, oidc_provider
from tests.support.runner import RemoteRunner, register
from tests.support.waiting import eventually

TEMPORALS_PORTS = 7
# Prints those of the ports in its arguments that it reaches, by any kind of connection.
CONNECT = f"""{sys.executable} -c '
import socket, sys
ways = [
    lambda port: socket.create_connection(("127.0.0.1", port)),
    lambda port: socket.create_connection(("::ffff:127.0.0.1", port)),
    lambda port: socket.socket(proto=socket.IPPROTO_MPTCP).connect(("127.0.0.1", port)),
    lambda port: socket.socket().sendto(b" ", socket.MSG_FASTOPEN, ("127.0.0.1", port)),
]
def reaches(way, port):
    try:
        way(int(port))
    except OSError:
        return False
    return True
print("reached", *(port for port in sys.argv[1:] if any(reaches(way, port) for way in ways)))
'"""


@pytest.fixture
def mock():
    with http_mock() as started:
        yield started


def temporals_ports(server):
    return eventually(lambda: len(ports := listening_ports(server.temporal_pid)) == TEMPORALS_PORTS and ports)


def reached(project, ports, **fields):
    task = project.start_task(project.template(f"{CONNECT} {' '.join(map(str, ports))}", **fields))
    task.reaches("success")
    return {int(port) for port in task.log().rpartition("reached")[2].split()}


def test_a_task_reaches_other_loopback_ports_and_none_of_temporals(server, project, mock):
    ports = {*temporals_ports(server), mock.server_port, server.port}
    assert reached(project, ports) == {mock.server_port, server.port}
    assert reached(project, ports, unisolated=True) == ports


@pytest.mark.parametrize("means", ["namespaces", "landlock"])
def test_a_task_that_outlives_a_restart_reaches_none_of_the_new_ports(start_server, tmp_path, mock, means):
    server = start_server(f"--isolation={means}")
    probe = Probe(tmp_path / "probe", exit_code=f"$({CONNECT} $(cat ports) > reached; echo $?)")
    project = server.admin.new_project()
    task = project.start_task(project.template(probe.script))
    probe.started()
    server.kill()
    server.start()
    os.kill(killed := server.temporal_pid, signal.SIGKILL)
    eventually(lambda: (server.data_dir / "temporal" / "temporal.pid").read_text() not in ("", str(killed)))
    (probe.directory / "ports").write_text(" ".join(map(str, [*temporals_ports(server), mock.server_port])))
    probe.open()
    task.reaches("success")
    assert probe.lines("reached") == [f"reached {mock.server_port}"]


def test_nor_does_a_task_of_a_runner_on_the_same_machine(server, project, tmp_path):
    registration = register(server.admin, project)
    with closing(RemoteRunner(tmp_path, server.url, registration["token"]).start()):
        ports = {*temporals_ports(server), server.port}
        assert reached(project, ports, runner_tag=registration["tags"][0]) == {server.port}


def test_a_worker_beside_the_server_finds_the_same_ports(server):
    closed = closed_ports(Settings(temporal_address=f"localhost:{server.temporal_port}"))
    assert closed.ports == {server.temporal_port, server.ui_port, *INTERNAL_PORTS}
    assert not closed_ports(Settings(temporal_address="192.0.2.1:7233")).ports


def test_a_request_reaches_none_by_any_name_or_redirect(server, project, mock):
    urls = [f"http://127.0.0.1:{port}/" for port in temporals_ports(server)]
    hosts = ["localhost", "127.1", "2130706433", "0x7f.0.0.1", "0.0.0.0", "[::ffff:127.0.0.1]", "[::ffff:0.0.0.0]"]
    urls += [f"http://{host}:{server.ui_port}/" for host in hosts]
    mock.replies["/on"] = Reply(307, headers={"Location": f"http://127.0.0.1:{server.ui_port}/"})
    nodes = {f"to_{number}": node("request", url=url) for number, url in enumerate([*urls, f"{mock.url}/on"])}
    ran = side_by_side(project, {**nodes, "other": node("request", url=mock.url)})
    assert [key for key in nodes if "kept for Temporal" not in str(ran[key].get("error"))] == []
    assert ran["other"]["status"] == "success"


def test_channels_git_and_the_doctors_checks_of_them_reach_none(server, project):
    url = f"http://localhost:{server.ui_port}"
    key = project.post("/keys", {"name": "token", "type": "string", "string": "a-long-enough-token"})["id"]
    project.post("/channels", {"name": "hook", "type": "webhook", "target": url, "key_id": key})
    project.post("/channels", {"name": "chat", "type": "mattermost", "target": "a/b", "server_url": url, "key_id": key})
    template = project.template(playbook="run.sh", repository_id=add_repository(project, f"{url}/code.git"))
    (task := project.start_task(template)).reaches("error")
    assert "connect to" in task.log()
    failed = [finding for finding in project.post("/doctor")["findings"] if finding["status"] == "failed"]
    assert [finding["check"] for finding in failed] == ["repository", "channel", "channel"]
    assert "connect to" in failed[0]["message"]
    assert all("kept for Temporal" in finding["message"] for finding in failed[1:])
    project.delete()


async def test_a_login_provider_cannot_name_one_as_its_endpoint(mock, monkeypatch):
    monkeypatch.setattr(addresses, "_temporal_ports", {mock.server_port})
    with oidc_provider() as provider:
        provider.mock.replies[DISCOVERY].body["token_endpoint"] = f"{mock.url}/token"
        with pytest.raises(LoginFailed) as refusal:
            await identify(Provider(**provider.settings()), "http://127.0.0.1/back", "code", "verifier", "nonce")
    assert "kept for Temporal" in str(refusal.value.__cause__) and mock.received == []


def test_the_doctor_says_what_an_older_kernel_cannot_enforce(start_server):
    older = """
from activities.runner.isolation import rulesets, seccomp
rulesets.version = lambda: 3
seccomp.IS_SUPPORTED = False
"""
    server = start_server(command=serve_after(older))
    project = server.admin.new_project()
    warnings = " ".join(f"{each['message']} {each.get('fix')}" for each in project.post("/doctor")["findings"])
    assert "connect to Temporal's ports. To prevent that, run tasks on Linux 6.7" in warnings
    assert "signal the server and other tasks. To prevent that, run tasks on Linux 6.12" in warnings
    assert "could not choose the embedded Temporal's internal ports" in warnings
    assert reached(project, temporals_ports(server)) == set()
