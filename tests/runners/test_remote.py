"""One runner serves these tests, through a proxy that can cut it off."""

import shutil

import pytest

from activities.runner.workdir import remove
from tests.apps.playbooks import ansible, play
from tests.support.client import chain
from tests.support.git import Repository, add_repository, script_template
from tests.support.runner import register
from tests.support.waiting import eventually


@pytest.fixture(scope="module")
def project(server):
    return server.admin.new_project()


@pytest.fixture(scope="module")
def registration(server, project):
    return register(server.admin, project, tags=["edge"])


@pytest.fixture(scope="module")
def runner(start_runner, registration):
    return start_runner(registration["token"])


def remote(project, script, **fields):
    return project.task_node(script, runner_tag="edge", **fields)


def held(folder):
    """A script that notes each launch, and ends once the file `go` is there."""
    return f"echo x >> {folder}/launches; echo begun; until [ -e {folder}/go ]; do sleep 0.05; done; echo done"


def jobs(runner):
    return [path for path in (runner.data_dir / "runner" / "jobs").iterdir() if path.is_dir()]


def launches(folder):
    return (folder / "launches").read_text().count("x")


def test_doctor_checks_programs_and_repositories_where_the_tasks_would_run(project, runner, tmp_path):
    bare = project.post("/environment", {"name": "bare", "env": f'{{"PATH": "{tmp_path}"}}'})["id"]
    gone = add_repository(project, f"file://{tmp_path}/gone")
    project.template(app="tofu", runner_tag="edge", repository_id=gone, environment_ids=[bare])
    failed = [finding for finding in project.post("/doctor")["findings"] if finding["status"] == "failed"]
    assert [finding["check"] for finding in failed] == ["program", "repository"]
    assert all(finding["hosts"][0].startswith('the runner "runner-') for finding in failed)


@pytest.mark.both_databases
def test_inputs_secrets_outputs_and_failures_cross_between_machines(server, project, runner):
    secret = {"name": "TOKEN", "secret": "hunter2-hunter2", "type": "env", "operation": "create"}
    group = project.post("/environment", {"name": "secrets", "secrets": [secret]})["id"]
    nodes = {
        "here": project.task_node("""echo "$HOME"; echo '{"size": 7}' > $SEMAPHORE_OUTPUTS_FILE"""),
        "there": remote(
            project,
            """echo "$HOME $1 $TOKEN ${#TOKEN} [$SIGNALBOX_RUNNER_TOKEN]"; head -c 3000000 /dev/zero | tr '\\0' x
            echo '{"answer": [42, null]}' > $SEMAPHORE_OUTPUTS_FILE""",
            environment_ids=[group],
            survey_vars=[{"name": "size", "title": "Size", "type": "int"}],
        ),
        "fails": remote(project, "echo oh no; exit 3"),
    }
    run = project.run(nodes, chain(*nodes))
    assert run.ends()["status"] == "failed"
    assert str(server.data_dir) in run.task("here").log()
    log = run.task("there").log()
    assert str(runner.data_dir) in log and "size=7" in log and " 15 []" in log and "hunter2" not in log
    assert "x" * 3_000_000 in log and "x" * 3_000_001 not in log
    assert run.task("there").outputs() == {"answer": [42, None]}
    assert run.task("fails").get()["exit_code"] == 3


def test_a_lost_answer_neither_strands_nor_repeats_a_task(project, runner, tmp_path):
    lost = [
        runner.proxy.lose_answer(holding=b'"job":{'),
        *(runner.proxy.lose_answer(to=to) for to in (b"log", b"last")),
    ]
    task = project.start_task(remote(project, held(tmp_path))["template_id"])
    task.logs("begun")
    (tmp_path / "go").touch()
    assert task.ends()["status"] == "success"
    assert all(event.wait(10) for event in lost)
    assert (launches(tmp_path), task.log().count("begun"), task.log().count("done")) == (1, 1, 1)
    eventually(lambda: not jobs(runner))


