"""Terraform, OpenTofu and Terragrunt, through REST. One server serves them all, and one test restarts it."""

import json
import shutil
import threading
import time
from contextlib import suppress
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

import psutil
import pytest

from tests.support.programs import program_directory
from tests.support.terraform import (
    PRINTS_VALUE,
    VALUE,
    Configuration,
    fails,
    inputs,
    secret,
    server_with_terraform,
    succeeds,
    variables,
)
from tests.support.waiting import eventually

APPS = ["tofu", "terraform", "terragrunt"]
FILES = {"main.tf": VALUE, "terragrunt.hcl": ""}
SLOW = """
resource "terraform_data" "slow" {
  depends_on = [terraform_data.it]
  provisioner "local-exec" { command = "echo began-$((1+1)); until [ -e %s ]; do sleep 0.1; done" }
}
"""


@pytest.fixture(scope="module")
def server(tmp_path_factory, new_database_url):
    yield from server_with_terraform(tmp_path_factory.mktemp("terraform"), new_database_url())


@pytest.fixture
def configure(project, tmp_path):
    return lambda files=FILES, **options: Configuration(project, tmp_path, files, **options)


def backend(kind, **settings):
    lines = "".join(f'    {name} = "{value}"\n' for name, value in settings.items())
    return f'terraform {{\n  backend "{kind}" {{\n{lines}  }}\n}}\n'


def is_wrapper(process):
    with suppress(psutil.NoSuchProcess):
        return "wrapper.main" in " ".join(process.cmdline())


class StateServer(BaseHTTPRequestHandler):
    """Terraform's `http` backend."""

    def answer(self, status=200, body=b""):
        self.send_response(status)
        self.send_header("Content-Length", str(len(body)))
        self.end_headers()
        self.wfile.write(body)

    def body(self):
        return self.rfile.read(int(self.headers["Content-Length"]))

    def do_GET(self):
        self.answer(200 if self.server.state else 404, self.server.state)

    def do_POST(self):
        state = self.body()
        self.server.accepting.wait()
        if not self.server.refusing:
            self.server.state = state
        self.answer(400 if self.server.refusing else 200)

    def do_LOCK(self):
        info, held = self.body(), self.server.lock
        self.server.lock = held or info
        self.answer(423 if held else 200, held)

    def do_UNLOCK(self):
        self.body()
        self.server.lock = b""
        self.answer()

    def log_message(self, *_):
        pass


@pytest.fixture
def remote():
    with ThreadingHTTPServer(("127.0.0.1", 0), StateServer) as http:
        http.state, http.lock, http.refusing, http.accepting = b"", b"", False, threading.Event()
        http.accepting.set()
        url = f"http://127.0.0.1:{http.server_port}/state"
        http.block = backend("http", address=url, lock_address=url, unlock_address=url)
        threading.Thread(target=http.serve_forever, args=(0.02,), daemon=True).start()
        yield http
        http.accepting.set()
        http.shutdown()


@pytest.mark.parametrize("app", APPS)
def test_waits_applies_and_destroys_with_state_that_outlives_the_checkout(server, configure, app):
    code = configure({f"infra/{name}": text for name, text in FILES.items()})
    task = code.start(app, playbook="infra", ask=True)
    task.reaches("waiting_confirmation")
    assert "1 to add" in task.log() and code.states(server) == {}
    task.post("/confirm")
    succeeds(task)
    assert code.states(server) == {"infra/terraform.tfstate": ["first"]}
    assert "No changes" in succeeds(code.start(app, playbook="./infra/", ask=True))
    assert "1 destroyed" in succeeds(code.start(app, playbook="infra", params={"destroy": True}))
    assert code.states(server) == {"infra/terraform.tfstate": []}


def test_a_restart_keeps_the_plan_that_was_shown(server, configure):
    code = configure()
    task = code.start(ask=True)
    task.reaches("waiting_confirmation")
    code.write({"main.tf": VALUE.replace("first", "never shown")})
    server.kill()
    server.start()
    assert task.get()["status"] == "waiting_confirmation"
    task.post("/confirm")
    assert succeeds(task).count("1 to add") == 1
    assert code.states(server) == {"terraform.tfstate": ["first"]}


