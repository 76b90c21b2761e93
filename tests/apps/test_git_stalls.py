"""A git remote that says nothing fails the task, and a slow one does not. The limit is shortened for these."""

import asyncio
import json
import os
import socket
import time
from contextlib import closing
from unittest.mock import AsyncMock

import pytest

from activities.runner.checks import repositories
from activities.runner.checks.needs import RepositoryNeeds
from activities.runner.job import Credential, Job, JobInventory, Source
from activities.runner.runner import Runner
from temporal_workflows import limits
from tests.apps.playbooks import play, say
from tests.support.git import Authority, GitHost, Repository
from tests.support.programs import program_path
from tests.support.sshd import Sshd

STALLED = "The git remote does not answer: nothing came for 2 seconds."


@pytest.fixture
def runner(tmp_path, monkeypatch):
    monkeypatch.setattr(limits, "GIT_STALL_SECONDS", 2)
    env = {"PATH": program_path("openssh", "opentofu"), "GIT_SSL_CAINFO": str(tmp_path / "ca.pem")}
    with closing(Runner(tmp_path / "runner", env)) as made:
        yield made


@pytest.fixture
def authority(tmp_path):
    return Authority(tmp_path)


@pytest.fixture
def silent(authority):
    """The address of a listener for which the kernel accepts connections, and which never reads or writes."""
    with socket.create_server(("127.0.0.1", 0)) as listener:
        yield f"127.0.0.1:{listener.getsockname()[1]}"


def source(url, credential=None):
    return Source(repository_id=1, url=url, branch="", credential=credential)


def job(url, credential=None, **fields):
    fields = {"app": "bash", "playbook": "run.sh", **fields}
    return Job(key=os.urandom(16).hex(), source=source(url, credential), deadline=time.time() + 90, **fields)


def last_words(runner, **jobs):
    async def run(each):
        reporter = AsyncMock(**{"pin_commit.side_effect": lambda _, commit: commit})
        await runner.run(each, reporter)
        return reporter.finish.call_args.args[0].message

    async def run_all():
        return dict(zip(jobs, await asyncio.gather(*map(run, jobs.values())), strict=True))

    return asyncio.run(run_all())


def test_a_silent_remote_fails_the_task(runner, silent, tmp_path):
    jobs = {scheme: job(f"{scheme}://{silent}/app") for scheme in ("http", "https", "ssh")}
    parent = Repository(tmp_path / "parent", {"run.sh": "true"})
    parent.add_submodule("lib", f"https://{silent}/lib", parent.head)
    jobs["submodule"] = job(parent.url)
    assert last_words(runner, **jobs) == dict.fromkeys(jobs, STALLED)


def test_so_does_the_remote_of_a_galaxy_role_or_a_terraform_module(runner, silent, tmp_path):
    files = {
        "requirements.yml": json.dumps([{"src": f"git://{silent}/role", "scm": "git", "name": "role"}]),
        "site.yml": play(say("it ran")),
        "main.tf": f'module "it" {{ source = "git::https://{silent}/module" }}',
    }
    url, hosts = Repository(tmp_path / "code", files).url, JobInventory(type="static", content="localhost")
    jobs = {
        "role": job(url, app="ansible", playbook="site.yml", inventory=hosts),
        "module": job(url, app="tofu", playbook=""),
    }
    assert last_words(runner, **jobs) == dict.fromkeys(jobs, STALLED)


def test_so_does_an_ssh_host_whose_git_hangs(runner, tmp_path):
    with Sshd(tmp_path / "sshd") as sshd:
        key = Credential(login=sshd.user, private_key=sshd.authorize("key"))
        keys = sshd.directory / "authorized_keys"
        keys.write_text(f'command="cat > /dev/null" {keys.read_text().strip().splitlines()[-1]}\n')
        assert last_words(runner, ssh=job(f"ssh://127.0.0.1:{sshd.port}/app", key)) == {"ssh": STALLED}


def test_the_doctor_says_so_too(runner, silent):
    wanted = RepositoryNeeds(name="app", source=source(f"https://{silent}/app"), branches=[""])
    [finding] = asyncio.run(repositories.check(runner, 1, wanted))
    assert (finding.status, finding.message) == ("failed", STALLED)


def test_a_slow_clone_and_a_quiet_script_go_on(runner, authority, tmp_path):
    Repository(tmp_path / "app", {"run.sh": "true", "large": os.urandom(20_000).hex()})
    own_git = Repository(tmp_path / "quiet", {"run.sh": "sleep 4 | git hash-object --stdin"})
    with GitHost(tmp_path, authority) as host:
        host.bytes_per_second = 4000
        slow = job(f"{host.url}/app", Credential(login=host.login, password=host.password))
        assert last_words(runner, slow=slow, quiet=job(own_git.url)) == {"slow": "", "quiet": ""}
        assert host.bytes_sent > 2 * limits.GIT_STALL_SECONDS * host.bytes_per_second
