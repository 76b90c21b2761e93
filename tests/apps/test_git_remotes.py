"""Repositories over HTTPS and SSH: keys, host keys, Stop and restarts."""

import os
import subprocess
from contextlib import suppress

import psutil
import pytest

from tests.support.git import Authority, GitHost, Repository, script_template
from tests.support.programs import program_directory, program_path
from tests.support.server import Server
from tests.support.sshd import Sshd, new_key
from tests.support.waiting import eventually


@pytest.fixture(scope="module")
def authority(tmp_path_factory):
    return Authority(tmp_path_factory.mktemp("authority"))


@pytest.fixture(scope="module")
def own_server(tmp_path_factory, authority):
    """Its directory has the characters that ssh and a shell would take for something else."""
    env = {"SIGNALBOX_FORWARD_ENV": "GIT_SSL_CAINFO", "GIT_SSL_CAINFO": str(authority.ca_file)}
    own = Server(tmp_path_factory.mktemp("remotes") / "a %d", env={**env, "PATH": program_path("openssh")})
    try:
        yield own.start()
    finally:
        own.close()


@pytest.fixture
def project(own_server):
    return own_server.admin.new_project()


@pytest.fixture
def repository(tmp_path):
    return Repository(tmp_path / "app", {"run.sh": "echo it ran; cat .git/config; env; cat lib/file; true"})


@pytest.fixture
def host(tmp_path, authority):
    with GitHost(tmp_path, authority) as serving:
        yield serving


@pytest.fixture
def sshd(tmp_path):
    with Sshd(tmp_path / "sshd") as serving:
        yield serving


def ssh_url(sshd, repository):
    return f"ssh://127.0.0.1:{sshd.port}{repository.path}"


def log_of(project, template, status="success", **fields):
    task = project.start_task(template, **fields)
    task.reaches(status)
    return task.log()


def files_with(server, secret):
    found = []
    for folder, _, names in os.walk(server.directory):
        for name in names:
            with suppress(FileNotFoundError), open(os.path.join(folder, name), "rb") as file:
                found += [file.name] if secret.encode() in file.read() else []
    return found


def start_held(project, host, template):
    """Returns a task whose git is waiting for the host's answer."""
    host.open.clear()
    host.authorizations.clear()
    task = project.start_task(template)
    eventually(lambda: host.authorizations)
    return task


def test_https_leaves_the_password_nowhere(own_server, project, host, repository):
    key = host.key(project, password=f"{host.password}\n")
    task = start_held(project, host, script_template(project, f"{host.url}/app", key_id=key))
    arguments = [" ".join(process.cmdline()) for process in own_server.task_processes()]
    assert arguments
    assert "t0ken" not in "".join(arguments)
    host.open.set()
    task.reaches("success")
    assert "it ran" in task.log()
    assert "t0ken" not in task.log()
    assert "****" not in task.log(), "The script saw the password."
    assert not files_with(own_server, "t0ken with")


def test_only_what_is_new_is_downloaded(project, host, repository):
    repository.commit({"large": os.urandom(200_000).hex()})
    template = script_template(project, f"{host.url}/app", key_id=host.key(project))
    log_of(project, template)
    for text in ("second", "third"):
        host.bytes_sent = 0
        repository.commit({"lib/file": text})
        assert text in log_of(project, template)
        assert host.bytes_sent < 10_000


def test_a_project_without_the_password_cannot_use_anothers_mirror(own_server, project, host, repository):
    url, other = f"{host.url}/app", own_server.admin.new_project()
    log_of(project, script_template(project, url, key_id=host.key(project)))
    assert "could not read Username" in log_of(other, script_template(other, url), "error", commit_hash=repository.head)
    wrong = script_template(other, url, key_id=host.key(other, password="not the password"))
    assert "Authentication failed" in log_of(other, wrong, "error")


def test_an_unknown_authority_is_refused(project, repository, tmp_path):
    with GitHost(tmp_path, Authority(tmp_path)) as host:
        template = script_template(project, f"{host.url}/app", key_id=host.key(project))
        assert "certificate" in log_of(project, template, "error")
        assert not host.authorizations


def test_the_password_goes_to_submodules_on_its_own_host_only(project, host, repository, tmp_path, authority):
    library = Repository(tmp_path / "lib", {"file": "the library"})
    repository.add_submodule("lib", "../lib", library.head)
    template = script_template(project, f"{host.url}/app", key_id=host.key(project))
    assert "the library" in log_of(project, template)
    with GitHost(tmp_path, authority) as other:
        repository.add_submodule("other", f"{other.url}/lib", library.head)
        assert "A submodule could not be checked out" in log_of(project, template, "error")
        assert set(other.authorizations) == {None}


@pytest.mark.parametrize("scheme", ["file://", ""])
def test_a_remote_repositorys_submodule_cannot_reach_local_files(project, host, repository, tmp_path, scheme):
    private = Repository(tmp_path / "private", {"file": "private"})
    repository.add_submodule("lib", f"{scheme}{private.path}", private.head)
    template = script_template(project, f"{host.url}/app", key_id=host.key(project))
    assert "transport 'file' not allowed" in log_of(project, template, "error")


