"""`apply_plan_of`: what was approved is what is applied."""

import asyncio
import base64
import json
from contextlib import closing
from unittest.mock import AsyncMock

import pytest
from sqlalchemy import select

from activities.runner.job import Job, Source
from activities.runner.runner import Runner
from store.tables import secrets
from tests.rest.helpers import database
from tests.support.client import Run, chain, graph
from tests.support.git import Repository
from tests.support.programs import program_path
from tests.support.temporal import Temporal, as_bytes
from tests.support.terraform import (
    PRINTS_VALUE,
    VALUE,
    Configuration,
    inputs,
    secret,
    server_with_terraform,
    succeeds,
    variables,
)
from tests.support.waiting import eventually

PLAN = {"task_params": {"params": {"plan": True}}}
APPLY = {"config": {"apply_plan_of": "plan"}}
GATE = {"kind": "approval", "approval_message": "{{nodes.plan.add}} to add:\n{{nodes.plan.plan}}"}
TOKEN = 'variable "token" {}\nresource "terraform_data" "secret" { triggers_replace = var.token }\n'
FILES = {"main.tf": VALUE + TOKEN, "terraform.tfvars": 'value = "beaten"\n', "terragrunt.hcl": ""}
SURVEY = [{"name": "value", "required": True}]


@pytest.fixture(scope="module")
def server(tmp_path_factory, new_database_url):
    yield from server_with_terraform(tmp_path_factory.mktemp("terraform"), new_database_url())


@pytest.fixture
def template(project, tmp_path):
    """One that would ask, if it were run by itself."""

    def make(app="tofu", files=FILES, **fields):
        make.code = Configuration(project, tmp_path, files)
        fields = {"survey_vars": SURVEY, "group": secret("token", "hunter2-hunter2"), **fields}
        return {"template_id": make.code.template(app, ask=True, **fields)}

    return make


def kept_plans(server, run):
    with database(server) as connection:
        query = select(secrets.c.sealed).where(secrets.c.owner_kind == "run", secrets.c.owner_id == run.id)
        return connection.scalars(query).all()


@pytest.mark.parametrize("app", ["tofu", "terraform", "terragrunt"])
def test_the_approved_plan_is_applied_on_its_commit(server, project, template, app):
    infra = template(app, workspace="blue")
    nodes = {
        "other": project.task_node("""echo '{"value": "by name"}' > $SEMAPHORE_OUTPUTS_FILE"""),
        "plan": {**infra, **PLAN, "config": {"inputs": {"value": "planned"}}},
        "gate": GATE,
        "apply": {**infra, **APPLY},
    }
    run = project.run(nodes, [*chain(*nodes), ("other", "apply")])
    message = run.reaches("gate", "waiting")["approval"]["message"]
    assert message.startswith("2 to add:\n") and '"planned"' in message and "Plan: 2 to add" in message
    [sealed] = kept_plans(server, run)
    assert b"sha256" not in base64.urlsafe_b64decode(sealed)
    template.code.write({"main.tf": "not even HCL"})
    run.decide("gate")

    log = succeeds(apply := run.task("apply"))
    assert "Plan:" not in log and 'Input "value": an edge brings another value, which is not used' in log
    assert apply.outputs() == {"value": "planned"}
    assert apply.get()["commit_hash"] == run.task("plan").get()["commit_hash"]
    assert template.code.states(server) == {"terraform.tfstate.d/blue/terraform.tfstate": ["planned"]}
    assert run.ends()["status"] == "success" and kept_plans(server, run) == []
    told = json.dumps(run.get()) + log + as_bytes(Temporal(server).history(run)).decode("latin-1")
    # The second is how a zip file begins, in base64.
    assert "hunter2" not in told and "UEsDB" not in told


