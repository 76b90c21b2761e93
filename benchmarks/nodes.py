"""What control nodes cost: `python -m benchmarks.nodes [rounds] [passes of the long loop]`."""

import asyncio
import sys
from functools import partial

from benchmarks.floor import floor
from benchmarks.harness import compare, run_to_success, signalbox
from tests.support.client import chain

SHORT_LOOPS = 10
SYNCHRONOUS_RUNS = 20


def calculation(expression):
    return {"kind": "calculation", "config": {"expression": expression}}


def loop_of(project, passes):
    nodes = {"each": {"kind": "loop", "config": {"items": passes}}, "double": calculation("scopes.each.index * 2")}
    return project.workflow(nodes, [("each", "double", {"branch": "body"})])


def three_calculations(project):
    nodes = {"a": calculation("1"), "b": calculation("nodes.a + 1"), "c": calculation("nodes.b + 1")}
    return project.workflow(nodes, chain(*nodes), sync=True)


async def answer(http, workflow_id):
    run = (await http.post(f"/workflows/{workflow_id}/runs")).json()
    assert run["status"] == "success", run


async def in_turn(count, work):
    for _ in range(count):
        await work()


async def main(rounds=5, passes=2000):
    async with signalbox() as (server, project, http), floor(server.directory / "floor") as run_floor:
        # Ten short loops make as many passes as the long one, so the ratio of the times is that of a pass's cost.
        short = partial(in_turn, SHORT_LOOPS, partial(run_to_success, http, loop_of(project, passes // SHORT_LOOPS)))
        long = partial(run_to_success, http, loop_of(project, passes))
        await compare(f"loop of {passes} to {passes // SHORT_LOOPS}", short, long, 1.5, rounds)

        yardstick = partial(in_turn, SYNCHRONOUS_RUNS, partial(run_floor, [1, 1, 1], "do_nothing"))
        ours = partial(in_turn, SYNCHRONOUS_RUNS, partial(answer, http, three_calculations(project)))
        await compare(f"{SYNCHRONOUS_RUNS} synchronous runs of 3", yardstick, ours, 3.0, rounds)


if __name__ == "__main__":
    asyncio.run(main(*map(int, sys.argv[1:])))