def test_reject_stop_and_timeout_end_a_wait_without_applying(server, project, configure):
    code = configure()
    node = {"template_id": code.template(ask=True)}
    began = time.monotonic()
    rejected, stopped = project.run({"it": node}), project.run({"it": node})
    rejected.task("it").reaches("waiting_confirmation")
    stopped.task("it").reaches("waiting_confirmation")
    # Long enough to get as far as the wait, however busy the machine is.
    late = project.run({"it": {**node, "timeout_seconds": int(2 * (time.monotonic() - began)) + 2}})
    rejected.task("it").post("/reject")
    stopped.task("it").post("/stop")
    assert rejected.reaches("it", "failed")["reason"] == "rejected" and "rejected" in fails(rejected.task("it"))
    stopped.task("it").reaches("stopped")
    assert late.reaches("it", "failed")["reason"] == "timeout" and "while its plan waited" in fails(late.task("it"))
    assert code.states(server) == {}


def test_a_stale_or_altered_plan_is_not_applied(server, configure):
    code = configure()
    stale, altered = code.start(ask=True), code.start(ask=True)
    stale.reaches("waiting_confirmation")
    altered.reaches("waiting_confirmation")
    succeeds(code.start(group=variables(value="meanwhile")))
    stale.post("/confirm")
    assert "Saved plan is stale" in (log := fails(stale)) and log.count("to add") == 1
    (plan,) = eventually(lambda: len(found := [*server.data_dir.glob("runner/jobs/*/plan.tfplan")]) == 1 and found)
    plan.write_bytes(plan.read_bytes() + b"\0")
    altered.post("/confirm")
    assert "has changed since it was shown" in fails(altered)
    assert code.states(server) == {"terraform.tfstate": ["meanwhile"]}


@pytest.mark.parametrize("app", APPS)
def test_variables_go_in_and_outputs_come_out(project, configure, app):
    main = """
    variable "any" {}
    variable "listed" { type = list(string) }
    variable "text" { type = string }
    variable "staged" {}
    variable "token" {}
    variable "passing" { ephemeral = true }
    resource "terraform_data" "it" {
      provisioner "local-exec" { command = "echo '{\\"own\\": \\"file\\"}' > $SEMAPHORE_OUTPUTS_FILE" }
    }
    output "given" { value = [var.any, var.listed, var.text, var.staged, length(var.token)] }
    output "big" { value = 123456789012345678901234567890 }
    output "own" { value = "captured" }
    output "leak" { value = var.token }
    output "größe" { value = 1 }
    output "huge" { value = format("%40000s", "") }
    output "hidden" {
      value     = upper("not for the log")
      sensitive = true
    }
    """
    code = configure({**FILES, "main.tf": main, "z.auto.tfvars": 'text = "tfvars"'})
    given = variables(any={"a": [1, True, None]}, listed='["x"]', text="[${as it is}", passing="p", undeclared="[1]")
    arguments = {"default": ["-var", "staged=yes", "-parallelism=2"], "init": ["-no-color"], "apply": ["-no-color"]}
    template = code.template(app, group=given | secret("token", "s3cret-token"), arguments=arguments)
    task = project.run({"it": {"template_id": template}}).task("it")
    log = succeeds(task)
    assert "s3cret-token" not in log and "NOT FOR THE LOG" not in log
    assert json.loads(task.get()["artifacts"]) == {
        "values": {
            "own": "file",
            "big": 123456789012345678901234567890,
            "given": [{"a": [1, True, None]}, ["x"], "[${as it is}", "yes", 12],
        },
        "skipped": {"größe": "invalid_name", "hidden": "sensitive", "huge": "too_large", "leak": "sensitive"},
    }


