"""Terraform configurations in folders and git repositories, and templates that run them."""

import json
from contextlib import closing

from activities.runner.apps.terraform.outputs import capture_plan
from temporal_workflows.values.outputs import Outputs
from tests.support.client import unique
from tests.support.git import Repository
from tests.support.programs import program_path
from tests.support.server import Server

VALUE = """
variable "value" { default = "first" }
resource "terraform_data" "it" { input = var.value }
output "value" { value = terraform_data.it.output }
"""
PRINTS_VALUE = """
resource "terraform_data" "printer" {
  provisioner "local-exec" { command = "echo it is ${var.value}" }
}
"""


class Configuration:
    """A repository of the project. With `git=False`, a folder that is used in place."""

    def __init__(self, project, folder, files, *, git=True):
        self.project, self.folder = project, folder / unique("repository")
        self.folder.mkdir()
        self.git = git
        self.write(files)
        url = f"file://{self.folder}" if git else str(self.folder)
        self.repository = project.post(
            "/repositories", {"name": self.folder.name, "git_url": url, "git_branch": "main"}
        )

    def write(self, files):
        for name, text in files.items():
            (self.folder / name).parent.mkdir(parents=True, exist_ok=True)
            (self.folder / name).write_text(text)
        if self.git:
            Repository(self.folder).commit({})

    def template(self, app="tofu", *, ask=False, workspace=None, group=None, arguments=None, options=None, **fields):
        if workspace:
            inventory = {"name": unique("workspace"), "type": f"{app}-workspace", "inventory": workspace}
            fields["inventory_id"] = self.project.post("/inventory", inventory)["id"]
        if group:
            fields["environment_id"] = self.project.post("/environment", {"name": unique("group"), **group})["id"]
        return self.project.template(
            app=app,
            repository_id=self.repository["id"],
            arguments=arguments and json.dumps(arguments),
            task_params={"auto_approve": not ask, "allow_destroy": True, **(options or {})},
            **fields,
        )

    def start(self, app="tofu", *, params=None, **fields):
        return self.project.start_task(self.template(app, **fields), params=params or {})

    def states(self, server):
        """The values in each state file that is not empty, by its path."""
        kept = f"runner/terraform/project-{self.project.id}/repository-{self.repository['id']}/state"
        root = server.data_dir / kept if self.git else self.folder
        files = (path for path in root.rglob("*.tfstate") if path.stat().st_size)
        return {str(path.relative_to(root)): inputs(json.loads(path.read_text())) for path in files}


def inputs(state):
    instances = (instance for resource in state["resources"] for instance in resource["instances"])
    return [given["value"] for instance in instances if (given := instance["attributes"]["input"])]


def variables(**values):
    return {"json": json.dumps(values)}


def secret(name, value):
    return {"secrets": [{"name": name, "secret": value, "type": "var", "operation": "create"}]}


def succeeds(task):
    task.reaches("success")
    return task.log()


def fails(task):
    task.reaches("error")
    return task.log()


def server_with_terraform(directory, database_url):
    env = {"PATH": program_path("opentofu", "terraform", "terragrunt")}
    with closing(Server(directory, env=env, database_url=database_url)) as server:
        yield server.start()


def plan_output(updates, destroys):
    """The `plan` output of a task whose plan has that many of each, with the destroys last."""
    actions = [["update"]] * updates + [["delete"]] * destroys
    changes = [{"address": f"aws_instance.web[{n}]", "change": {"actions": each}} for n, each in enumerate(actions)]
    text = "".join(f"  # {each['address']} will be changed\n      ~ name = {'x' * 200}\n\n" for each in changes)
    as_json = json.dumps({"resource_changes": changes}).encode()
    capture_plan(outputs := Outputs(), changed=True, as_json=as_json, text=text, secrets=[])
    return outputs.values["plan"]
