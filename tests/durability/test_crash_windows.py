"""The server dies at chosen points of a task's life, and at random ones."""

import random
import signal
from collections import Counter
from contextlib import suppress

import httpx

from tests.durability import crash_points
from tests.durability.probes import serve_after
from tests.support.client import Run, chain
from tests.support.waiting import eventually

LOST = "between the start mark and the launch"
POINTS = [
    "before Temporal is told",
    "before the claim commits",
    "after the claim",
    "before the start mark",
    LOST,
    "before the result commits",
    "after the result",
    "after Temporal is told",
]


def test_a_crash_at_any_point_of_a_task_launches_it_at_most_once(start_server, probe):
    server = start_server(command=serve_after(f"import {crash_points.__name__} as points; points.install()"))
    project = server.admin.new_project()
    cases = {}
    for point in POINTS:
        work = probe(gated=False, exit_code=7)
        path, once = f"/workflows/{project.workflow({'work': work.node(project)})}/runs", {"Idempotency-Key": point}
        (server.directory / crash_points.FILE).write_text(point)
        with suppress(httpx.TransportError):
            project.post(path, headers=once)
        assert server.process.wait(60) == -signal.SIGKILL, point
        server.start()
        run = Run(project, project.post(path, headers=once))
        run.task("work").ends()
        cases[point] = run, work

    for point, (run, work) in cases.items():
        error, log = run.ends()["error"], run.task("work").log().splitlines()
        if point == LOST:
            assert (work.launches, error["reason"]) == (0, "lost")
        else:
            assert (work.launches, error["reason"]) == (1, "failed"), point
            assert log == ["before", "after", "The task failed: bash exited with code 7."], point
    eventually(lambda: not [path for path in (server.data_dir / "runner" / "jobs").iterdir() if path.is_dir()])


def test_kills_at_random_moments_neither_repeat_nor_lose_a_task(start_server, tmp_path):
    chance = random.Random(1)
    server = start_server()
    project = server.admin.new_project()
    launches = tmp_path / "launches"
    launches.touch()
    keys = [f"n{number}" for number in range(6)]
    workflows = []
    for number in range(4):
        scripts = {key: f"echo $SEMAPHORE_WORKFLOW_RUN_ID {key} >> '{launches}'; echo {key}-{number}" for key in keys}
        workflows.append(project.workflow({key: project.task_node(scripts[key]) for key in keys}, chain(*keys)))

    def launched():
        return launches.read_text().splitlines()

    runs = []
    for number, workflow in enumerate(workflows):
        enough = len(launched()) + chance.randint(1, 25)
        runs += [(number, project.start(workflow)) for _ in range(6)]
        eventually(lambda enough=enough: len(launched()) >= enough)
        server.kill(group=chance.random() < 0.5)
        server.start()

    for number, run in runs:
        assert run.ends()["status"] == "success"
        assert [run.task(key).log() for key in keys] == [f"{key}-{number}\n" for key in keys]
    assert Counter(launched()) == Counter(f"{run.id} {key}" for _, run in runs for key in keys)
