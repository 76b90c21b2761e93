"""Checkouts, over file:// URLs."""

import json
import os
import shutil

import pytest

from store.tables import pinned_commits
from tests.nodes.trees import child_of
from tests.rest.helpers import database
from tests.support.client import chain, unique
from tests.support.git import Repository, script_template

SHOW = 'echo "has $(cat version) on $(git rev-parse --abbrev-ref HEAD)"\n'


@pytest.fixture
def repository(tmp_path):
    return Repository(tmp_path / "the repository", {"run.sh": SHOW, "version": "one"})


def log_of(project, template, status="success", **fields):
    task = project.start_task(template, **fields)
    task.reaches(status)
    return task.log()


def mirror_of(server, project):
    (mirror,) = (path for path in server.data_dir.glob(f"runner/mirrors/project-{project.id}/*") if path.is_dir())
    return mirror


def test_the_commit_is_reported_and_the_checkout_is_a_working_repository(project, repository):
    script = 'set -e; git fsck; test -z "$(git status --porcelain)"; git pull; env | grep DETAILS_COMMIT'
    commit = repository.commit({"run.sh": script}, "Déploy it\n\nWhy")
    template = script_template(project, repository.url)
    for fields in ({}, {}, {"commit_hash": commit}):
        task = project.start_task(template, **fields)
        shown = task.reaches("success")
        assert (shown["commit_hash"], shown["commit_message"]) == (commit, "Déploy it")
        assert f"COMMIT_HASH={commit}" in task.log()
        assert "COMMIT_MESSAGE='Déploy it'" in task.log()


def test_a_branch_a_tag_a_commit_and_the_default(project, repository):
    first = repository.head
    repository.git("tag", "--annotate", "--message=Release", "v1")
    repository.git("switch", "--create", 'fix/"é"#1')
    repository.commit({"version": "fix", "run.sh": f"{SHOW}git pull"})
    repository.git("switch", "main")
    repository.commit({"version": "two"})
    template = script_template(project, repository.url)
    assert "has two on main" in log_of(project, template)
    assert 'has fix on fix/"é"#1' in log_of(project, template, git_branch='fix/"é"#1')
    assert "has one on HEAD" in log_of(project, template, git_branch="v1")
    assert "has one" in log_of(project, template, commit_hash=first[:8].upper())

    repository.git("tag", "--force", "v1")
    repository.git("branch", "--delete", "--force", 'fix/"é"#1')
    repository.git("branch", "--move", "fix")
    assert "has two" in log_of(project, template, git_branch="v1")
    assert "has two on fix" in log_of(project, template)
    assert 'no branch or tag "main"' in log_of(project, template, "error", git_branch="main")


def test_full_refs_and_a_tags_own_hash(project, repository):
    repository.git("tag", "--annotate", "--message=Release", "same")
    repository.git("update-ref", "refs/pull/1/head", repository.commit({"version": "proposed"}))
    repository.git("reset", "--hard", "HEAD~")
    repository.commit({"version": "two"})
    repository.git("branch", "same")
    template = script_template(project, repository.url)
    for name, shown in {
        "same": "has two on heads/same",
        "refs/heads/same": "has two on heads/same",
        "refs/tags/same": "has one on HEAD",
        "refs/pull/1/head": "has proposed on HEAD",
    }.items():
        assert shown in log_of(project, template, git_branch=name)
    assert "has one" in log_of(project, template, commit_hash=repository.git("rev-parse", "refs/tags/same"))
    assert 'no branch or tag "refs/tags/main"' in log_of(project, template, "error", git_branch="refs/tags/main")


def test_a_commit_on_no_branch(project, repository):
    commit = repository.commit({"version": "proposed"})
    repository.git("update-ref", "refs/pull/1/head", commit)
    repository.git("reset", "--hard", "HEAD~")
    assert "has proposed" in log_of(project, script_template(project, repository.url), commit_hash=commit)


