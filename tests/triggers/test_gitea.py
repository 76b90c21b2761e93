"""Webhooks from a real Gitea."""

import pytest

from tests.support.client import Task
from tests.support.gitea import Gitea
from tests.support.waiting import eventually
from tests.triggers.test_webhooks import SECRET, Hook, guard

MESSAGE = "Fix 100% of a+b &payload=é"


@pytest.fixture(scope="module")
def gitea(tmp_path_factory):
    with Gitea(tmp_path_factory.mktemp("gitea")) as started:
        yield started


def send_pushes(repository, hook, content_type, secret=SECRET):
    config = {"url": hook.url, "content_type": content_type, "secret": secret}
    hooked = {"type": "gitea", "active": True, "events": ["push"], "branch_filter": "trial", "config": config}
    repository.api.post("/hooks", hooked)


@pytest.mark.parametrize("content_type", ["json", "form"])
def test_a_push_runs_its_branch(gitea, project, tmp_path, content_type):
    repository = gitea.repository(tmp_path, {"run.sh": "echo on main"})
    source = {
        "name": "code",
        "git_url": repository.url,
        "git_branch": "main",
        "ssh_key_id": gitea.password_key(project),
    }
    template = project.template(
        playbook="run.sh",
        repository_id=project.post("/repositories", source)["id"],
        allow_override_branch_in_task=True,
        survey_vars=[{"name": "said", "type": "text"}],
    )
    fields = {
        "template_id": template,
        "matchers": [{"body_data_type": "string", "method": "contains", "value": "refs/heads/trial"}],
        "extract_values": [
            {"key": "ref", "variable": "git_branch", "variable_type": "task"},
            {"key": "head_commit.message", "variable": "said"},
        ],
    }
    as_github = Hook(project, **fields, **guard(project, "github"))
    as_gitea = Hook(project, **fields, **guard(project, "hmac", auth_header="X-Gitea-Signature"))
    mistyped = Hook(project, **fields, **guard(project, "github"))
    for hook, secret in ((as_github, SECRET), (as_gitea, SECRET), (mistyped, "another secret")):
        send_pushes(repository, hook, content_type, secret)

    repository.git("switch", "--create", "trial")
    (tmp_path / "run.sh").write_text('echo "on trial: $1"')
    repository.git("commit", "--all", "--message", MESSAGE)
    repository.push()
    for hook in (as_github, as_gitea):
        [delivery] = eventually(hook.log)
        assert delivery["outcome"] == "started", delivery
        (task := Task(project, delivery["task_id"])).reaches("success")
        assert f"on trial: said={MESSAGE}" in task.log()
    assert [delivery["outcome"] for delivery in eventually(mistyped.log)] == ["unauthenticated"]
