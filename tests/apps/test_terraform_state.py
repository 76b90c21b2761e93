"""State that changes its place, is encrypted, or lies with a service that runs the plans itself."""

import json
import shutil
import ssl
import threading

import pytest

from tests.support.git import Authority
from tests.support.http_mock import HttpMock, Reply
from tests.support.terraform import VALUE, Configuration, fails, secret, server_with_terraform, succeeds, variables

LEFT_BEHIND = "state is still in"
MIGRATE = json.dumps({"init": ["-migrate-state"]})
PASSPHRASE = "correct horse battery staple"
ENCRYPTED = """
variable "passphrase" { sensitive = true }
terraform {
  encryption {
    key_provider "pbkdf2" "it" {
      passphrase = var.passphrase
      iterations = 200000
    }
    method "aes_gcm" "it" { keys = key_provider.pbkdf2.it }
    state { method = method.aes_gcm.it }
    plan { method = method.aes_gcm.it }
  }
}
"""


@pytest.fixture(scope="module")
def server(tmp_path_factory, new_database_url):
    yield from server_with_terraform(tmp_path_factory.mktemp("state"), new_database_url())


@pytest.fixture
def configure(project, tmp_path):
    return lambda files, **options: Configuration(project, tmp_path, files, **options)


def edit(project, template, **fields):
    project.put(f"/templates/{template}", {**project.get(f"/templates/{template}"), **fields})


def test_a_renamed_directory_is_refused_until_its_state_is_moved(server, project, configure):
    code = configure({"old/main.tf": VALUE, "new/main.tf": VALUE})
    renamed, forgotten = code.template(playbook="old", allow_override_args_in_task=True), code.template(playbook="old")
    succeeds(project.start_task(renamed))
    edit(project, renamed, playbook="new")
    for _ in range(2):
        assert LEFT_BEHIND in fails(project.start_task(renamed)).splitlines()[-1]
    assert code.states(server) == {"old/terraform.tfstate": ["first"]}
    assert "No changes" in succeeds(project.start_task(renamed, arguments=MIGRATE))
    assert code.states(server) == {"new/terraform.tfstate": ["first"]}
    assert "has been moved to" in fails(project.start_task(forgotten))
    edit(project, forgotten, playbook="new")
    assert "No changes" in succeeds(project.start_task(forgotten))


def test_state_is_never_moved_over_another_and_can_be_left_behind(server, project, configure):
    code = configure({"a/main.tf": VALUE, "b/main.tf": VALUE})
    template = code.template(playbook="a", allow_override_args_in_task=True)
    succeeds(project.start_task(template))
    succeeds(project.start_task(template, playbook="b", environment=json.dumps({"value": "other"})))
    edit(project, template, playbook="b")
    assert "already holds another" in fails(project.start_task(template, arguments=MIGRATE))
    for params in ({"reconfigure": True}, {}):
        succeeds(project.start_task(template, params={**params, "plan": True}))
    assert code.states(server) == {"a/terraform.tfstate": ["first"], "b/terraform.tfstate": ["other"]}


@pytest.mark.parametrize("change", ["repository", "folder", "workspace"])
def test_whatever_else_the_place_depends_on(server, project, configure, change):
    code = configure({"main.tf": VALUE})
    template = code.template(workspace="blue")
    succeeds(project.start_task(template))
    if change == "repository":
        edit(project, template, repository_id=configure({"main.tf": VALUE}).repository["id"])
    elif change == "folder":
        project.put(f"/repositories/{code.repository['id']}", {**code.repository, "git_url": str(code.folder)})
    else:
        path = f"/inventory/{project.get(f'/templates/{template}')['inventory_id']}"
        project.put(path, {**project.get(path), "inventory": "green"})
    assert LEFT_BEHIND in fails(project.start_task(template))
    edit(project, template, arguments=MIGRATE)
    assert "No changes" in succeeds(project.start_task(template))
    assert "terraform.tfstate.d/blue/terraform.tfstate" not in code.states(server)


