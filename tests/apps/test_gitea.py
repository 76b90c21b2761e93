"""Repositories on a real Gitea: Git LFS, and the refs that its push webhooks send."""

import json
import shutil
from contextlib import closing

import pytest

from tests.support.client import Task, unique
from tests.support.git import script_template
from tests.support.gitea import Gitea
from tests.support.programs import program_path
from tests.support.server import Server
from tests.support.terraform import fails, succeeds
from tests.support.waiting import eventually

POINTER = "version https://git-lfs.github.com/spec/v1"


@pytest.fixture(scope="module")
def gitea(tmp_path_factory):
    with Gitea(tmp_path_factory.mktemp("gitea")) as serving:
        yield serving


@pytest.fixture(scope="module")
def server(tmp_path_factory):
    with closing(Server(tmp_path_factory.mktemp("lfs"), env={"PATH": program_path("openssh", "git-lfs")})) as own:
        yield own.start()


def with_lfs(gitea, path, files):
    """Its `*.bin` files are in LFS."""
    repository = gitea.repository(path)
    repository.env["PATH"] = program_path("git-lfs")
    repository.git("lfs", "install", "--local")
    repository.git("lfs", "track", "*.bin")
    repository.commit(files)
    repository.push()
    return repository


@pytest.fixture(scope="module")
def library(gitea, tmp_path_factory):
    return with_lfs(
        gitea, tmp_path_factory.mktemp("library"), {"it.bin": "the library's content", "run.sh": "cat *.bin"}
    )


@pytest.fixture(scope="module")
def app(gitea, library, tmp_path_factory):
    script = 'set -e; cat it.bin lib/it.bin; git clone "$(git -C lib remote get-url origin)" own; wc -c own/it.bin'
    repository = with_lfs(gitea, tmp_path_factory.mktemp("app"), {"it.bin": "the app's content", "run.sh": script})
    repository.add_submodule("lib", f"../{library.name}.git", library.head)
    repository.push()
    return repository


@pytest.mark.parametrize("scheme", ["http", "ssh"])
def test_files_in_lfs_have_their_content(project, gitea, app, scheme):
    url, key = (app.url, gitea.password_key(project)) if scheme == "http" else (app.ssh_url, gitea.ssh_key(project))
    template = script_template(project, url, key_id=key)
    for fields in ({}, {"commit_hash": app.head}):
        log = succeeds(project.start_task(template, **fields))
        assert "the app's content" in log and "the library's content" in log and "21 own/it.bin" in log


def test_a_file_that_the_host_has_lost_fails_the_task(project, gitea, tmp_path):
    pointer = f"{POINTER}\noid sha256:{'0' * 64}\nsize 5\n"
    files = {".gitattributes": "*.bin filter=lfs", "it.bin": pointer, "run.sh": "true"}
    template = script_template(project, gitea.repository(tmp_path, files).url, key_id=gitea.password_key(project))
    assert fails(project.start_task(template)).splitlines()[-1].startswith("git-lfs could not download")


def test_without_git_lfs_a_task_fails_unless_it_asks_for_pointers(start_server, gitea, library, tmp_path):
    (programs := tmp_path / "bin").mkdir()
    for name in ("git", "bash", "cat", "sed", "basename", "uname"):
        (programs / name).symlink_to(shutil.which(name))
    project = start_server(env={"PATH": str(programs)}).admin.new_project()
    key = gitea.password_key(project)
    parent = gitea.repository(tmp_path / "parent", {"run.sh": "cat lib/it.bin"})
    parent.add_submodule("lib", library.url, library.head)
    parent.push()
    group = project.post("/environment", {"name": "pointers", "env": json.dumps({"GIT_LFS_SKIP_SMUDGE": "1"})})["id"]
    for url in (library.url, parent.url):
        log = fails(project.start_task(script_template(project, url, key_id=key)))
        assert log.splitlines()[-1].startswith('"git-lfs" is not installed')
        assert POINTER in succeeds(project.start_task(script_template(project, url, key_id=key, environment_id=group)))


def test_a_push_webhook_runs_the_branch_or_the_tag_that_was_pushed(server, project, gitea, tmp_path):
    script = 'echo "has $(cat version) on $(git rev-parse --abbrev-ref HEAD)"'
    repository = gitea.repository(tmp_path, {"run.sh": script, "version": "main"})
    template = script_template(project, repository.url, key_id=gitea.password_key(project))
    fields = {"ref": "git_branch", "after": "commit_hash"}
    values = [{"key": key, "variable": field, "variable_type": "task"} for key, field in fields.items()]
    hook = project.post("/integrations", {"name": unique("push"), "template_id": template, "extract_values": values})
    (alias,) = project.get(f"/integrations/{hook['id']}/aliases")
    config = {"url": alias["url"], "content_type": "json"}
    repository.api.post("/hooks", {"type": "gitea", "active": True, "events": ["push"], "config": config})

    def log_of_push(ref):
        repository.push(ref)
        (task,) = eventually(lambda: [task for task in project.get("/tasks") if task.get("git_branch") == ref])
        return succeeds(Task(project, task["id"]))

    repository.git("switch", "--create", "trial")
    repository.commit({"version": "trial"})
    assert "has trial on trial" in log_of_push("refs/heads/trial")
    repository.commit({"version": "tagged"})
    repository.git("tag", "--annotate", "--message=Release", "v1")
    assert "has tagged on HEAD" in log_of_push("refs/tags/v1")