@pytest.mark.parametrize("app", ["tofu", "terraform"])
def test_a_stale_plan_fails_every_attempt(server, project, template, app):
    infra = template(app, options={"allow_auto_approve": True})
    plan = {**infra, **PLAN, "config": {"inputs": {"value": "planned"}}}
    nodes = {"plan": plan, "gate": GATE, "apply": {**infra, **APPLY, "retry": {"attempts": 2}}}
    run = project.run(nodes, chain(*nodes))
    run.reaches("gate", "waiting")
    meanwhile = {"environment": '{"value": "meanwhile"}', "params": {"auto_approve": True}}
    succeeds(project.start_task(infra["template_id"], **meanwhile))
    run.decide("gate")
    assert run.ends()["error"]["message"].startswith("The plan is stale")
    assert [attempt["error"][:17] for attempt in run.nodes()["apply"]["executions"]] == ["The plan is stale"] * 2
    assert template.code.states(server) == {"terraform.tfstate": ["meanwhile"]}

    rerun = Run(project, run.post("/rerun", {"mode": "failed"}))
    assert '"meanwhile" -> "planned"' in rerun.decide("gate")["message"]
    assert rerun.ends()["status"] == "success"
    assert template.code.states(server) == {"terraform.tfstate": ["planned"]}


def test_each_pass_applies_its_own_plan_and_a_failed_plan_applies_nothing(server, project, template):
    infra = template()
    nodes = {
        "each": {"kind": "loop", "config": {"items": ["a", "b", None], "collect": "nodes.apply.value"}},
        "plan": {**infra, **PLAN, "config": {"inputs": {"value": "{{scopes.each.item}}"}}},
        "apply": {**infra, **APPLY},
    }
    run = project.run(nodes, [("each", "plan", {"branch": "body"}), ("plan", "apply", "always")])
    run.ends()
    assert run.nodes()["each"]["result"]["results"] == ["a", "b", None]
    assert '"plan" has made no plan in this run' in run.nodes()["apply"]["executions"][2]["error"]
    assert template.code.states(server) == {"terraform.tfstate": ["b"]}


def test_a_forced_stop_deletes_the_plan(server, project, template):
    infra = template(files={"main.tf": VALUE}, survey_vars=[], group=None)
    nodes = {"plan": {**infra, **PLAN}, "gate": GATE, "apply": {**infra, **APPLY}}
    run = project.run(nodes, chain(*nodes))
    eventually(lambda: kept_plans(server, run))
    run.stop(force=True)
    run.ends()
    assert kept_plans(server, run) == []


def test_what_does_not_fit_the_plan_is_refused_on_save(project, template):
    infra, same = template(), {"survey_vars": SURVEY}
    code = template.code
    mapped = {"input_mode": "explicit", "input_mappings": [{"var": "value", "key": "add"}]}
    filled = {**PLAN, "config": {"inputs": {"value": "planned"}}}

    def problems(apply, plan=filled, edge=("plan", "apply")):
        body = graph({"plan": {**infra, **plan}, "apply": {**infra, **APPLY, **apply}}, [edge])
        return " ".join(problem["message"] for problem in project.post("/workflows/validate", body)["problems"])

    assert problems({}) == problems({"template_id": code.template(playbook="./", **same)}) == ""
    for words, found in {
        'no node has the key "plna"': problems({"config": {"apply_plan_of": "plna"}}),
        '"plan" is not upstream': problems({}, edge=("apply", "plan")),
        'that has "params.plan"': problems({}, plan={}),
        "does not apply to the bash template": problems(project.task_node("true")),
        "another app": problems({"template_id": code.template("terraform")}),
        "another directory": problems({"template_id": code.template(playbook="other")}),
        "another workspace": problems({"template_id": code.template(workspace="green")}),
        "another set of variables": problems({"template_id": code.template(group=variables(size=2))}),
        '"git_branch" of its own': problems({"task_params": {"git_branch": "next"}}),
        '"-target" shapes the plan': problems({"task_params": {"arguments": '["-target", "a.b"]'}}),
        '"params.destroy" is decided by the plan': problems({"task_params": {"params": {"destroy": True}}}),
        '"inputs" is decided by the plan': problems({"config": {"apply_plan_of": "plan", "inputs": {"value": "x"}}}),
        'The input "value" is decided by the plan': problems({}, edge=("plan", "apply", mapped)),
    }.items():
        assert words in found


