"""Whatever becomes of a job's files while the server is down, its task is not launched twice."""

import asyncio
import fcntl
import json
import os
import shutil
import subprocess
from contextlib import closing
from pathlib import Path
from unittest.mock import AsyncMock

import pytest

from activities.runner.job import Job
from activities.runner.runner import Runner
from activities.runner.workdir import remove
from tests.durability.probes import is_alive
from tests.support.git import Repository, add_repository
from tests.support.programs import program_path
from tests.support.terraform import VALUE, Configuration
from tests.support.waiting import eventually

NOTES_ITS_FOLDER = 'dirname "$HOME" > folder'


def _delete_everything(folder):
    for path in folder.parent.glob(f"{folder.name}*"):
        remove(path)


def _drop_the_last_command(folder):
    journal = folder.with_suffix(".journal")
    os.truncate(journal, journal.read_bytes().index(b'["script"'))


DAMAGES = {
    "its folder is deleted": shutil.rmtree,
    "all its files are deleted": _delete_everything,
    "its journal is deleted": lambda folder: folder.with_suffix(".journal").unlink(),
    "its journal is emptied": lambda folder: os.truncate(folder.with_suffix(".journal"), 0),
    "its journal ends after the checkout": _drop_the_last_command,
}


def test_a_begun_task_whose_files_are_damaged_is_lost_and_ended(start_server, probe, tmp_path):
    server = start_server()
    project, cases = server.admin.new_project(), {}
    repository = add_repository(project, Repository(tmp_path / "code", {"empty": ""}).url)
    for damage in DAMAGES:
        for has_ended in (False, True):
            work = probe(setup=NOTES_ITS_FOLDER)
            template = project.template(work.script, repository_id=repository, stop_grace_seconds=1)
            cases[damage, has_ended] = work, project.start_task(template)
    untouched = probe()
    neighbour = project.start_task(project.template(untouched.script))
    for work in (untouched, *(work for work, _ in cases.values())):
        work.started()

    server.kill()
    for (damage, has_ended), (work, _) in cases.items():
        folder = Path(*work.lines("folder"))
        if has_ended:
            work.open()
            with open(folder.with_suffix(".journal")) as journal:
                fcntl.flock(journal, fcntl.LOCK_EX)
        DAMAGES[damage](folder)
    server.start()

    # A supervisor that is alive appends its result to a shortened journal, which must not make that whole again.
    cases["its journal is emptied", False][0].open()
    cases["its journal ends after the checkout", False][0].open()
    for case, (work, task) in cases.items():
        assert (task.ends()["reason"], work.launches, is_alive(work.started())) == ("lost", 1, False), case
    untouched.open()
    assert (neighbour.ends()["status"], untouched.launches) == ("success", 1)
    eventually(lambda: not list(server.data_dir.glob("runner/jobs/*")))


def test_with_all_jobs_deleted_a_plan_that_awaited_its_confirmation_is_lost_too(start_server, probe, tmp_path):
    server = start_server(env={"PATH": program_path("opentofu")})
    project, work = server.admin.new_project(), probe()
    code = Configuration(project, tmp_path, {"main.tf": VALUE})
    planned, running = code.start(ask=True), project.start_task(project.template(work.script))
    planned.reaches("waiting_confirmation"), work.started()
    server.kill()
    shutil.rmtree(server.data_dir / "runner" / "jobs")
    server.start()
    planned.post("/confirm")
    assert [task.ends()["reason"] for task in (planned, running)] == ["lost", "lost"]
    assert (planned.log().count("to add"), code.states(server), work.launches) == (1, {}, 1)


async def test_a_folder_that_is_deleted_under_a_running_server_gives_no_success_without_outputs(tmp_path, probe):
    work, reporter = probe(), AsyncMock()
    with closing(Runner(tmp_path / "runner", {"PATH": os.environ["PATH"]})) as runner:
        job = Job(key="job", app="bash", script=work.script, gives_outputs=True)
        running = asyncio.create_task(runner.run(job, reporter))
        await asyncio.to_thread(work.started)
        shutil.rmtree(tmp_path / "runner/jobs/job")
        work.open()
        await running
    assert reporter.finish.call_args.args[0].reason == "lost"


# All that the earlier supervisor did with a job's files. It has them open, and looks for the stop mark by its path.
OLD_SUPERVISOR = """
    exec 3>> journal >> log
    flock 3
    printf '\\n["script", {"started": true}]\\n' >&3
    echo before
    until [ -e ../../../gate ] || [ -e stop ]; do sleep 0.05; done
    echo after
    [ -e stop ] && cut='"stopped"' || cut=null
    printf '\\n["script", {"ended": true, "code": 0, "cut": %s}]\\n' "$cut" >&3
"""


@pytest.mark.parametrize("is_stopped", [False, True])
async def test_a_job_that_runs_in_the_old_layout_is_picked_up(tmp_path, is_stopped):
    (folder := tmp_path / "runner/jobs/job").mkdir(parents=True)
    (folder.parent / "runner-0123456789ab").touch()
    (folder.parent / "job.sealed").write_text(f"\n{json.dumps(['checkout:repository', {'commit_hash': 'abc'}])}\n")
    source = {"repository_id": 1, "url": "file:///gone", "branch": ""}
    job = Job(key="job", received=True, app="bash", script="echo again", source=source)
    reporter = AsyncMock()
    with subprocess.Popen(["bash", "-c", OLD_SUPERVISOR], cwd=folder) as supervisor:
        try:
            eventually(lambda: (folder / "log").exists() and (folder / "log").read_text())
            with closing(Runner(tmp_path / "runner", {"PATH": os.environ["PATH"]})) as runner:
                assert runner.name == "runner-0123456789ab"
                runner.stop("job", force=False) if is_stopped else (tmp_path / "gate").touch()
                assert await asyncio.wait_for(runner.run(job, reporter), 60)
        finally:
            supervisor.kill()
    verdict, last = reporter.finish.call_args.args
    log = b"".join(call.args[0].data for call in reporter.log.call_args_list) + last.data
    assert (verdict.message, log) == ("The task was stopped." if is_stopped else "", b"before\nafter\n")
    assert not list(folder.parent.iterdir())
