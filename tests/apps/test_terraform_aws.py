"""The real AWS provider against moto on loopback, with the state in S3."""

import json
import subprocess
from contextlib import suppress

import httpx
import pytest

from tests.support.programs import PINS, program_directory
from tests.support.terraform import Configuration, fails, server_with_terraform, succeeds
from tests.support.waiting import eventually, free_port

MAIN = """
terraform {
  required_providers {
    aws = { source = "registry.terraform.io/hashicorp/aws", version = "%s" }
  }
}
provider "aws" { s3_use_path_style = true }
variable "size" {}
resource "aws_ssm_parameter" "size" {
  name           = "size"
  type           = "String"
  insecure_value = var.size
}
output "size" { value = aws_ssm_parameter.size.insecure_value }
"""
BACKEND = """
terraform {
  backend "s3" {
    bucket         = var.bucket
    key            = "app.tfstate"
    use_path_style = true
    use_lockfile   = true
  }
}
variable "bucket" {}
"""


@pytest.fixture(scope="module")
def server(tmp_path_factory, new_database_url):
    yield from server_with_terraform(tmp_path_factory.mktemp("aws"), new_database_url())


@pytest.fixture
def moto(tmp_path):
    command = [program_directory("moto") / "moto_server", "-H", "127.0.0.1", "-p", str(port := free_port())]
    with (
        open(tmp_path / "moto.log", "wb") as log,
        subprocess.Popen(command, env={"AWS_EC2_METADATA_DISABLED": "true"}, stdout=log, stderr=log) as process,
        httpx.Client(base_url=f"http://127.0.0.1:{port}", trust_env=False, timeout=60) as client,
    ):

        def answers():
            assert process.poll() is None, (tmp_path / "moto.log").read_text()
            with suppress(httpx.TransportError):
                return client.get("/moto-api/").is_success

        try:
            eventually(answers)
            yield client
        finally:
            process.kill()


def environment(moto, tmp_path):
    """Every call goes to moto, and the provider comes from the disk."""
    mirror = program_directory("terraform-provider-aws").parent / "plugins"
    (config := tmp_path / "tofurc").write_text(
        f'provider_installation {{\n filesystem_mirror {{ path = "{mirror}" }}\n}}'
    )
    return {
        "TF_CLI_CONFIG_FILE": str(config),
        "AWS_ENDPOINT_URL": str(moto.base_url).rstrip("/"),
        "AWS_EC2_METADATA_DISABLED": "true",
        "AWS_REGION": "us-east-1",
        "AWS_ACCESS_KEY_ID": "testing",
        "AWS_SECRET_ACCESS_KEY": "testing",
    }


def test_local_state_moves_to_s3_and_an_approved_plan_is_applied_there(server, project, moto, tmp_path):
    signed = {"Authorization": "AWS4-HMAC-SHA256 Credential=testing/20270101/us-east-1/s3/aws4_request"}
    moto.put("/states", headers=signed).raise_for_status()
    files = {"main.tf": MAIN % PINS["terraform-provider-aws"], "prod.tfvars": 'size = "small"\nbucket = "states"'}
    code = Configuration(project, tmp_path, files)
    template = code.template(
        workspace="prod",
        arguments=["-var-file=prod.tfvars"],
        group={"env": json.dumps(environment(moto, tmp_path))},
        allow_override_args_in_task=True,
    )
    project.start_task(template).reaches("success", timeout=300)
    code.write({"backend.tf": BACKEND})
    (refused := project.start_task(template)).ends(300)
    assert "now leads to a remote backend" in fails(refused)
    moving = project.start_task(template, arguments=json.dumps({"init": ["-migrate-state"]}))
    moving.ends(300)
    assert "No changes" in succeeds(moving) and code.states(server) == {}

    code.write({"prod.tfvars": files["prod.tfvars"].replace("small", "large")})
    nodes = {
        "plan": {"template_id": template, "task_params": {"params": {"plan": True}}},
        "gate": {"kind": "approval"},
        "apply": {"template_id": template, "config": {"apply_plan_of": "plan"}},
    }
    run = project.run(nodes, [("plan", "gate"), ("gate", "apply")])
    run.task("plan").reaches("success", timeout=300)
    assert [run.task("plan").outputs()[count] for count in ("add", "change", "destroy")] == [0, 1, 0]
    run.decide("gate")
    run.task("apply").reaches("success", timeout=300)
    assert run.task("apply").outputs() == {"size": "large"}
    state = moto.get("/states/env:/prod/app.tfstate", headers=signed).json()
    assert state["outputs"]["size"]["value"] == "large"
    assert "tflock" not in moto.get("/states", headers=signed).text
