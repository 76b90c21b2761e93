"""A script's `#!` line counts, as it does for `./deploy.sh`."""

import subprocess
import sys

import pytest

from tests.apps.playbooks import log_of, repository, write

AS_IN_A_TERMINAL = {
    "an option": ("bash", "#!/bin/bash -e\nfalse\necho on\n"),
    "no option": ("bash", "#!/bin/bash\nfalse\necho on\n"),
    "env": ("bash", "#!/usr/bin/env -S bash -e -o 'pipefail'\nfalse | true\necho on\n"),
    "another shell": ("bash", '#! /bin/sh -eu\necho "${BASH_VERSION:+bash}"\nfalse\necho on\n'),
    "another language": ("bash", f"#!{sys.executable}\nprint('on')\n"),
    "Python's options": ("python", "#!/usr/bin/env -S python3 -O\nassert False\nprint('on')\n"),
    "another Python": ("python", f"#!{sys.executable} -I\nimport sys\nprint(sys.prefix, sys.flags.isolated)\n"),
}


@pytest.mark.parametrize("source", ["inline", "repository"])
@pytest.mark.parametrize(("app", "script"), AS_IN_A_TERMINAL.values(), ids=AS_IN_A_TERMINAL)
def test_a_script_ends_as_it_does_in_a_terminal(project, tmp_path, source, app, script):
    plain = subprocess.run([write(tmp_path, {"deploy": script}) / "deploy"], capture_output=True, text=True)
    (tmp_path / "deploy").chmod(0o644)
    if source == "inline":
        template = project.template(script, app=app)
    else:
        template = project.template(app=app, repository_id=repository(project, tmp_path), playbook="deploy")
    log = log_of(project.start_task(template), "error" if plain.returncode else "success")
    assert log.partition("The task failed")[0] == plain.stdout


@pytest.mark.parametrize("line", ["#!/nowhere/bash -e", "#!/bin/bash -u -e", "\ufeff#!/usr/bin/env bash -e\r"])
def test_a_line_for_another_system_keeps_its_options(project, line):
    log = log_of(project.start_task(project.template(f"{line}\necho begun\nfalse\necho on")), "error")
    assert log.startswith("begun\nThe task failed")


def test_a_failure_names_the_interpreter_behind_env(project):
    log = log_of(project.start_task(project.template("#!/usr/bin/env bash\nexit 7")), "error")
    assert "bash exited with code 7" in log


def test_a_missing_interpreter_is_named(project):
    log = log_of(project.start_task(project.template("#!/nowhere/zsh\necho on")), "error")
    assert '"/nowhere/zsh" is not installed' in log and '"#!" line' in log
