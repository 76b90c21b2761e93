"""PowerShell, with the real `pwsh`."""

import json

import pytest

from tests.apps.playbooks import group, in_workflow, log_of, outputs_of, repository, write
from tests.engine.scripts import survey
from tests.support.programs import program_path

TO_JSON = "@{word = 'wörld'; list = @(1, 2)} | ConvertTo-Json"


def powershell(project, script=None, secrets=(), **fields):
    path = group(project, env={"PATH": program_path("powershell")}, secrets=secrets)
    return project.template(script, app="powershell", **path, **fields)


def test_a_script_gets_its_arguments_and_its_secrets(project, tmp_path):
    script = '$args | ForEach-Object { "argument $_" }; "token of $($env:token.Length): $env:token"'
    template = powershell(
        project,
        secrets=[("var", "token", "very-secret")],
        repository_id=repository(project, write(tmp_path, {"bin/say it.ps1": script})),
        playbook="bin/say it.ps1",
        arguments='["first"]',
        survey_vars=survey("to"),
    )
    task = project.start_task(template, environment=json.dumps({"to": 'a "b"; $(exit 1) -c:d'}))
    assert log_of(task).splitlines() == ["argument first", 'argument to=a "b"; $(exit 1) -c:d', "token of 11: ********"]


@pytest.mark.parametrize(
    "writer",
    [
        "Out-File $env:SEMAPHORE_OUTPUTS_FILE",
        "Set-Content $env:SEMAPHORE_OUTPUTS_FILE -Encoding utf8BOM",
        "Out-File $env:SEMAPHORE_OUTPUTS_FILE -Encoding unicode",
        '% { $_ -replace "`n", "`r`n" } | Set-Content $env:SEMAPHORE_OUTPUTS_FILE -Encoding bigendianunicode',
    ],
)
def test_outputs_are_read_as_powershell_writes_them(project, writer):
    task = in_workflow(project, powershell(project, f"{TO_JSON} | {writer}"))
    assert outputs_of(task) == {"word": "wörld", "list": [1, 2]}


@pytest.mark.parametrize(
    ("script", "code"),
    [("exit 7", 7), ("throw 'no'", 1), ("param([Parameter(Mandatory)] $Name)\n'asked nobody'", 1)],
)
def test_a_failure_gives_its_exit_code(project, script, code):
    assert f"pwsh exited with code {code}" in log_of(project.start_task(powershell(project, script)), "error")


def test_a_missing_pwsh_says_how_to_install_it(project, tmp_path):
    template = project.template("exit", app="powershell", **group(project, env={"PATH": str(tmp_path)}))
    assert "Install PowerShell 7" in log_of(project.start_task(template), "error")