def test_a_repository_with_sha256(project, tmp_path):
    repository = Repository(tmp_path / "new", {"run.sh": SHOW, "version": "one"}, "--object-format=sha256")
    template = script_template(project, repository.url)
    assert "has one" in log_of(project, template)
    repository.commit({"version": "two"})
    assert "has two" in log_of(project, template)


def test_a_run_keeps_its_commit_through_a_forced_push(project, repository):
    first, template = repository.head, script_template(project, repository.url, "main")
    nodes = {"a": {"template_id": template}, "gate": {"kind": "approval"}, "b": {"template_id": template}}
    nodes["sub"] = {"kind": "subflow", "config": {"workflow_id": project.workflow({"c": nodes["a"]})}}
    run = project.run(nodes, chain("a", "gate", "b", "sub"))
    run.reaches("gate", "waiting")
    repository.git("switch", "--orphan", "other")
    repository.commit({"run.sh": SHOW, "version": "two"})
    repository.git("branch", "-M", "main")
    assert "has two" in log_of(project, template)
    shutil.rmtree(repository.path)
    run.decide("gate")
    assert run.ends()["status"] == "success"
    assert "has one on main" in run.task("b").log()
    in_subflow, *_ = project.get("/tasks")
    assert in_subflow["workflow_run_id"] != run.id
    assert run.task("b").get()["commit_hash"] == in_subflow["commit_hash"] == first


def test_a_subflow_keeps_a_commit_that_an_earlier_release_stored_for_it(server, project, repository):
    first, template = repository.head, script_template(project, repository.url, "main")
    child = project.workflow({"gate": {"kind": "approval"}, "b": {"template_id": template}}, chain("gate", "b"))
    project.run({"sub": {"kind": "subflow", "config": {"workflow_id": child}}})
    subflow, repository_id = child_of(project, child), project.get(f"/templates/{template}")["repository_id"]
    subflow.reaches("gate", "waiting")
    pin = {"run_id": subflow.id, "repository_id": repository_id, "branch": "main", "commit_hash": first}
    with database(server) as connection:
        connection.execute(pinned_commits.insert().values(pin))
    repository.commit({"version": "two"})
    subflow.decide("gate")
    assert subflow.ends()["status"] == "success"
    assert "has one on main" in subflow.task("b").log()


def test_many_pushes_do_not_pile_up_packs(server, project, repository):
    template = script_template(project, repository.url)
    for number in range(22):
        repository.commit({"version": str(number)})
        assert f"has {number} " in log_of(project, template)
    assert len(list(mirror_of(server, project).glob("objects/pack/*.pack"))) < 5


def test_concurrent_tasks_do_not_see_each_others_files(project, repository, tmp_path):
    (tmp_path / "met").mkdir()
    script = f"""
        touch mine-$SEMAPHORE_TASK_ID {tmp_path}/met/$SEMAPHORE_TASK_ID
        until [ $(ls {tmp_path}/met | wc -l) = 6 ]; do sleep 0.05; done
        echo sees mine-* only
    """
    repository.commit({"run.sh": script})
    template = script_template(project, repository.url)
    for task in [project.start_task(template) for _ in range(6)]:
        task.reaches("success")
        assert f"sees mine-{task.id} only" in task.log()


def test_a_task_cannot_damage_the_mirror_and_does_not_need_it(server, project, repository):
    template = script_template(project, repository.url)
    vandal = 'for file in $(find .git -type f); do chmod u+w "$file"; echo junk > "$file"; done'
    alone = f"rm -r {server.data_dir}/runner/mirrors/project-{project.id} && git fsck && git log"
    commit = repository.commit({"vandal.sh": vandal, "alone.sh": alone})
    for _ in range(2):
        log_of(project, script_template(project, repository.url, playbook="vandal.sh"))
    log = log_of(project, template, commit_hash=commit)
    assert "has one" in log
    assert "Fetching" not in log
    # Only an exempt task can reach the mirror to take it away.
    log_of(project, script_template(project, repository.url, playbook="alone.sh", unisolated=True))
    assert "has one" in log_of(project, template)


