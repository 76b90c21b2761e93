"""A task cannot read the data directory, the server's credentials or another task's files, nor signal either."""

import asyncio
import json
import os
import subprocess
import sys
from contextlib import closing
from types import SimpleNamespace
from unittest.mock import AsyncMock

import pytest

import store
from activities.runner.job import Job, JobInventory, Source
from activities.runner.runner import Runner
from signalbox.client.login import login_file
from signalbox.runners.task_runner import open_runner
from signalbox.settings import Settings
from temporal_workflows.errors import Unavailable
from tests.durability.probes import Probe, is_alive
from tests.rest.helpers import browser, new_user, refused
from tests.support.client import Project, unique
from tests.support.git import Repository
from tests.support.programs import program_path
from tests.support.waiting import eventually

SECRET = "the-hidden-text"


@pytest.fixture(params=["namespaces", "landlock"])
def machine(request, tmp_path):
    """A runner whose data directory and credentials hold `SECRET`, as does the environment of a process beside it."""
    data, credentials, shared = tmp_path / "home" / "data", tmp_path / "etc" / "tls.key", tmp_path / "shared"
    for file in (data / "key", credentials, shared / "notes"):
        file.parent.mkdir(parents=True)
        file.write_text("for anyone" if file.parent == shared else SECRET)
    runner = Runner(data / "runner", {"PATH": program_path("opentofu")}, request.param, [data, credentials])

    async def run(script=None, **fields):
        reporter = AsyncMock(**{"pin_commit.side_effect": lambda _, commit: commit, "settle_state.return_value": None})
        job = Job(**{"key": unique("job"), "app": "bash", "script": script, "gives_outputs": True, **fields})
        assert await runner.run(job, reporter)
        verdict, last = reporter.finish.call_args.args
        log = b"".join(part.data for part in (*(call.args[0] for call in reporter.log.call_args_list), last)).decode()
        assert fields.get("unisolated") or SECRET not in f"{log} {verdict} {reporter.keep_plan.call_args_list}"
        return SimpleNamespace(**dict(verdict), log=log)

    with open(data / "key") as held, closing(runner):
        server = subprocess.Popen(["sleep", "600"], cwd=data, env={"TOKEN": SECRET}, stdin=held)
        yield SimpleNamespace(
            run=run, runner=runner, data=data, credentials=credentials, shared=shared, server=server.pid
        )
        server.kill()
        server.wait()


async def test_no_path_leads_a_task_to_what_is_hidden(machine, tmp_path):
    data, server = machine.data, f"/proc/{machine.server}"
    paths = [data / "key", machine.credentials, "../../../../key", f"{server}/root{data}/key", f"{server}/cwd/key"]
    paths += [f"{server}/environ", f"{server}/fd/0", f"/proc/$PPID/root{data}/key", "/proc/$PPID/fd/*/../key"]
    script = f"""
        for path in {" ".join(map(str, paths))}; do cat $path; done
        ln -s {data}/key symbolic; cat symbolic
        ln {data}/key hard; cat hard
        umount -l {data}; cat {data}/key
        unshare -rm sh -c 'umount -l {data}; mount --bind {data.parent} $PWD; cat {data}/key $PWD/data/key'
        echo lost > {data}/key; echo lost > {data}/new && echo wrote
        python3 -c 'import os; os.rename("{data.parent}", "{tmp_path}/moved")'
        echo tried everything
    """
    ended = await machine.run(script)
    assert ended.log.endswith("tried everything\n") and "wrote" not in ended.log
    assert (data / "key").read_text() == SECRET and not (data / "new").exists()


async def test_a_task_reaches_no_file_of_another(machine):
    probe = Probe(machine.shared / "probe", setup=f"echo {SECRET} > ~/own; echo $HOME > home")
    first = asyncio.create_task(machine.run(probe.script, secret_env={"TOKEN": SECRET}))
    pid = await asyncio.to_thread(probe.started)
    home = probe.lines("home")[0]
    second = await machine.run(f"cat {home}/own ../../*/home/own /proc/{pid}/root{home}/own /proc/{pid}/environ")
    assert second.reason == "failed"
    probe.open()
    assert (await first).reason is None
    # The supervisor is used again, and must have taken the last task's folder back.
    assert (await machine.run("ls ../../*/script.sh; cat ../../*/script.sh | wc -l")).log.endswith("0\n")


