"""A branch, a range or no version is resolved once for each run."""

import json
import re
import shutil

import pytest

from tests.apps.playbooks import ansible, group, log_of, play, repository, say, write
from tests.nodes.trees import Step, child_of, ends, save, start, step
from tests.support.galaxy import Galaxy
from tests.support.git import Repository
from tests.support.http_mock import http_mock

GATE = step("gate", "approval")


def role(words, dependencies=()):
    meta = json.dumps({"dependencies": dependencies})
    return {"meta/main.yml": meta, "tasks/main.yml": json.dumps([say(words)])}


def collection(words):
    return {"roles/it/tasks/main.yml": json.dumps([say(words)])}


def site(project, folder, requirements, roles, **fields):
    files = {"requirements.yml": json.dumps(requirements), "site.yml": play(roles=roles)}
    return ansible(project, repository_id=repository(project, write(folder, files)), playbook="site.yml", **fields)


def said(task):
    return re.findall(r'"msg": "(.*?)"', log_of(task))


def installed(task):
    return re.findall(r"- (\S+) .*was installed successfully", log_of(task))


@pytest.fixture
def galaxy():
    with http_mock() as mock:
        yield Galaxy(mock)


def test_a_new_task_gets_what_was_pushed_and_installs_only_that(project, tmp_path):
    base = Repository(tmp_path / "base", role("old base"))
    fixed = Repository(tmp_path / "fixed", role("fixed", [f"git+{base.url}", "local"]))
    fixed.git("tag", "--annotate", "--message=v1", "v1")
    write(tmp_path / "site" / "roles" / "local", role("local"))
    requirements = [{"src": fixed.url, "scm": "git", "version": "v1"}]
    template = site(project, tmp_path / "site", requirements, ["base"])
    assert said(project.start_task(template)) == ["old base"]
    base.commit(role("new base"))
    shutil.rmtree(fixed.path)
    assert (said(task := project.start_task(template)), installed(task)) == (["new base"], ["base"])


def test_a_run_its_subflows_and_its_rerun_get_one_commit(project, tmp_path):
    greet = Repository(tmp_path / "greet", role("old role"))
    about = {"namespace": "acme", "name": "tools", "version": "1.0.0", "readme": "README.md", "authors": ["Acme"]}
    tools = Repository(tmp_path / "tools", {"galaxy.yml": json.dumps(about), **collection("old collection")})
    requirements = {"roles": [f"git+{greet.url},main"], "collections": [f"git+{tools.url}"]}
    first, second = (
        Step(name, {"template_id": site(project, tmp_path / name, requirements, ["greet", "acme.tools.it"])})
        for name in ("first", "second")
    )
    old, new = ["old role", "old collection"], ["new role", "new collection"]
    subflow = save(project, second)
    run = start(project, first, GATE, step("sub", "subflow", workflow_id=subflow))
    run.reaches("gate", "waiting")
    assert run.get("/manifest")["requirements"] == {f"{greet.url} main": greet.head, f"{tools.url} HEAD": tools.head}
    greet.commit(role("new role"))
    tools.commit(collection("new collection"))
    run.decide("gate")
    ends(run, "success")
    assert said(run.task("first")) == said(child_of(project, subflow).task("second")) == old

    for body, expected in (({"latest": True}, new), ({}, old)):
        rerun = type(run)(project, run.post("/rerun", {"mode": "all", **body}))
        assert said(rerun.task("first")) == expected
        rerun.stop()
        rerun.ends()


def test_releases_on_a_galaxy_server_float_with_their_dependencies(project, tmp_path, galaxy):
    def release(version):
        galaxy.release_role(version, role(f"role {version}"))
        galaxy.release_collection("base", version, collection(f"base {version}"))
        galaxy.release_collection("tools", version, collection(f"tools {version}"), {"acme.base": "*"})

    release("1.0.0")
    galaxy.release_collection("fixed", "1.0.0", collection("fixed"))
    collections = [{"name": "acme.tools", "version": ">=1.0.0"}, {"name": "acme.fixed", "version": "1.0.0"}]
    requirements, roles = (
        {"roles": ["acme.greet"], "collections": collections},
        ["acme.greet", "acme.tools.it", "acme.base.it"],
    )
    server = group(project, env={"ANSIBLE_GALAXY_SERVER": f"{galaxy.url}/api/"})
    first, second = (site(project, tmp_path / name, requirements, roles, **server) for name in ("first", "second"))
    run = start(project, Step("first", {"template_id": first}), GATE, Step("second", {"template_id": second}))
    assert said(run.task("first")) == ["role 1.0.0", "tools 1.0.0", "base 1.0.0"]
    release("1.1.0")
    run.reaches("gate", "waiting")
    run.decide("gate")
    assert said(run.task("second")) == said(run.task("first"))

    before = len(galaxy.downloads())
    assert said(project.start_task(first)) == ["role 1.1.0", "tools 1.1.0", "base 1.1.0"]
    assert sorted(galaxy.downloads()[before:]) == ["base-1.1.0.tar.gz", "greet-1.1.0", "tools-1.1.0.tar.gz"]


def test_a_branch_that_is_gone_fails_and_the_cache_does_not_stand_in(project, tmp_path):
    greet = Repository(tmp_path / "greet", role("hello"))
    greet.git("branch", "trial")
    template = site(project, tmp_path / "site", [{"src": f"git+{greet.url}", "version": "origin/trial"}], ["greet"])
    assert said(project.start_task(template)) == ["hello"]
    greet.git("branch", "--delete", "trial")
    assert 'has no branch or tag "origin/trial"' in log_of(project.start_task(template), "error")


@pytest.mark.parametrize("requirements", [{"role": []}, [{"version": "main"}], [{"include": "gone.yml"}], "text"])
def test_a_broken_requirements_file_is_named(project, tmp_path, requirements):
    template = site(project, tmp_path, requirements, [])
    assert 'The requirements file "requirements.yml" is invalid' in log_of(project.start_task(template), "error")