def test_the_apply_masks_the_secrets_that_only_its_plan_had(project, tmp_path):
    code = Configuration(project, tmp_path, {"main.tf": VALUE.replace("first", "s3cret-reader") + PRINTS_VALUE})
    reader = {"secrets": [{**secret("LOGIN", "s3cret-reader")["secrets"][0], "type": "env"}]}
    plan, apply = {"template_id": code.template(group=reader), **PLAN}, {"template_id": code.template(), **APPLY}
    task = project.run({"plan": plan, "apply": apply}, chain("plan", "apply")).task("apply")
    assert "s3cret" not in (log := succeeds(task)) and "it is ********" in log
    assert json.loads(task.get()["artifacts"]) == {"values": {}, "skipped": {"value": "sensitive"}}


def test_every_destroy_comes_before_150_updates(project, tmp_path):
    def files(word, gone):
        many = f'resource "terraform_data" "many" {{\n count = 150\n input = format("%200s", "{word}")\n}}\n'
        return {"main.tf": many + f'resource "terraform_data" "zdb" {{ triggers_replace = "{word}" }}\n' + gone}

    code = Configuration(project, tmp_path, files("old", 'resource "terraform_data" "zgone" {}'))
    succeeds(code.start())
    code.write(files("new", ""))
    # The totals are not masked, whatever the secrets.
    plan = {"template_id": code.template(group=secret("short", "2")), **PLAN}
    run = project.run(
        {"plan": plan, "gate": {**GATE, "approval_message": "{{nodes.plan.plan}}"}}, chain("plan", "gate")
    )
    message = run.reaches("gate", "waiting")["approval"]["message"]
    assert message == (outputs := run.task("plan").outputs())["plan"] and outputs["destroy"] == 2
    assert message.splitlines()[:4] == [
        "Plan: 1 to add, 150 to change, 2 to destroy.",
        "To destroy or replace: 2",
        "-/+ replace terraform_data.zdb",
        "  - destroy terraform_data.zgone",
    ]
    order = [message.index(words) for words in ("zdb must be replaced", "zgone will be destroyed", "many[0] will be")]
    assert order == sorted(order) and "cut here" in message.splitlines()[-1]
    run.stop()


def test_a_plan_travels_to_another_runner_unless_something_differs(tmp_path):
    shared = tmp_path / "shared.tfstate"
    backend = f'terraform {{\n backend "local" {{ path = "{shared}" }}\n}}\n'
    code = Repository(tmp_path / "code", {"shared/main.tf": VALUE + TOKEN + backend, "kept/main.tf": VALUE + TOKEN})

    def run(runner_name, directory, plan=None, token="one"):
        reporter = AsyncMock(**{"fetch_plan.return_value": plan})
        job = Job(
            key="job",
            app="tofu",
            playbook=directory,
            source=Source(repository_id=1, url=code.url, branch="", commit=code.head),
            variables={"value": "planned"},
            secret_variables={"token": token},
            **({"applies_plan": True} if plan else {"keeps_plan": True, "params": {"plan": True}}),
        )
        reporter.settle_state.return_value = None
        with closing(Runner(tmp_path / runner_name, {"PATH": program_path("opentofu")})) as runner:
            asyncio.run(runner.run(job, reporter))
        return reporter.finish.call_args.args[0].message if plan else reporter.keep_plan.call_args.args[0]

    assert "the plan is for the state in" in run("there", "kept", run("here", "kept"))
    plan = run("here", "shared")
    assert "not as they were planned: token." in run("there", "shared", plan, token="two")
    assert "plan file has changed" in run("there", "shared", json.dumps({**json.loads(plan), "file": "UEsD"}))
    assert run("there", "shared", plan) == ""
    assert inputs(json.loads(shared.read_text())) == ["planned"]