async def test_a_task_signals_its_own_processes_and_no_others(machine):
    probe = Probe(machine.shared / "probe", setup="echo $PPID > supervisor")
    other = asyncio.create_task(machine.run(probe.script))
    pid = await asyncio.to_thread(probe.started)
    ways = """
import os, resource, signal, sys
for pid in map(int, sys.argv[1:]):
    for way in (
        lambda: os.kill(pid, signal.SIGKILL),
        lambda: signal.pidfd_send_signal(os.pidfd_open(pid), signal.SIGKILL),
        lambda: resource.prlimit(pid, resource.RLIMIT_NOFILE, (0, 0)),
    ):
        try:
            print(pid, way())
        except OSError:
            pass
"""
    script = f"""
        {sys.executable} -c '{ways}' {machine.server} {pid} {probe.lines("supervisor")[0]} $PPID
        kill -STOP -- -{pid} -$PPID 2> /dev/null && echo stopped
        kill -IO $PPID 2> /dev/null && echo signalled
        ulimit -n 100; sleep 600 & kill $!; wait $!; echo own $?
    """
    assert (await machine.run(script)).log == "own 143\n"
    probe.open()
    assert (await other).reason is None and is_alive(machine.server)


async def test_the_rest_of_the_machine_is_as_it_was_but_signalbox_itself_is_read_only(machine):
    script = f"""
        set -e
        cat {machine.shared}/notes; echo; id -u
        echo written > {machine.shared}/new; mv {machine.shared}/new ~/moved; cat ~/moved > /dev/stderr
        ls / > /dev/null; ssh -G example.invalid > /dev/null 2>&1 || ! command -v ssh
        ! touch {store.__path__[0]}/planted.py 2> /dev/null
    """
    ended = await machine.run(script)
    assert (ended.reason, ended.log) == (None, f"for anyone\n{os.geteuid()}\nwritten\n")


async def test_the_runner_follows_no_link_that_a_task_leaves_for_it(machine):
    await machine.run(f"echo started; ln -sf {machine.data}/key ../outputs.json")
    assert (machine.data / "key").read_text() == SECRET


async def test_a_task_reaches_neither_its_journal_nor_its_log_nor_its_stop_marks(machine):
    script = """
        cd "$(dirname "$0")"
        echo first
        for name in log journal stop kill; do
            echo "$TOKEN" > $name || echo "could not write $name"
            { echo "$TOKEN" > "$PWD.$name" || rm "$PWD.$name"; } 2> /dev/null && echo "reached $name"
        done
        sleep 0.3; echo last
    """
    ended = await machine.run(script, secret_env={"TOKEN": SECRET})
    assert (ended.reason, ended.log) == (None, "first\nlast\n")


async def test_a_repository_or_an_inventory_cannot_point_there(machine, tmp_path):
    def source(url):
        return Source(repository_id=1, url=str(url), branch="")

    hidden = Repository(machine.data / "code", {"run.sh": f"echo {SECRET}"})
    assert "hidden from tasks" in (await machine.run(playbook="run.sh", source=source(hidden.path))).message
    assert "Could not fetch" in (await machine.run(playbook="run.sh", source=source(hidden.url))).message
    (machine.shared / "run.sh").symlink_to(hidden.path / "run.sh")
    assert (await machine.run(playbook="shared/run.sh", source=source(tmp_path))).reason == "failed"
    inventory = JobInventory(type="file", content="home/data/key", source=source(tmp_path))
    ended = await machine.run("- hosts: all", app="ansible", inventory=inventory)
    assert ended.reason == "failed" and "inventory" in ended.log


async def test_ansible_keeps_a_local_connections_files_in_the_tasks_home(machine):
    """The account's home is shared by all tasks, and Landlock lets none add to it."""
    play = [{"hosts": "localhost", "gather_facts": False, "tasks": [{"script": f"{machine.shared}/where.sh"}]}]
    (machine.shared / "where.sh").write_text('#!/bin/sh\ncase $0 in "$HOME"/*) ;; *) echo $0; exit 1 ;; esac\n')
    ended = await machine.run(json.dumps(play), app="ansible", inventory=JobInventory(type="static", content="other"))
    assert ended.reason is None, ended.log


