"""Pulumi's command line, with a stand-in for the program, and the path that the other script apps are given."""

import sys

import pytest

from tests.apps.playbooks import group, in_workflow, log_of, outputs_of, repository, write

STAND_IN = """#!/bin/sh
printf '%s\\n' "$PWD" "$@" "token of ${#PULUMI_ACCESS_TOKEN}"
echo '{"url": "somewhere"}' > "$SEMAPHORE_OUTPUTS_FILE"
"""
# As Pulumi does, it starts each plugin in a process group of its own, and on SIGINT lets them finish.
WITH_PLUGINS = f"""#!{sys.executable} -u
import signal, subprocess
provider = subprocess.Popen(["/bin/cat"], stdin=subprocess.PIPE, process_group=0)
forgotten = subprocess.Popen(["/bin/sleep", "600"], process_group=0)
signal.pthread_sigmask(signal.SIG_BLOCK, [signal.SIGINT])
print("updating")
signal.sigwait([signal.SIGINT])
provider.communicate(b"created\\n")
print("saved the state after", provider.returncode)
"""


def pulumi(project, folder, command="up"):
    fields = group(project, {"size": 3}, {"PATH": str(folder / "bin")}, [("env", "PULUMI_ACCESS_TOKEN", "a-token")])
    source = repository(project, folder)
    return project.template(app="pulumi", repository_id=source, playbook=command, arguments='["--yes"]', **fields)


def test_variables_are_the_config_of_an_update(project, tmp_path):
    task = in_workflow(project, pulumi(project, write(tmp_path, {"bin/pulumi": STAND_IN})))
    assert outputs_of(task) == {"url": "somewhere"}
    assert task.log().splitlines() == [str(tmp_path.resolve()), "up", "--yes", "--config=size=3", "token of 7"]


def test_a_command_without_config_says_that_it_gets_no_variables(project, tmp_path):
    task = project.start_task(pulumi(project, write(tmp_path, {"bin/pulumi": STAND_IN}), "destroy"))
    notice, _, *arguments, _ = log_of(task).splitlines()
    assert notice.endswith("these are not used: size.") and arguments == ["destroy", "--yes"]


def test_stop_interrupts_only_the_cli_and_ends_what_that_leaves(project, tmp_path):
    task = project.start_task(pulumi(project, write(tmp_path, {"bin/pulumi": WITH_PLUGINS})))
    task.logs("updating")
    task.post("/stop")
    assert log_of(task, "stopped").splitlines()[:3] == ["updating", "created", "saved the state after 0"]


def test_a_missing_pulumi_says_how_to_install_it(project, tmp_path):
    assert "Install the Pulumi CLI" in log_of(project.start_task(pulumi(project, tmp_path)), "error")


@pytest.mark.parametrize(("path", "given"), [("bin/run.sh", "bin/run.sh"), ("+x", "./+x")])
def test_a_script_is_given_the_path_that_the_user_wrote(project, tmp_path, path, given):
    source = repository(project, write(tmp_path, {path: 'echo "$0"'}))
    assert log_of(project.start_task(project.template(repository_id=source, playbook=path))) == f"{given}\n"
