"""What a script is given, in a workflow and by itself, and what becomes of its output."""

import json
import os

import pytest

from tests.engine.scripts import (
    PRINT_ARGUMENTS,
    Gate,
    Tally,
    arguments,
    local_repository,
    node_values,
    received,
    survey,
)
from tests.support.client import chain
from tests.support.waiting import eventually

PRINT_ENVIRONMENT = "env -0"
WORKFLOW_VARIABLES = {f"SEMAPHORE_{name}" for name in ("WORKFLOW_ID", "WORKFLOW_RUN_ID", "WORKFLOW_URL")}
HELLO = {
    "bash": 'echo "hello $1"\necho \'{"said": true}\' > "$SEMAPHORE_OUTPUTS_FILE"\n',
    "python": "import os, sys\nprint('hello', sys.argv[1])\n"
    "open(os.environ['SEMAPHORE_OUTPUTS_FILE'], 'w').write('{\"said\": true}')\n",
}


def environment_of(task):
    return dict(entry.split("=", 1) for entry in log_of(task).split("\0") if entry)


def log_of(task):
    task.reaches("success")
    return task.log()


@pytest.mark.parametrize("app", HELLO)
@pytest.mark.parametrize("source", ["folder", "inline", "inline with CRLF"])
def test_a_script_gets_its_values_and_gives_outputs(project, tmp_path, app, source):
    if source == "folder":
        (tmp_path / "bin").mkdir()
        (tmp_path / "bin" / "say hello").write_text(HELLO[app])
        node = project.task_node(
            None, app=app, repository_id=local_repository(project, tmp_path), playbook="bin/say hello"
        )
    else:
        node = project.task_node(HELLO[app].replace("\n", "\r\n" if "CRLF" in source else "\n"), app=app)
    task = project.run({"work": node | node_values(to="wörld")}).task("work")
    assert (log_of(task), task.outputs()) == ("hello to=wörld\n", {"said": True})


def test_a_task_by_itself_has_an_outputs_file_too(project):
    task = project.start_task(project.template(f"set -eu\n{HELLO['bash']}"), environment='{"to": "you"}')
    assert (log_of(task), task.outputs()) == ("hello to=you\n", {"said": True})


def test_a_folder_is_used_in_place_from_its_root_with_empty_input(project, tmp_path):
    (tmp_path / "bin").mkdir()
    (tmp_path / "bin" / "run.sh").write_text("cat > made; echo $PWD")
    task = project.start_task(
        project.template(repository_id=local_repository(project, tmp_path), playbook="bin/run.sh")
    )
    assert (log_of(task), (tmp_path / "made").read_text()) == (f"{tmp_path.resolve()}\n", "")


def test_a_script_that_is_not_in_its_folder_fails_by_name(project, tmp_path):
    task = project.start_task(project.template(repository_id=local_repository(project, tmp_path), playbook="gone.sh"))
    task.reaches("error")
    assert "gone.sh" in task.log()


def test_a_workflow_task_is_told_where_it_runs(server, project):
    nodes = {"first": project.task_node("true"), "work": project.task_node(PRINT_ENVIRONMENT)}
    workflow = project.workflow(nodes, chain(*nodes), start_version="1.0.0")
    run = project.start(workflow)
    expected = {
        "SEMAPHORE_PROJECT_ID": str(project.id),
        "SEMAPHORE_TASK_ID": str(run.task("work").id),
        "SEMAPHORE_TASK_DETAILS_ID": str(run.task("work").id),
        "SEMAPHORE_TASK_DETAILS_USERNAME": "admin",
        "SEMAPHORE_WORKFLOW_ID": str(workflow),
        "SEMAPHORE_WORKFLOW_RUN_ID": str(run.id),
        "SEMAPHORE_WORKFLOW_VERSION": "1.0.0",
        "SEMAPHORE_WORKFLOW_URL": f"{server.url}/project/{project.id}/workflows/{workflow}/runs/{run.id}",
    }
    found = environment_of(run.task("work"))
    assert {name: found.get(name) for name in expected} == expected


def test_a_task_by_itself_has_no_workflow_variables_and_inherits_only_the_path(server, project):
    task = project.start_task(project.template(PRINT_ENVIRONMENT), message="it's\nlate")
    found = environment_of(task)
    assert (found["SEMAPHORE_PROJECT_ID"], found["SEMAPHORE_TASK_ID"]) == (str(project.id), str(task.id))
    assert found["SEMAPHORE_TASK_DETAILS_MESSAGE"] == "'it'\"'\"'s late'"
    assert not WORKFLOW_VARIABLES & found.keys()
    set_by_bash = {"SHLVL", "_"}
    assert (found.keys() & server.env.keys()) <= {"PATH", "HOME", "PWD", "LANG", *set_by_bash}
    assert found["LANG"] == "C.UTF-8"
    assert found["HOME"] != os.path.expanduser("~")


def test_a_build_and_its_deploy_are_told_their_versions(project):
    build = project.template(PRINT_ENVIRONMENT, type="build", start_version="1.0.0")
    built = [environment_of(project.start_task(build)) for _ in range(2)]
    assert [found["SEMAPHORE_TASK_TARGET_VERSION"] for found in built] == ["1.0.0", "1.0.1"]
    deploy = project.template(PRINT_ENVIRONMENT, type="deploy", build_template_id=build)
    found = environment_of(project.start_task(deploy, build_task_id=int(built[0]["SEMAPHORE_TASK_ID"])))
    assert (found["SEMAPHORE_TASK_TYPE"], found["SEMAPHORE_TASK_INCOMING_VERSION"]) == ("deploy", "1.0.0")


