"""What a task fetches from its repository's host gets the repository's key and host keys, and no other host does."""

import json
import shlex
from contextlib import closing

import pytest

from activities.runner.git.access import http_user
from activities.runner.git.remote import parse_remote
from activities.runner.job import Credential
from tests.apps.playbooks import inventory
from tests.support.git import Authority, GitHost, Repository, add_repository, script_template
from tests.support.programs import program_path
from tests.support.server import Server
from tests.support.sshd import Sshd
from tests.support.terraform import fails, succeeds


@pytest.fixture(scope="module")
def authority(tmp_path_factory):
    return Authority(tmp_path_factory.mktemp("authority"))


@pytest.fixture(scope="module")
def server(tmp_path_factory, authority):
    """Its directory has the characters that ssh and a shell would take for something else."""
    env = {"SIGNALBOX_FORWARD_ENV": "GIT_SSL_CAINFO", "GIT_SSL_CAINFO": str(authority.ca_file)}
    directory = tmp_path_factory.mktemp("access") / "a %d"
    with closing(Server(directory, env={**env, "PATH": program_path("openssh", "opentofu")})) as own:
        yield own.start()


@pytest.fixture
def sshd(tmp_path):
    with Sshd(tmp_path / "sshd") as serving:
        yield serving


@pytest.fixture(params=["ssh", "https"])
def host(request, project, tmp_path, authority):
    """The URL of `tmp_path` on a host, and the key for it."""
    if request.param == "ssh":
        sshd = request.getfixturevalue("sshd")
        yield f"ssh://127.0.0.1:{sshd.port}{tmp_path}", sshd.key(project)
    else:
        with GitHost(tmp_path, authority) as serving:
            yield serving.url, serving.key(project)


def test_a_module_a_role_and_a_scripts_own_clone_get_the_key(project, host, tmp_path):
    url, key = host
    library = {
        "main.tf": 'output "said" { value = "from the module" }',
        "meta/main.yml": "dependencies: []",
        "tasks/main.yml": "- debug: {msg: from the role}",
        "file": "from the clone",
    }
    Repository(tmp_path / "lib", library)
    clone = {"git": {"repo": f"{url}/lib", "dest": str(tmp_path / "cloned")}}
    files = {
        "main.tf": f'module "it" {{ source = "git::{url}/lib" }}\noutput "said" {{ value = module.it.said }}',
        "requirements.yml": json.dumps([{"src": f"{url}/lib", "scm": "git", "name": "lib"}]),
        "play.yml": json.dumps([{"hosts": "all", "gather_facts": False, "roles": ["lib"], "tasks": [clone]}]),
        "run.sh": f"set -e; git pull; git clone {url}/lib; cat lib/file",
    }
    Repository(tmp_path / "app", files)
    source = {"repository_id": add_repository(project, f"{url}/app", key_id=key)}
    templates = {
        "from the module": project.template(app="tofu", task_params={"auto_approve": True}, **source),
        "from the role": project.template(
            app="ansible", playbook="play.yml", inventory_id=inventory(project), **source
        ),
        "from the clone": project.template(playbook="run.sh", **source),
    }
    for said, task in [(said, project.start_task(template)) for said, template in templates.items()]:
        assert said in succeeds(task)
    assert (tmp_path / "cloned" / "file").read_text() == "from the clone"


def test_another_ssh_host_is_neither_trusted_nor_offered_the_key(project, sshd, tmp_path):
    with Sshd(tmp_path / "other") as other:
        (other.directory / "authorized_keys").write_text((sshd.directory / "authorized_keys").read_text())
        url = f"ssh://{other.user}@127.0.0.1:{other.port}{tmp_path}/app"
        trusting = "ssh -o StrictHostKeyChecking=no -o UserKnownHostsFile=/dev/null"
        files = {
            "run.sh": f"git ls-remote {url} || GIT_SSH_COMMAND='{trusting}' git ls-remote {url}",
            "requirements.yml": json.dumps([{"src": url, "scm": "git", "name": "lib"}]),
            "play.yml": "- hosts: all",
        }
        app = Repository(tmp_path / "app", files)
        source = {"url": f"ssh://127.0.0.1:{sshd.port}{app.path}", "key_id": sshd.key(project)}
        log = fails(project.start_task(script_template(project, **source)))
        assert "Host key verification failed" in log and "Permission denied" in log
        play = script_template(project, **source, app="ansible", playbook="play.yml", inventory_id=inventory(project))
        assert "Permission denied" in fails(project.start_task(play))
        assert "Accepted" not in other.log()


def test_another_https_host_is_not_sent_the_password(project, tmp_path, authority):
    with GitHost(tmp_path, authority) as host, GitHost(tmp_path, authority) as other:
        Repository(tmp_path / "app", {"run.sh": f"git ls-remote {other.url}/app"})
        fails(project.start_task(script_template(project, f"{host.url}/app", key_id=host.key(project))))
        assert set(other.authorizations) == {None}


def test_a_scripts_own_key_comes_first(project, sshd, tmp_path):
    sshd.authorize("own", "", "-t", "ecdsa")
    command = shlex.quote(f"ssh -i {sshd.directory / 'own'}")
    app = Repository(tmp_path / "app", {"run.sh": f"git -c core.sshCommand={command} ls-remote origin"})
    template = script_template(project, f"ssh://127.0.0.1:{sshd.port}{app.path}", key_id=sshd.key(project))
    succeeds(project.start_task(template))
    assert ["ECDSA" in line for line in sshd.log().splitlines() if "Accepted" in line] == [False, True]


@pytest.mark.parametrize(
    ("url", "login", "user"),
    [
        ("https://bitbucket.org/team/app.git", "", "x-token-auth"),
        ("https://bitbucket.org/team/app.git", "ana", "ana"),
        ("https://ana@bitbucket.org/team/app.git", "", "ana"),
        ("https://github.com/team/app.git", "", "x-access-token"),
    ],
)
def test_a_token_without_a_login_gets_the_one_that_its_host_wants(url, login, user):
    assert http_user(parse_remote(url), Credential(login=login, password="token")) == user
