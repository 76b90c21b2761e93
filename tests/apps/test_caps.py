"""A template's caps on memory, processors and disk hold, with a cgroup and without one."""

import asyncio
import os
import re
from contextlib import closing
from pathlib import Path
from types import SimpleNamespace
from unittest.mock import AsyncMock

import pytest

from activities.runner.job import Job
from activities.runner.runner import Runner
from temporal_workflows.errors import Invalid
from tests.rest.helpers import refused
from tests.support.client import unique
from tests.support.terraform import fails, succeeds

CAPS = {"max_memory_mb": 64, "max_cpus": 0.5, "max_disk_mb": 4}
EATS = "python3 -c 'import time; held = b\"x\" * (%d << 20); time.sleep(%s)'"


@pytest.fixture
def cgroups():
    """New ones, below the cgroups that this process is in."""
    made = []
    for controllers, path in re.findall(r"(?m)^\d+:(.*):/(.*)$", Path("/proc/self/cgroup").read_text()):
        parent = Path("/sys/fs/cgroup", controllers, path)
        offered = controllers or _text(parent / "cgroup.subtree_control")
        if {"memory", "cpu"} & set(re.split(r"[,\s]", offered)) and os.access(parent, os.W_OK):
            made.append(parent / unique("signalbox-test"))
            made[-1].mkdir()
    if not made:
        pytest.skip("This account may not make cgroups.")
    yield made
    for folder in made:
        folder.rmdir()  # Which fails if a task's cgroup was left behind.


def _text(path):
    return path.read_text() if path.exists() else ""


def _runner(tmp_path, *options, **more):
    with closing(Runner(tmp_path / "runner", {"PATH": os.environ["PATH"]}, *options, **more)) as runner:

        def run(script, **caps):
            reporter = AsyncMock()
            asyncio.run(runner.run(Job(key=unique("job"), app="bash", script=script, **caps), reporter))
            verdict, last = reporter.finish.call_args.args
            log = b"".join(call.args[0].data for call in reporter.log.call_args_list) + last.data
            return SimpleNamespace(**dict(verdict), log=log.decode())

        yield run


@pytest.fixture
def plain(tmp_path):
    yield from _runner(tmp_path)


@pytest.fixture(params=["namespaces", "landlock"])
def in_cgroups(request, tmp_path, cgroups):
    yield from _runner(tmp_path, request.param, cgroups=cgroups)


def _holds_memory(run):
    ended = run(f"{EATS % (40, 600)} & {EATS % (40, 600)}; sleep 600", max_memory_mb=64)
    assert (ended.reason, ended.message) == ("error", "The task passed its cap of 64 MB of memory, and was ended.")
    assert run(EATS % (20, 0.3), max_memory_mb=64).reason is None


def test_without_a_cgroup_the_memory_of_all_processes_is_watched(plain):
    _holds_memory(plain)


def test_without_a_cgroup_a_task_is_held_to_whole_processors_and_told_so(plain):
    assert plain("nproc", max_cpus=1).log == "1\n"
    assert plain("nproc", max_cpus=0.5).log.endswith("the cap of 0.5 processors is rounded up to 1.\n1\n")
    assert plain("nproc").log == f"{len(os.sched_getaffinity(0))}\n"


def test_a_cgroup_holds_a_task_to_its_caps(in_cgroups, cgroups):
    _holds_memory(in_cgroups)
    # It is over before anything could look, and its script would go on.
    assert "64 MB of memory" in in_cgroups(f"{EATS % (100, 0)}; true", max_memory_mb=64).message
    own = "{" + ",".join(f"{folder}/signalbox-task-*" for folder in cgroups) + ",}"
    script = f"""
        for folder in {own}; do
            grep -qx $$ $folder/cgroup.procs && cat $folder/cpu.max $folder/cpu.cfs_quota_us
            [ -d "$folder" ] && echo $$ > $folder/../cgroup.procs && echo left
        done 2> /dev/null; true
    """
    assert in_cgroups(script, max_cpus=0.25).log in ("25000\n", "25000 100000\n")


def test_a_folder_that_is_no_cgroup_is_refused(tmp_path):
    with pytest.raises(Invalid, match="neither the memory nor the cpu controller"):
        Runner(tmp_path / "runner", {}, cgroups=[tmp_path])


@pytest.mark.parametrize(
    "script",
    [
        "head -c 5M /dev/zero > big",
        "exec 3> big; rm big; head -c 5M /dev/zero >&3; sleep 600",
        "exec python3 -c \"import time; f = open('{shared}/big', 'wb'); f.write(bytes(5 << 20)); time.sleep(600)\"",
        "head -c 5M /dev/zero; sleep 600",
    ],
)
def test_the_disk_cap_counts_the_folder_open_files_and_the_log(plain, tmp_path, script):
    ended = plain(script.format(shared=tmp_path), max_disk_mb=4)
    assert (ended.reason, ended.message) == ("error", "The task passed its cap of 4 MB of disk, and was ended.")


def test_a_large_file_that_a_task_only_adds_to_or_reads_does_not_count(plain, tmp_path):
    (large := tmp_path / "large").write_bytes(bytes(8 << 20))
    assert plain(f"exec 3>> {large} 4< {large}; echo more >&3; sleep 0.3", max_disk_mb=4).reason is None


def test_when_memory_runs_out_the_kernel_takes_a_task_before_its_supervisor(plain):
    own = Path("/proc/self/oom_score_adj").read_text()
    for _ in range(2):
        assert plain("cat /proc/self/oom_score_adj /proc/$PPID/oom_score_adj").log == f"1000\n{own}"


def test_caps_are_kept_by_rest_backups_and_the_project_file(admin, project):
    template = project.template("head -c 5M /dev/zero > big", **CAPS)
    assert "4 MB of disk" in fails(project.start_task(template))
    stored = project.get(path := f"/templates/{template}")
    # As Semaphore's clients send it.
    project.put(path, {name: value for name, value in stored.items() if name not in CAPS})
    backup = project.get("/backup")
    backup["meta"]["name"] = unique("restored")
    (restored,) = admin.get(f"/project/{admin.post('/projects/restore', backup)['id']}/templates")
    assert CAPS.items() <= restored.items()
    exported = project.request("GET", "/file").text
    assert all(f"{name}: {value}" in exported for name, value in CAPS.items())
    for name in CAPS:
        refused(project.request("PUT", path, {**stored, name: 0}), 400, name)
    project.put(path, {**stored, "max_disk_mb": None})
    succeeds(project.start_task(template))