def test_nor_can_that_of_a_local_repositorys_remote_submodule(project, host, repository, tmp_path):
    private, middle = (Repository(tmp_path / name, {"file": name}) for name in ("private", "middle"))
    host.password = "public"
    url = f"https://{host.login}:public@127.0.0.1:{host.server_port}/middle"
    repository.add_submodule("lib", url, middle.add_submodule("private", private.url, private.head))
    assert "transport 'file' not allowed" in log_of(project, script_template(project, repository.url), "error")


@pytest.mark.parametrize("force", [False, True])
def test_stop_reaches_a_fetch_and_blocks_nothing(own_server, project, host, repository, force):
    template = script_template(project, f"{host.url}/app", key_id=host.key(project))
    task = start_held(project, host, template)
    task.post("/stop", {"force": force})
    task.reaches("stopped")
    assert not own_server.task_processes()
    host.open.set()
    assert "it ran" in log_of(project, template)


def test_a_timeout_reaches_a_fetch(project, host, repository):
    host.open.clear()
    run = project.run({"a": {"template_id": script_template(project, f"{host.url}/app"), "timeout_seconds": 1}})
    assert run.ends()["error"]["reason"] == "timeout"


def test_a_restart_during_and_after_the_checkout(own_server, project, host, repository, tmp_path):
    key, go = host.key(project), tmp_path / "go"
    log_of(project, script_template(project, f"{host.url}/app", key_id=key))
    script = f"echo began; rm -rf .git; touch made; until [ -e {go} ]; do sleep 0.05; done; ls made"
    commit = repository.commit({"run.sh": script})
    node = {"template_id": script_template(project, f"{host.url}/app", key_id=key)}
    after = project.run({"a": node})
    after.task("a").logs("began")
    host.open.clear()
    host.authorizations.clear()
    during = project.run({"a": node})
    eventually(lambda: host.authorizations)
    own_server.kill()
    host.open.set()
    own_server.start()
    go.touch()
    for run in (during, after):
        assert run.ends()["status"] == "success", run.task("a").log()
        assert run.task("a").get()["commit_hash"] == commit
        assert [run.task("a").log().count(text) for text in ("Fetching", "began")] == [1, 1]


def test_a_fetch_that_dies_with_its_supervisor_blocks_nothing(own_server, project, host, repository):
    template = script_template(project, f"{host.url}/app", key_id=host.key(project))
    task = start_held(project, host, template)
    (clone,) = (process for process in own_server.task_processes() if "clone" in process.cmdline())
    psutil.Process(clone.ppid()).kill()
    task.reaches("error")
    assert "lost" in task.log()
    host.open.set()
    assert "it ran" in log_of(project, template)


@pytest.mark.parametrize("options", [(), ("-t", "ecdsa", "-m", "PEM")])
def test_ssh_with_a_passphrase_and_a_key_pasted_on_windows(own_server, project, sshd, repository, options):
    private_key = sshd.authorize("locked", "open $esame", *options)
    key = sshd.key(project, private_key=private_key.strip().replace("\n", "\r\n"), passphrase="open $esame")
    assert "it ran" in log_of(project, script_template(project, ssh_url(sshd, repository), key_id=key))
    for secret in ("open $esame", "PRIVATE KEY-----"):
        assert not files_with(own_server, secret)


def test_bad_ssh_keys_say_what_is_wrong(project, sshd, repository, tmp_path):
    locked = sshd.authorize("locked", "open sesame")
    for fields, cause in [
        ({"private_key": locked, "passphrase": "guess"}, "passphrase is wrong"),
        ({"private_key": locked}, "passphrase is missing"),
        ({"private_key": "junk"}, "not a valid private key"),
        ({"private_key": new_key(tmp_path / "stranger")}, "Permission denied"),
        ({"login": "two words"}, "not a user name"),
    ]:
        template = script_template(project, ssh_url(sshd, repository), key_id=sshd.key(project, **fields))
        assert cause in log_of(project, template, "error")


def test_a_changed_host_key_is_refused_until_it_is_removed(own_server, project, sshd, repository):
    template = script_template(project, ssh_url(sshd, repository), key_id=sshd.key(project))
    log_of(project, template)
    for options in ((), ("-t", "ecdsa")):
        sshd.change_host_key(*options)
        assert "Host key verification failed" in log_of(project, template, "error")
    known = own_server.data_dir / "runner" / "known_hosts" / f"project-{project.id}"
    keygen = program_directory("openssh") / "ssh-keygen"
    subprocess.run([keygen, "-f", known, "-R", f"[127.0.0.1]:{sshd.port}"], check=True)
    assert "it ran" in log_of(project, template)


def test_the_ssh_key_goes_to_submodules_on_its_own_host_only(project, sshd, repository, tmp_path):
    library = Repository(tmp_path / "lib", {"file": "the library"})
    repository.add_submodule("lib", "../lib", library.head)
    template = script_template(project, ssh_url(sshd, repository), key_id=sshd.key(project))
    assert "the library" in log_of(project, template)
    with Sshd(tmp_path / "other") as other:
        (other.directory / "authorized_keys").write_text((sshd.directory / "authorized_keys").read_text())
        repository.add_submodule("other", f"ssh://{other.user}@127.0.0.1:{other.port}{library.path}", library.head)
        assert "Permission denied" in log_of(project, template, "error")
