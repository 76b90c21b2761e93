"""A change of inputs must not break what starts a workflow or a template with nobody there to ask."""

import pytest

from tests.nodes.authoring import node
from tests.rest.helpers import APPROVAL, refused

REGION = {"name": "region", "required": True}
GIVEN = {"task_params": {"environment": '{"region": "eu"}'}}


class Target:
    def __init__(self, project, kind):
        self.project = project
        made = project.workflow({"gate": APPROVAL}) if kind == "workflow" else project.template("true")
        self.path, self.field = f"/{kind}s/{made}", {f"{kind}_id": made}
        self.caller = node("subflow", **self.field) if kind == "workflow" else self.field

    def declare(self, variable):
        return self.project.request("PUT", self.path, {**self.project.get(self.path), "survey_vars": [variable]})


@pytest.fixture(params=["workflow", "template"])
def target(project, request):
    return Target(project, request.param)


@pytest.mark.parametrize(
    ("path", "fields", "called", "remedy"),
    [
        ("/schedules", {"cron_format": "@yearly"}, "schedule", GIVEN),
        ("/schedules", {"cron_format": "@yearly"}, "schedule", {"active": False}),
        ("/integrations", {}, "webhook", {"extract_values": [{"variable": "region", "key": "region"}]}),
    ],
)
def test_a_required_input_is_refused_until_each_trigger_has_a_value(project, target, path, fields, called, remedy):
    trigger = project.post(path, {"name": "nightly", **target.field, **fields})
    refused(target.declare(REGION), 400, f'would break the {called} "nightly"', "region")
    assert not project.get(target.path).get("survey_vars")
    assert target.declare({**REGION, "default_value": "eu"}).is_success
    assert target.declare({"name": "region"}).is_success
    project.put(f"{path}/{trigger['id']}", remedy)
    assert target.declare(REGION).is_success


def test_a_type_that_a_schedules_value_does_not_fit_is_refused(project, target):
    target.declare(REGION).raise_for_status()
    project.post("/schedules", {"name": "nightly", "cron_format": "@yearly", **target.field, **GIVEN})
    refused(target.declare({**REGION, "type": "enum", "values": ["us"]}), 400, '"nightly"', "does not fit")


def test_a_required_input_is_refused_until_each_calling_workflow_has_a_value(project, target):
    caller = f"/workflows/{project.workflow({'call': target.caller}, name='release')}"
    refused(target.declare(REGION), 400, 'would break the workflow "release"', 'Node "call"', '"region"')
    target.declare({"name": "region"}).raise_for_status()
    edited = project.get(caller)
    edited["nodes"][0].setdefault("config", {})["inputs"] = {"region": "eu"}
    project.put(caller, edited)
    assert target.declare(REGION).is_success


def test_the_editor_is_told_before_the_save(project):
    target = Target(project, "workflow")
    project.post("/schedules", {"name": "nightly", "cron_format": "@yearly", **target.field})
    [problem] = project.post("/workflows/validate", {**project.get(target.path), "survey_vars": [REGION]})["problems"]
    assert '"nightly"' in problem["message"]


def test_a_file_can_add_a_required_input_together_with_its_value(project):
    def apply(survey, schedule=None):
        text = f"format: 1\nworkflows:\n  w: {{survey_vars: {survey}, nodes: [{{key: a, approval: {{}}}}]}}\n"
        schedules = f"schedules:\n  nightly: {{workflow: w, cron_format: '@yearly', task_params: {schedule}}}"
        return project.request("POST", "/file", {"text": text + (schedules if schedule else "")})

    apply("{}", "{}").raise_for_status()
    refused(apply("{region: {required: true}}"), 400, "Line 3", 'would break the schedule "nightly"')
    assert apply("{region: {required: true}}", "{environment: {region: eu}}").is_success
