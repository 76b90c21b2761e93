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
    [
        ("exit 7", 7),
        ("throw 'no'", 1),
        ("param([Parameter(Mandatory)] $Name)\n'asked nobody'", 1),
        ("Copy-Item gone there; 'on'", 1),
        ("sh -c 'exit 7'; sh -c 'exit 0'", 1),
        ("param($Name) if (", 1),
    ],
)
def test_a_failure_gives_its_exit_code(project, script, code):
    assert f"pwsh exited with code {code}" in log_of(project.start_task(powershell(project, script)), "error")


def test_a_script_may_choose_to_go_on_after_errors(project):
    script = """
        Copy-Item gone there -ErrorAction SilentlyContinue
        try { sh -c 'exit 6' } catch { 'caught' }
        $PSNativeCommandUseErrorActionPreference = $false
        sh -c 'exit 7'
        "it gave $LASTEXITCODE"
    """
    assert log_of(project.start_task(powershell(project, script))).splitlines() == ["caught", "it gave 7"]


def test_variables_and_secrets_are_the_parameters_of_their_names(project, tmp_path):
    script = """
        param([Parameter(Mandatory)] $Target, [int] $Count, [switch] $Force, [Alias('on')] [string[]] $Hosts, $Token,
              $Size, [switch] $Quiet = $true, $Unset = 'default')
        $Target, ($Count + 1), $Force.IsPresent, $Hosts[1], $Token.Length, $Size, $Quiet.IsPresent, $Unset
    """
    template = powershell(
        project,
        secrets=[("var", "token", "very-secret")],
        repository_id=repository(project, write(tmp_path, {"run [1].ps1": script, "run 1.ps1": "exit 1"})),
        playbook="run [1].ps1",
        arguments=json.dumps(["-Size", "it's \u2019$(exit 1)", "-Quiet:$false"]),
    )
    values = {"target": "-prod; exit 1", "Count": "2", "Force": "false", "on": ["a", "b"], "ErrorAction": "Ignore"}
    assert log_of(project.start_task(template, environment=json.dumps(values))).splitlines() == [
        "The script has no parameter left for these variables: ErrorAction.",
        *("-prod; exit 1", "3", "False", "b", "11", "it's \u2019$(exit 1)", "False", "default"),
    ]


@pytest.mark.parametrize(
    ("parameters", "printed"),
    [
        ("$Target", ["prod||other=1"]),
        ("$Target, [Parameter(ValueFromRemainingArguments)] $Second", ["prod|other=1|"]),
        ("$Target, $Second", ["The script has no parameter left for these variables: other.", "prod||"]),
    ],
)
def test_another_variable_never_becomes_the_value_of_a_parameter(project, parameters, printed):
    template = powershell(project, f'param({parameters}) "$Target|$Second|$args"')
    task = project.start_task(template, environment='{"other": 1, "Target": "prod"}')
    assert log_of(task).splitlines() == printed


CLEANS_UP = "try { 'begun'; sh -c 'sleep 600' } finally { [Console]::WriteLine('cleaned up') }"


def test_stop_runs_the_finally_block(project):
    task = project.start_task(powershell(project, CLEANS_UP, stop_grace_seconds=600))
    task.logs("begun")
    task.post("/stop")
    assert "cleaned up" in log_of(task, "stopped")


def test_a_timeout_fails_the_task_whatever_pwsh_exits_with(project):
    run = project.run({"work": {"template_id": powershell(project, CLEANS_UP), "timeout_seconds": 4}})
    assert "ran past its timeout" in (log := log_of(run.task("work"), "error"))
    assert ("cleaned up" in log) == ("begun" in log)
    assert run.ends()["status"] == "failed"


def test_a_missing_pwsh_says_how_to_install_it(project, tmp_path):
    template = project.template("exit", app="powershell", **group(project, env={"PATH": str(tmp_path)}))
    assert "Install PowerShell 7" in log_of(project.start_task(template), "error")
