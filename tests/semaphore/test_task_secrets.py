"""Semaphore's clients send `secret` without declaring its names."""

import json

import pytest


@pytest.mark.parametrize("name", ["token", "db_pw", "API_TOKEN", "AWS_SECRET_ACCESS_KEY"])
def test_an_undeclared_secret_arrives_in_the_environment(project, name):
    template = project.template(f'echo "${{#{name}}} $# ${name}"')
    task = project.start_task(template, secret=json.dumps({name: "hunter2-hunter2"}))

    assert "hunter2" not in json.dumps(task.reaches("success"))
    assert task.log() == "15 0 ********\n"


@pytest.mark.parametrize(
    "name", ["BASH_ENV", "LD_PRELOAD", "PATH", "PSModulePath", "https_proxy", "RESTIC_PASSWORD_COMMAND", "a=b", "size"]
)
def test_a_name_that_could_steer_the_script_is_refused(project, name):
    template = project.template("true", survey_vars=[{"name": "size", "type": "int"}])
    refused = project.request("POST", "/tasks", {"template_id": template, "secret": json.dumps({name: "x"})})

    assert refused.status_code == 400
    assert name in refused.json()["error"]
    assert project.get("/tasks") == []