def test_later_groups_win_and_the_tasks_values_win_over_them(project):
    groups = [
        project.post(
            "/environment",
            {"name": name, "json": json.dumps(dict.fromkeys(keys, name)), "env": json.dumps({"E": name})},
        )["id"]
        for name, keys in (("second", "bc"), ("first", "abc"))
    ]
    template = project.template(f'set -- "$@" "E=$E"; {PRINT_ARGUMENTS}', environment_ids=groups[::-1])
    task = project.start_task(template, environment='{"c": "task"}')
    assert received(task) == {"a": "first", "b": "second", "c": "task", "E": "second"}


def test_a_variable_whose_target_is_env_is_no_argument(project):
    template = project.template(
        'echo "$# $Stage"', survey_vars=survey(Stage={"target": "env", "default_value": "test"})
    )
    assert log_of(project.start_task(template)) == "0 test\n"


def test_a_task_by_itself_gets_defaults_between_the_templates_arguments_and_its_own(project):
    template = project.template(
        PRINT_ARGUMENTS,
        arguments='["--first", "two words"]',
        survey_vars=survey(stage={"default_value": "test"}),
        allow_override_args_in_task=True,
    )
    assert arguments(project.start_task(template, arguments='["--last"]')) == [
        "--first",
        "two words",
        "stage=test",
        "--last",
    ]


@pytest.mark.parametrize(
    ("fields", "cause"),
    [
        ({"arguments": '["--force"]'}, "allow_override_args_in_task"),
        ({"playbook": "other.sh"}, "playbook"),
        ({"git_branch": "other"}, "allow_override_branch_in_task"),
        ({"commit_hash": "abcdef0"}, "allow_override_branch_in_task"),
        ({"params": {"limit": ["web"]}}, "limit"),
        ({"params": {"dry_run": True}}, "dry_run"),
        ({"environment": "{}"}, "count"),
        ({"environment": '{"count": "many"}'}, "count"),
        ({"environment": json.dumps({"count": 1, "big": "x" * (120 * 1024 + 1)})}, "120 KB"),
    ],
)
def test_a_task_that_its_template_does_not_allow_is_refused_and_not_stored(project, fields, cause):
    template = project.template("true", survey_vars=survey(count={"type": "int", "required": True}))
    answer = project.request("POST", "/tasks", {"template_id": template, "environment": '{"count": 1}', **fields})
    assert (answer.status_code, project.get("/tasks")) == (400, [])
    assert cause in answer.json()["error"]


def test_a_workflow_only_template_runs_only_as_a_node_whose_params_always_apply(project):
    template = project.template(PRINT_ARGUMENTS, name="deploy", workflow_only=True)
    for body in ({"template_id": template}, {"template_name": "deploy"}):
        answer = project.request("POST", "/tasks", body)
        assert answer.status_code == 400
        assert "workflow_only" in answer.json()["error"]
    run = project.run({"work": {"template_id": template, "task_params": {"arguments": '["--force"]'}}})
    assert arguments(run.task("work")) == ["--force"]


def test_the_log_of_a_task_that_prints_and_exits_at_once_is_whole(project):
    template = project.template("seq 1000; printf end")
    for task in [project.start_task(template) for _ in range(20)]:
        assert log_of(task).split("\n") == [*map(str, range(1, 1001)), "end"]


def test_writing_to_dev_stderr_and_dev_stdout_loses_nothing(project):
    task = project.start_task(
        project.template("echo 1; echo 2 > /dev/stderr; echo 3 >&2; echo 4 > /dev/stdout; echo 5")
    )
    assert log_of(task) == "1\n2\n3\n4\n5\n"
    assert [line["output"] for line in task.get("/output")] == list("12345")


def test_very_long_lines_are_kept_and_do_not_hold_up_what_follows(project):
    script = "import sys\nprint('a' * 65_537)\nsys.stdout.write('b' * 10 * 2**20)\nprint('marker')"
    task = project.start_task(project.template(script, app="python"))
    is_whole = log_of(task) == "a" * 65_537 + "\n" + "b" * 10 * 2**20 + "marker\n"
    assert is_whole
    lines = [line["output"] for line in task.get("/output")]
    assert (len(lines[0]), sum(map(len, lines[1:])), lines[-1][-6:]) == (65_537, 10 * 2**20 + 6, "marker")


def test_colours_and_bytes_that_are_not_text_do_not_spoil_a_log(project):
    assert log_of(project.start_task(project.template(r"printf '\033[31mred\033[0m \xff end\n'"))) == "red \ufffd end\n"


@pytest.mark.parametrize("app", ["bash", "python"])
def test_a_log_can_be_read_while_its_task_runs(project, tmp_path, app):
    gate = Gate(tmp_path / "gate")
    scripts = {"bash": f"echo begun; {gate.wait}", "python": f"import os\nprint('begun')\nos.system({gate.wait!r})"}
    task = project.start_task(project.template(scripts[app], app=app))
    task.logs("begun")
    assert task.get()["status"] == "running"
    gate.open()
    assert log_of(task) == "begun\n"


def test_a_background_process_neither_holds_its_task_nor_dies_with_it(project, tmp_path):
    gate, ran = Gate(tmp_path / "gate"), Tally(tmp_path / "ran")
    nodes = {
        "starts": project.task_node(f"(cd /; {gate.wait}; echo late; {ran.add('background')}) & echo started"),
        "next": project.task_node(ran.add("next")),
    }
    run = project.run(nodes, chain(*nodes))
    assert run.ends()["status"] == "success"
    gate.open()
    eventually(lambda: ran.lines() == ["next", "background"])
    assert run.task("starts").log() == "started\n"