@pytest.mark.parametrize("files", ["objects/pack/*", "packed-refs", "config", "HEAD"])
def test_a_damaged_mirror_is_replaced(server, project, repository, files):
    template = script_template(project, repository.url)
    log_of(project, template)
    for file in mirror_of(server, project).glob(files):
        file.unlink()
        file.write_text("junk")
    assert "has one" in log_of(project, template)
    assert "Fetching" not in log_of(project, template, commit_hash=repository.head)


def test_a_mirror_with_a_damaged_file_inside_fails_only_one_task(server, project, repository):
    repository.commit({"large": os.urandom(50_000).hex()})
    template = script_template(project, repository.url)
    log_of(project, template)
    (pack,) = mirror_of(server, project).glob("objects/pack/*.pack")
    data = pack.read_bytes()
    pack.unlink()
    pack.write_bytes(data[:20_000] + bytes(100) + data[20_100:])
    assert "could not be checked out" in log_of(project, template, "error")
    assert "has one" in log_of(project, template)


def test_the_jobs_variables_do_not_steer_git(project, repository, tmp_path):
    (tmp_path / "git").write_text("#!/bin/sh\nexit 9\n")
    (tmp_path / "git").chmod(0o755)
    env = {"PATH": f"{tmp_path}:/usr/bin:/bin", "GIT_DIR": str(tmp_path), "GIT_TRACE": str(tmp_path / "trace")}
    group = project.post("/environment", {"name": unique("group"), "json": "{}", "env": json.dumps(env)})["id"]
    assert "has one" in log_of(project, script_template(project, repository.url, environment_ids=[group]))
    assert not (tmp_path / "trace").exists()


def test_submodules_are_recursive_and_may_be_relative(project, repository, tmp_path):
    inner, outer = (Repository(tmp_path / name, {"file": f"{name};"}) for name in ("inner", "outer"))
    repository.add_submodule("outer one", "../outer", outer.add_submodule("inner", inner.url, inner.head))
    inner.commit({"file": "too new"})
    repository.commit({"run.sh": "cat outer*/file outer*/inner/file"})
    assert "outer;inner;" in log_of(project, script_template(project, repository.url))


def test_a_symlink_may_not_leave_the_checkout(project, repository, tmp_path):
    (tmp_path / "outside.sh").write_text("echo escaped")
    (repository.path / "link.sh").symlink_to(tmp_path / "outside.sh")
    repository.commit({})
    log = log_of(project, script_template(project, repository.url, playbook="link.sh"), "error")
    assert "leads outside the repository" in log
    assert "escaped" not in log


@pytest.mark.parametrize("commit", ["abcdef1", "abcdef12" * 5])
def test_an_unknown_commit(project, repository, commit):
    repository.git("tag", "abcdef1")
    log = log_of(project, script_template(project, repository.url), "error", commit_hash=commit)
    assert f'no commit "{commit}"' in log


def test_an_empty_repository(project, tmp_path):
    template = script_template(project, Repository(tmp_path / "empty").url)
    assert "no default branch" in log_of(project, template, "error")


@pytest.mark.parametrize("url", ["ext::true", "fd::0", "other://x/y", "relative/path", "ssh://-oX=y/z", "file://x"])
def test_other_kinds_of_url_are_refused(project, url):
    assert "is not supported" in log_of(project, script_template(project, url), "error")


def test_a_bad_url_fires_on_failure_and_skips_an_all_join(project, tmp_path):
    nodes = {key: project.task_node("true") for key in ("good", "join", "handler")}
    nodes["bad"] = {"template_id": script_template(project, f"file://{tmp_path}/missing")}
    run = project.run(nodes, [("good", "bad"), ("good", "join"), ("bad", "join"), ("bad", "handler", "on_failure")])
    assert run.ends()["status"] == "failed"
    assert run.statuses() == {"good": "success", "bad": "failed", "join": "skipped", "handler": "success"}
    assert "does not appear to be a git repository" in run.task("bad").log()
