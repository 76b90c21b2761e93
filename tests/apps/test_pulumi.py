"""Pulumi's command line, with a stand-in for the program, and the path that the other script apps are given."""

import pytest

from tests.apps.playbooks import group, in_workflow, log_of, outputs_of, repository, write

STAND_IN = """#!/bin/sh
printf '%s\\n' "$PWD" "$@" "token of ${#PULUMI_ACCESS_TOKEN}"
echo '{"url": "somewhere"}' > "$SEMAPHORE_OUTPUTS_FILE"
"""


def pulumi(project, folder):
    fields = group(project, {"size": 3}, {"PATH": str(folder / "bin")}, [("env", "PULUMI_ACCESS_TOKEN", "a-token")])
    source = repository(project, folder)
    return project.template(app="pulumi", repository_id=source, playbook="up", arguments='["--yes"]', **fields)


def test_pulumi_is_called_as_bash_is(project, tmp_path):
    task = in_workflow(project, pulumi(project, write(tmp_path, {"bin/pulumi": STAND_IN})))
    assert outputs_of(task) == {"url": "somewhere"}
    assert task.log().splitlines() == [str(tmp_path.resolve()), "up", "--yes", "size=3", "token of 7"]


def test_a_missing_pulumi_says_how_to_install_it(project, tmp_path):
    assert "Install the Pulumi CLI" in log_of(project.start_task(pulumi(project, tmp_path)), "error")


@pytest.mark.parametrize(("path", "given"), [("bin/run.sh", "bin/run.sh"), ("+x", "./+x")])
def test_a_script_is_given_the_path_that_the_user_wrote(project, tmp_path, path, given):
    source = repository(project, write(tmp_path, {path: 'echo "$0"'}))
    assert log_of(project.start_task(project.template(repository_id=source, playbook=path))) == f"{given}\n"