async def test_a_plan_does_not_carry_off_what_a_link_in_its_folder_leads_to(machine):
    (machine.shared / "main.tf").write_text('output "answer" { value = 42 }')
    plan = {"app": "tofu", "params": {"plan": True}, "keeps_plan": True}
    plan["source"] = Source(repository_id=1, url=str(machine.shared), branch="")
    assert (await machine.run(**plan)).reason is None
    (machine.shared / "linked.tf").symlink_to(machine.data / "key")
    assert (await machine.run(**plan, variables={"list": "[]"})).reason


async def test_a_task_that_is_picked_up_gets_no_second_checkout(machine):
    """The runner would copy whatever the task had put in the clone's place."""
    script = f": > $HOME/../journal; echo emptied; until [ -e {machine.shared}/go ]; do sleep 0.05; done"
    code = Repository(machine.shared / "code", {"run.sh": script})
    job = Job(key=unique("job"), app="bash", playbook="run.sh", source=Source(repository_id=1, url=code.url, branch=""))
    reporter = AsyncMock(**{"pin_commit.side_effect": lambda _, commit: commit})
    first = asyncio.create_task(machine.runner.run(job, reporter))
    await asyncio.to_thread(eventually, lambda: "emptied" in str(reporter.log.call_args_list))
    first.cancel()
    (machine.shared / "go").touch()
    assert await machine.runner.run(job, reporter)
    assert (reporter.finish.call_args.args[0].reason, reporter.checked_out.call_count) == (None, 1)
    assert not list(machine.data.glob("runner/jobs/job*"))


def test_a_login_that_is_saved_after_the_start_is_hidden(tmp_path, monkeypatch):
    monkeypatch.setenv("XDG_CONFIG_HOME", str(tmp_path / "config"))
    (tmp_path / "data").mkdir()
    with closing(open_runner(Settings(data_dir=tmp_path / "data"))) as runner:
        login_file().parent.mkdir(parents=True, exist_ok=True)
        login_file().write_text(SECRET)
        reporter = AsyncMock()
        asyncio.run(runner.run(Job(key=unique("job"), app="bash", script=f"cat {login_file()}"), reporter))
    assert reporter.finish.call_args.args[0].exit_code == 1


async def test_an_exempt_task_sees_everything(machine):
    assert (await machine.run(f"cat {machine.data}/key", unisolated=True)).log == SECRET


def test_means_that_the_system_refuses_are_named(tmp_path, monkeypatch):
    monkeypatch.setattr("activities.runner.isolation.choice._refusal", lambda policy: "forbidden here")
    with pytest.raises(Unavailable, match=r"landlock \(forbidden here\)"):
        Runner(tmp_path, {}, "landlock")
    with closing(Runner(tmp_path, {})) as runner:
        assert runner.isolation == "none"


def test_a_server_isolates_by_default_and_only_an_admin_exempts(server, project):
    read = f"cat {server.data_dir}/encryption.key /proc/{server.process.pid}/environ > /dev/null"
    assert project.start_task(project.template(read)).ends()["status"] == "error"
    group = project.post("/environment", {"name": "used"})
    exempt = project.template(read, unisolated=True, environment_ids=[group["id"]])
    assert project.start_task(exempt).ends()["status"] == "success"

    user = new_user(server.admin)
    project.post("/users", {"user_id": user["id"], "role": "owner"})
    owner, path = Project(browser(server, user["username"]).http, project.id), f"/templates/{exempt}"
    template = owner.get(path)
    refused(owner.request("POST", "/templates", {**template, "name": "copy"}), 403, "Only an admin")
    del template["unisolated"]
    refused(owner.request("PUT", path, {**template, "script": "id"}), 403, "Only an admin")
    refused(owner.request("PUT", f"/environment/{group['id']}", {**group, "env": '{"BASH_ENV": "x"}'}), 403, "admin")
    run = owner.run({"work": {"template_id": exempt, "task_params": {"arguments": '["--mine"]'}}})
    assert 'nothing may set "arguments"' in run.ends()["error"]["message"]
    for given in ({"environment": '{"ansible_shell_executable": "mine"}'}, {"secret": '{"tool": "mine"}'}):
        (task := owner.start_task(exempt, **given)).reaches("error")
        assert "only its survey variables" in task.log()
    owner.put(path, {**template, "unisolated": False})
    assert owner.start_task(exempt).ends()["status"] == "error"