def test_a_folder_that_is_renamed_with_its_state_needs_nothing(project, configure):
    code = configure({"old/main.tf": VALUE}, git=False)
    succeeds(project.start_task(template := code.template(playbook="old")))
    shutil.move(code.folder / "old", code.folder / "new")
    edit(project, template, playbook="new")
    assert "No changes" in succeeds(project.start_task(template))


@pytest.mark.parametrize(
    "given",
    [
        {"arguments": ["-var-file", "own.tfvars"]},
        {"arguments": {"plan": ["-var-file=wrong.tfvars"]}, "group": variables(passphrase=PASSPHRASE)},
        {"group": secret("passphrase", f"[{PASSPHRASE}")},
    ],
    ids=["file", "variable", "secret"],
)
def test_every_command_has_the_passphrase_of_encrypted_state(server, project, configure, given):
    wrong = 'passphrase = "not the one that the state has"'
    files = {"own.tfvars": f'passphrase = "{PASSPHRASE}"', "wrong.tfvars": wrong, "terraform.tfvars": wrong}
    code = configure({**files, "main.tf": VALUE + ENCRYPTED})
    node = {"template_id": code.template(workspace="blue", **given)}
    nodes = {
        "plan": {**node, "task_params": {"params": {"plan": True}}},
        "apply": {**node, "config": {"apply_plan_of": "plan"}},
        "again": node,
    }
    run = project.run(nodes, [("plan", "apply"), ("apply", "again")])
    assert "horse" not in "".join(succeeds(run.task(key)) for key in nodes)
    assert run.task("plan").outputs()["add"] == 1 and "No changes" in run.task("again").log()
    assert run.task("apply").outputs() == run.task("again").outputs() == {"value": "first"}
    (state,) = server.data_dir.glob(f"runner/terraform/project-{project.id}/*/state/*/blue/terraform.tfstate")
    assert "encrypted_data" in json.loads(state.read_text())


@pytest.fixture
def remote_execution(tmp_path):
    """The calls of HCP Terraform's API that the `remote` backend makes before it plans."""
    authority, service = Authority(tmp_path), HttpMock(0)
    context = ssl.SSLContext(ssl.PROTOCOL_TLS_SERVER)
    context.load_cert_chain(authority.server_file)
    service.socket = context.wrap_socket(service.socket, server_side=True)

    def document(kind, **attributes):
        return Reply(200, {"data": {"id": "it", "type": kind, "attributes": attributes}})

    remote = {"name": "app", "operations": True, "execution-mode": "remote", "terraform-version": "latest"}
    service.otherwise = Reply(404)
    service.replies = {
        "/.well-known/terraform.json": Reply(200, {"tfe.v2.1": "/api/v2/", "state.v2": "/api/v2/"}),
        "/api/v2/ping": Reply(204, headers={"TFP-API-Version": "2.6"}),
        "/api/v2/organizations/acme/entitlement-set": document("entitlement-sets", operations=True),
        "/api/v2/organizations/acme/workspaces/app": document(
            "workspaces", **remote, permissions={"can-queue-run": True}
        ),
    }
    threading.Thread(target=service.serve_forever, args=(0.01,), daemon=True).start()
    with service:
        yield f"127.0.0.1:{service.server_port}", {"SSL_CERT_FILE": str(authority.ca_file)}
        service.shutdown()


@pytest.mark.parametrize("app", ["tofu", "terraform"])
def test_remote_execution_is_refused_with_the_way_out(configure, remote_execution, app):
    host, env = remote_execution
    settings = f'hostname = "{host}"\n organization = "acme"\n token = "it"\n workspaces {{ name = "app" }}'
    code = configure({"main.tf": f'{VALUE}terraform {{\n backend "remote" {{\n {settings}\n }}\n}}'})
    log = fails(code.start(app, group={"env": json.dumps(env), **variables(value="second")}))
    assert "Set the workspace's execution mode to local" in log.splitlines()[-1], log