@pytest.mark.parametrize("app", APPS)
def test_a_secret_beats_tfvars(server, configure, app):
    structured = {
        "more.tf": 'variable "text" {}\n/*\nvariable "gone" {}\n*/\n'
        'resource "terraform_data" "more" { input = "${var.text} ${var.listed[1]}" }',
        "more.tf.json": json.dumps({"variable": {"listed": {"type": "list(string)"}}}),
        "own.tfvars": 'listed = ["a", "changeme"]',
    }
    code = configure({**FILES, **structured, "terraform.tfvars": 'value = "changeme"\ntext = "changeme"'})
    text = '{\n  "it\'s": "s3cret\\n`a` $(b)"\n}'
    given = {"value": 's3cret "${as it is}"', "text": text, "listed": '["a", "s3cret item"]', "gone": "[]"}
    group = {"secrets": [secret(name, value)["secrets"][0] for name, value in given.items()]}
    assert "s3cret" not in succeeds(code.start(app, group=group, arguments=["-var-file", "own.tfvars"]))
    assert code.states(server) == {"terraform.tfstate": [given["value"], f"{text} s3cret item"]}


def test_a_secret_fills_a_list_and_is_not_shown_where_it_does_not_fit(configure):
    code = configure({"main.tf": 'variable "value" { type = list(string) }'})
    fitting, other = (code.start(group=secret("value", text)) for text in ('["s3cret"]', "s3cret <é> \\\ns3cret"))
    assert "s3cret" not in succeeds(fitting) + fails(other)


def test_a_plan_whose_secret_is_replaced_is_not_applied(server, project, configure):
    code = configure()
    task = project.start_task(template := code.template("terraform", ask=True, group=secret("value", "s3cret-old")))
    task.reaches("waiting_confirmation")
    path = f"/environment/{project.get(f'/templates/{template}')['environment_id']}"
    group = project.get(path)
    project.put(path, {**group, "secrets": [{**group["secrets"][0], "secret": "s3cret-new", "operation": "update"}]})
    task.post("/confirm")
    assert "s3cret" not in (log := fails(task)) and "has changed since the plan" in log
    assert code.states(server) == {}


def test_a_credential_that_is_replaced_while_the_plan_waits_stays_masked(project, configure):
    code = configure({"main.tf": VALUE + PRINTS_VALUE})
    given = {
        "secrets": [{**secret("LOGIN", "s3cret-old")["secrets"][0], "type": "env"}],
        **variables(value="s3cret-old"),
    }
    run = project.run({"it": {"template_id": (template := code.template(ask=True, group=given))}})
    (task := run.task("it")).reaches("waiting_confirmation")
    group = project.get(path := f"/environment/{project.get(f'/templates/{template}')['environment_id']}")
    project.put(path, {**group, "secrets": [{**group["secrets"][0], "secret": "s3cret-new", "operation": "update"}]})
    task.post("/confirm")
    assert "s3cret" not in (log := succeeds(task)) and "it is ********" in log
    assert json.loads(task.get()["artifacts"]) == {"values": {}, "skipped": {"value": "sensitive"}}


@pytest.mark.parametrize("app", ["tofu", "terragrunt"])
def test_a_plan_node_describes_its_plan(server, project, configure, app):
    many = 'resource "terraform_data" "many" {\n count = 40\n input = format("%1000s", "é")\n}'
    code = configure({**FILES, "many.tf": many})
    template = code.template(app, group=secret("value", "s3cret-token"))
    task = project.run({"it": {"template_id": template, "task_params": {"params": {"plan": True}}}}).task("it")
    succeeds(task)
    text = (outputs := task.outputs()).pop("plan")
    assert outputs == {"changed": True, "add": 41, "change": 0, "destroy": 0}
    assert '"********"' in text and "\x1b" not in text and "cut here" in text[-60:] and len(text) > 30_000
    assert code.states(server) == {}


