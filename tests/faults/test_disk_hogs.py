"""A task that fills the data disk is ended, and takes neither Stop, a restart nor its neighbours with it."""

import json
from contextlib import closing

import pytest

from tests.durability.probes import Probe
from tests.rest.helpers import until_exists
from tests.support.programs import program_path
from tests.support.runner import RemoteRunner, register
from tests.support.server import Server
from tests.support.terraform import VALUE, Configuration, fails, inputs, succeeds
from tests.support.waiting import eventually

FILLED = "it filled the runner's disk"
DEAF = "trap '' TERM;"
HOGS = {
    "fails by itself": "cat /dev/zero > big",
    "takes whatever comes free": f"{DEAF} while :; do cat /dev/zero >> big; sleep 0.01; done 2> /dev/null",
    "holds a deleted file": "exec 3> big; rm big; cat /dev/zero >&3; sleep 600",
    "writes many files": "for i in $(seq 200); do mkdir -p $i; head -c 1M /dev/zero > $i/part; done; sleep 600",
}
# Its state outgrows the page that the file has, and holds what must not be logged.
GATED = """
resource "terraform_data" "gated" {
  depends_on = [terraform_data.it]
  triggers_replace = sensitive(join("", [for each in range(1000) : "private-${each}"]))
  input = "gated"
  provisioner "local-exec" { command = "touch %s/began; until [ -e %s/go ]; do sleep 0.05; done" }
}
"""


@pytest.fixture
def server(on_a_small_disk, tmp_path):
    return on_a_small_disk(Server(tmp_path / "server", env={"PATH": program_path("opentofu", "terraform")}), 120)


def _applying(project, folder, app="tofu", **fields):
    folder.mkdir()
    code = Configuration(project, folder, {"main.tf": VALUE + GATED % (folder, folder)})
    task = code.start(app, **fields)
    eventually((folder / "began").exists)
    return code, task


def _states(server, code):
    kept = server.disk.path / f"runner/terraform/project-{code.project.id}/repository-{code.repository['id']}/state"
    return {path.name: sorted(inputs(json.loads(path.read_text()))) for path in kept.rglob("*.tfstate")}


def test_a_hog_is_ended_and_its_neighbours_are_not(server, tmp_path):
    project, other = server.admin.new_project(), server.admin.new_project()
    code, applying = _applying(other, tmp_path / "apply")
    modest = Probe(tmp_path / "modest", setup="head -c 8M /dev/zero > ~/own")
    beside = other.start_task(other.template(modest.script))
    modest.started()
    for kind, script in HOGS.items():
        error = project.run({"hog": project.task_node(script)}).ends()["error"]
        assert (error["reason"], FILLED in error["message"]) == ("error", True), kind
        assert server.disk.free_mb > 60, kind
    modest.open(), (tmp_path / "apply" / "go").touch()
    succeeds(beside), succeeds(applying)
    assert _states(server, code) == {"terraform.tfstate": ["first", "gated"]}

    hog = Probe(tmp_path / "hog")
    task = project.start_task(
        project.template(f"{hog.script.replace('exit 0', 'cd')} {HOGS['takes whatever comes free']}")
    )
    hog.started()
    server.kill()
    hog.open(), hog.dies()
    eventually(lambda: server.disk.free_mb > 60)
    server.start()
    assert FILLED in fails(task)


def test_of_two_that_share_the_disk_the_larger_is_ended(server, tmp_path):
    """Neither has half of what is in use, so their supervisors have to compare."""
    project = server.admin.new_project()
    (server.disk.path / "others").write_bytes(bytes(int(server.disk.free_mb - 45) << 20))
    smaller = Probe(tmp_path / "smaller", setup="head -c 15M /dev/zero > ~/own")
    spared = project.start_task(project.template(smaller.script))
    smaller.started()
    assert FILLED in fails(project.start_task(project.template("head -c 25M /dev/zero > own; sleep 600")))
    smaller.open()
    succeeds(spared)


def test_on_a_disk_with_no_byte_left_stop_works_and_state_is_saved_whole(server, tmp_path):
    project = server.admin.new_project()
    cases = {"tofu": {}, "terraform": {}, "tofu-json": {"arguments": {"apply": ["-json"]}}}
    applies = {name: _applying(project, tmp_path / name, name.split("-")[0], **more) for name, more in cases.items()}
    work, tidy = Probe(tmp_path / "work"), Probe(tmp_path / "tidy")
    run = project.run({"work": work.node(project)})
    alone = project.start_task(project.template(tidy.script))
    work.started(), tidy.started()

    server.disk.fill()
    run.stop(), alone.post("/stop")
    assert (run.ends()["status"], alone.ends()["status"]) == ("stopped", "stopped")
    for name, (code, task) in applies.items():
        server.disk.fill()
        (tmp_path / name / "go").touch()
        assert "private-999" not in fails(task), name
        assert _states(server, code) == {"terraform.tfstate": ["first", "gated"]}, name

    server.disk.fill()
    assert server.stop() == 0
    server.disk.fill()
    server.start()
    server.disk.make_room()
    assert "No changes" in succeeds(applies["tofu"][0].start())


def test_runaway_logs_are_cut_and_the_server_restarts(server, tmp_path):
    project = server.admin.new_project()
    registration = register(server.admin, project)
    with closing(RemoteRunner(tmp_path / "runner", server.url, registration["token"]).start()):
        script = f"yes | head -c 130M; touch {tmp_path}/printed; {until_exists(tmp_path / 'never')}"
        local = project.start_task(project.template(script))
        eventually((tmp_path / "printed").exists)
        remote = project.start_task(project.template("yes | head -c 130M", runner_tag=registration["tags"][0]))
        assert "the database's disk has too little room" in succeeds(remote)[-1000:]
    server.kill()
    server.start()
    local.post("/stop")
    local.reaches("stopped")
    assert "is cut here" in local.log()[-1000:]
    assert succeeds(project.start_task(project.template("seq 100000"))).endswith("\n100000\n")
