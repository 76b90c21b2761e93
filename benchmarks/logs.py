"""A task that prints 200 MB, beside a bare copy of those bytes into SQLite: `python -m benchmarks.logs [rounds]`."""

import asyncio
import sqlite3
import subprocess
import sys
import time
from contextlib import asynccontextmanager, closing
from functools import partial

import psutil

from benchmarks.harness import compare, signalbox

MB = 1024 * 1024
SIZE = 200 * MB
SCRIPT = f"yes '{'a line of a log ' * 5}' | head -c {SIZE}"
GOAL, MEMORY_GOAL = 3.0, 100 * MB


def bare_copy(path):
    """Like the server's, its database grows with each round."""
    with closing(sqlite3.connect(path, isolation_level=None)) as database:
        database.executescript(
            "PRAGMA journal_mode=WAL; PRAGMA synchronous=FULL; CREATE TABLE IF NOT EXISTS log (data BLOB)"
        )
        with subprocess.Popen(["bash", "-c", SCRIPT], stdout=subprocess.PIPE) as process:
            while chunk := process.stdout.read(MB):
                database.execute("INSERT INTO log VALUES (?)", [chunk])


async def run_task(http, template_id):
    task = (await http.post("/tasks", json={"template_id": template_id})).json()
    while "end" not in task:
        await asyncio.sleep(0.02)
        task = (await http.get(f"/tasks/{task['id']}")).json()
    assert task["status"] == "success", task


async def download(http, path):
    async with http.stream("GET", path) as response:
        return sum([len(part) async for part in response.aiter_raw()])


@asynccontextmanager
async def memory_growth(name, process, before):
    """Against the size before any log, or what an earlier step left allocated would hide the growth."""
    peak = before

    async def sample():
        nonlocal peak
        while True:
            peak = max(peak, process.memory_info().rss)
            await asyncio.sleep(0.02)

    sampler = asyncio.create_task(sample())
    yield
    sampler.cancel()
    verdict = "met" if peak - before < MEMORY_GOAL else "MISSED"
    print(f"{name:<28} the server grew by {(peak - before) / MB:.0f} MB   goal {MEMORY_GOAL // MB} MB {verdict}")


async def main(rounds):
    async with signalbox() as (server, project, http):
        await run_task(http, project.template("true"))
        process = psutil.Process(server.process.pid)
        growth = partial(memory_growth, process=process, before=process.memory_info().rss)
        yardstick = partial(asyncio.to_thread, bare_copy, server.directory / "bare.db")
        async with growth("while it prints"):
            await compare("200 MB of log", yardstick, partial(run_task, http, project.template(SCRIPT)), GOAL, rounds)
        task_id = project.get("/tasks", limit=1)[0]["id"]
        for form in ("raw_output", "output"):
            async with growth(f"while {form} is read"):
                start = time.perf_counter()
                size = await download(http, f"/tasks/{task_id}/{form}")
                assert size >= SIZE, size
                print(f"{'GET ' + form:<28} {size / MB:.0f} MB in {time.perf_counter() - start:.2f} s")


if __name__ == "__main__":
    asyncio.run(main(int(sys.argv[1]) if sys.argv[1:] else 5))