def test_what_would_risk_the_state_is_refused(server, configure):
    hcl = 'terraform {\n extra_arguments "it" {\n commands = ["apply"]\n arguments = ["-lock=false"]\n }\n}'
    code = configure(
        {**FILES, "terragrunt.hcl": hcl, "empty/note": "", "out/main.tf": backend("local", path="../../s")}
    )
    locking = "state locking is always on"
    cases = [
        (code.start(arguments=["-lock=false"]), locking),
        (code.start(arguments={"apply": ["--lock=0"]}), locking),
        (code.start(group={"env": json.dumps({"TF_CLI_ARGS_apply": "-no-color '-lock'=F"})}), locking),
        (code.start("terragrunt"), locking),
        (code.start(arguments=["-state=mine"]), '"-state" is refused'),
        (code.start(arguments={"init": ["-force-copy"]}), '"-force-copy" is refused'),
        (code.start(arguments={"apply": ["-target", "a.b"]}), "shapes the plan"),
        (code.start(arguments={"plna": ["-destroy"]}), "is not a stage"),
        (code.start(options={"override_backend": True}), "no built-in state backend"),
        (code.start(playbook="empty"), "holds no configuration files"),
        (code.start(playbook="out"), "leads out of the repository"),
        (code.start(workspace="a/b"), "cannot be the name of a workspace"),
        *((code.start(app, group={"env": '{"PATH": "/nonexistent"}'}), "from conda-forge") for app in APPS),
    ]
    for task, sentence in cases:
        assert sentence in fails(task).splitlines()[-1], task.log()
    assert code.states(server) == {}


@pytest.mark.parametrize("app", APPS)
def test_local_backends_and_workspaces_are_kept_apart(server, configure, app):
    blocks = {"bare": backend("local"), "path": backend("local", path="../states/it.tfstate"), "none": ""}
    files = {f"{unit}/{name}": text for unit in blocks for name, text in {**FILES, "backend.tf": blocks[unit]}.items()}
    code = configure(files)
    tasks = [code.start(app, playbook=unit) for unit in ("bare", "path")]
    tasks.append(code.start(app, playbook="none", workspace="staging"))
    for task in tasks:
        succeeds(task)
    paths = "bare/terraform.tfstate", "states/it.tfstate", "none/terraform.tfstate.d/staging/terraform.tfstate"
    assert code.states(server) == {path: ["first"] for path in paths}


@pytest.mark.parametrize("app", ["tofu", "terragrunt"])
def test_committed_state_is_read_once(server, configure, app):
    folder = configure(git=False)
    succeeds(folder.start(app))
    code = configure({**FILES, "terraform.tfstate": (folder.folder / "terraform.tfstate").read_text()})
    template = code.template(app, group=variables(value="second"))
    assert "0 added, 1 changed" in succeeds(code.project.start_task(template))
    assert "No changes" in succeeds(code.project.start_task(template))
    assert code.states(server) == {"terraform.tfstate": ["second"]}


def test_tasks_in_one_folder_keep_their_own_workspaces(server, configure):
    code = configure(git=False)
    tasks = {name: code.start(ask=True, workspace=name, group=variables(value=name)) for name in ("default", "blue")}
    for task in tasks.values():
        task.reaches("waiting_confirmation")
    for task in tasks.values():
        task.post("/confirm")
        succeeds(task)
    assert code.states(server) == {
        "terraform.tfstate": ["default"],
        "terraform.tfstate.d/blue/terraform.tfstate": ["blue"],
    }
    assert not (code.folder / ".terraform").exists()


def test_state_in_terragrunts_own_cache_is_not_passed_over(configure):
    code = configure({**FILES, ".terragrunt-cache/a/b/terraform.tfstate": '{"resources": [{}]}'}, git=False)
    assert "There is state in Terragrunt's cache" in fails(code.start("terragrunt"))