def test_stop_and_a_timeout_leave_no_process(project, runner):
    stubborn = remote(project, "trap '' TERM; echo begun; sleep 600", stop_grace_seconds=600)
    run = project.run({"late": {**remote(project, "sleep 600"), "timeout_seconds": 1}})
    task = project.start_task(stubborn["template_id"])
    task.logs("begun")
    task.post("/stop")
    assert run.task("late").ends()["reason"] == "timeout"
    assert task.get()["status"] == "stopping"
    task.post("/stop", {"force": True})
    assert task.ends()["status"] == "stopped"
    assert not runner.task_processes()


def test_cut_off_and_restarted_it_finishes_one_task_and_kills_the_one_that_was_stopped(project, runner, tmp_path):
    finishing = project.run({"a": remote(project, held(tmp_path))})
    stopped = project.run({"a": remote(project, "echo begun; sleep 600")})
    (folder := tmp_path / "wiped").mkdir()
    wiped = project.run({"a": remote(project, f"echo wiped; {held(folder)}")})
    for run in (finishing, stopped, wiped):
        run.task("a").logs("begun")
    runner.proxy.cut()
    runner.kill()
    shutil.rmtree(next(path for path in jobs(runner) if "wiped" in path.with_suffix(".log").read_text()))
    runner.launch()
    (tmp_path / "go").touch()
    (folder / "go").touch()
    stopped.stop(force=True)
    assert stopped.ends()["status"] == "stopped"
    assert "may run on" in stopped.task("a").log()
    task = finishing.task("a").get()
    assert task["status"] == "running" and "unreachable" in task["why"] and finishing.nodes()["a"]["why"] == task["why"]
    assert runner.task_processes()
    runner.proxy.mend()
    assert finishing.ends()["status"] == "success"
    assert launches(tmp_path) == 1 and finishing.task("a").log().endswith("begun\ndone\n")
    assert wiped.task("a").ends()["reason"] == "lost" and launches(folder) == 1
    eventually(lambda: not runner.task_processes() and not jobs(runner))
    assert stopped.task("a").get()["status"] == "stopped"


def test_it_launches_nothing_until_the_server_knows_that_it_has_the_job(project, runner, tmp_path):
    """Or the job would come as new again, if the runner died before its next poll and lost its files."""
    lost = runner.proxy.lose_answer(to=b"/received")
    task = project.run({"a": remote(project, held(tmp_path))}).task("a")
    task.logs("begun")
    assert lost.is_set()
    runner.kill()
    for path in runner.data_dir.glob("runner/jobs/*"):
        remove(path)
    runner.start()
    assert (task.ends()["reason"], launches(tmp_path), runner.task_processes()) == ("lost", 1, [])


def test_a_commit_is_looked_up_where_its_task_would_run(project, runner, tmp_path):
    repository = Repository(tmp_path / "repository", {"run.sh": "true"})

    def approved_deploy(tag):
        nodes = {
            "gate": {"kind": "approval"},
            "deploy": {"template_id": script_template(project, repository.url, runner_tag=tag)},
        }
        return project.run(nodes, chain("gate", "deploy"))

    stranded, run, seen = approved_deploy("nowhere"), approved_deploy("edge"), repository.head
    assert 'No runner with the tag "nowhere"' in stranded.reaches("gate", "waiting")["why"]
    eventually(lambda: run.get("/approvals"))
    repository.commit({"run.sh": "false"})
    run.decide("gate")
    assert (run.ends()["status"], run.task("deploy").get()["commit_hash"]) == ("success", seen)
    assert stranded.get("/approvals") == []
    stranded.stop()


def test_the_role_that_it_finds_goes_into_the_manifest(project, runner, tmp_path):
    role = Repository(tmp_path / "role", {"meta/main.yml": "dependencies: []"})
    site = Repository(tmp_path / "site", {"requirements.yml": f"- git+{role.url},main", "site.yml": play()})
    source = add_repository(project, site.url)
    run = project.run(
        {"play": {"template_id": ansible(project, repository_id=source, playbook="site.yml", runner_tag="edge")}}
    )
    run.task("play").reaches("success")
    assert run.get("/manifest")["requirements"] == {f"{role.url} main": role.head}