def test_terragrunt_reads_a_dependencys_kept_state_or_refuses(server, configure):
    root = 'remote_state {\n backend = "local"\n config = { path = "${get_terragrunt_dir()}/terraform.tfstate" }\n}\n'
    needs = 'dependency "it" {\n config_path = "../%s"\n mock_outputs = { value = "mock" }\n}\n'
    needs += "inputs = { value = dependency.it.outputs.value }\n"
    units = {"base": root, "app": needs % "base", "plain": "", "blind": needs % "plain"}
    files = {f"{unit}/terragrunt.hcl": f'terraform {{ source = "../module" }}\n{text}' for unit, text in units.items()}
    generate = 'generate = { path = "backend.tf", if_exists = "overwrite" }\n config ='
    files["base/terragrunt.hcl"] = files["base/terragrunt.hcl"].replace("config =", generate)
    code = configure({**files, "module/main.tf": VALUE})
    blind = code.start("terragrunt", playbook="blind")
    succeeds(code.start("terragrunt", playbook="base", group=variables(value="handed on")))
    succeeds(code.start("terragrunt", playbook="app"))
    assert "dependency has local state at a relative path" in fails(blind)
    assert code.states(server) == {"base/terraform.tfstate": ["handed on"], "app/terraform.tfstate": ["handed on"]}


def test_a_new_url_or_backend_needs_reconfigure(server, project, configure, remote):
    code = configure()
    template = code.template()
    succeeds(project.start_task(template))
    code.folder = shutil.copytree(code.folder, code.folder.with_name("moved"))
    project.put(f"/repositories/{code.repository['id']}", {**code.repository, "git_url": f"file://{code.folder}"})
    assert "was written for the repository" in fails(project.start_task(template))
    assert "No changes" in succeeds(project.start_task(template, params={"reconfigure": True, "upgrade": True}))
    code.write({"backend.tf": remote.block})
    assert "or backend has changed" in fails(project.start_task(template))
    succeeds(project.start_task(template, params={"reconfigure": True}))
    assert inputs(json.loads(remote.state)) == ["first"]


def test_state_that_the_backend_would_not_take_is_kept(server, configure, remote):
    code = configure({**FILES, "backend.tf": remote.block})
    remote.refusing = True
    assert "could not be saved is kept in" in fails(code.start())
    ((path, values),) = code.states(server).items()
    assert path.startswith("errored.tfstate.d/default/") and values == ["first"]
    assert "An earlier apply could not save its state" in fails(code.start())


@pytest.mark.parametrize("app", ["tofu", "terraform"])
def test_stop_saves_the_state_and_frees_the_lock_for_a_waiting_plan(server, configure, tmp_path, app):
    code = configure({"main.tf": VALUE + SLOW % (tmp_path / "never")})
    task = code.start(app)
    task.logs("began-2")
    waiting = code.start(app, params={"plan": True})
    waiting.logs("Acquiring state lock")
    task.post("/stop")
    task.reaches("stopped")
    assert task.log().count("Interrupt received") == 1 and "Two interrupts" not in task.log()
    assert "terraform_data.it: Refreshing state" in succeeds(waiting)
    assert code.states(server) == {"terraform.tfstate": ["first"]}


def test_a_lost_apply_saves_its_state_and_frees_the_lock(server, configure, remote, tmp_path):
    code = configure({**FILES, "slow.tf": SLOW % (tmp_path / "never"), "backend.tf": remote.block})
    task = code.start()
    task.logs("began-2")
    (wrapper,) = (process for process in server.task_processes() if is_wrapper(process))
    wrapper.parent().kill()
    assert "The task is lost" in fails(task)
    assert inputs(json.loads(remote.state)) == ["first"] and not remote.lock


def test_terragrunt_does_not_add_a_second_interrupt(configure, remote, tmp_path):
    code = configure({**FILES, "slow.tf": SLOW % (tmp_path / "never"), "backend.tf": remote.block})
    tofu = json.dumps({"TG_TF_PATH": str(program_directory("opentofu") / "tofu")})
    task = code.start("terragrunt", group={"env": tofu})
    task.logs("began-2")
    remote.accepting.clear()
    task.post("/stop")
    task.logs("Interrupt received")
    # Terragrunt forwards the signal after 15 seconds and says nothing of it, so only the clock can tell.
    forwarded = time.monotonic() + 16
    eventually(lambda: time.monotonic() > forwarded)
    assert task.get()["status"] == "stopping"
    remote.accepting.set()
    task.reaches("stopped")
    assert "Two interrupts" not in task.log()
    assert inputs(json.loads(remote.state)) == ["first"] and not remote.lock
