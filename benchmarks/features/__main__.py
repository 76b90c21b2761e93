"""Prints one Markdown table. With BENCHMARK_DATABASE=sqlite or postgresql in the environment, it has only that one."""

import asyncio
import os
import sys
from collections import defaultdict

from benchmarks.features import authority, definitions, history, large_runs, logs, streams, triggers
from benchmarks.features.bench import Bench
from benchmarks.harness import memory, signalbox

DATABASES = {"sqlite": "SQLite", "postgresql": "PostgreSQL"}
SCALE = 10
NOISE = 1.5

# By name: what measures it, its usual size, and of what. The history comes first, so the rest work beside it.
FEATURES = {
    "history": (history.stored_runs, 2_000, "runs stored"),
    "graph": (definitions.graph, 200, "nodes"),
    "project": (definitions.project, 20, "templates and workflows"),
    "details": (large_runs.details, 500, "executions"),
    "authority": (authority.gated_chain, 200, "nodes"),
    "log": (logs.log, 5, "MB"),
    "streams": (streams.many_streams, 20, "streams"),
    "following": (streams.long_run, 40, "tasks"),
    "webhooks": (triggers.webhooks, 20, "deliveries"),
    "approvals": (triggers.approvals, 20, "approvals"),
    "lock": (triggers.lock, 5, "runs"),
    "runner": (large_runs.remote_runner, 20, "tasks"),
}


async def measure(database, names, seconds):
    """Adds to `seconds`, and returns what the server's memory was."""
    os.environ["BENCHMARK_DATABASE"] = database
    async with signalbox() as started:
        bench, idle = Bench(*started), memory(started[0])
        for name in names:
            print(f"{DATABASES[database]}: {name}", file=sys.stderr, flush=True)
            feature, usual, _ = FEATURES[name]
            for size in (usual, usual * SCALE):
                async for timing in feature(bench, size):
                    seconds[name, timing.what, timing.job_grows].append(timing.seconds)
        return f"Memory on {DATABASES[database]}. Idle: {idle}. After all of the above: {memory(bench.server)}."


def row(name, what, job_grows, seconds):
    """`seconds` has the usual and the large time of each database in turn."""
    _, usual, unit = FEATURES[name]
    pairs = list(zip(seconds[::2], seconds[1::2], strict=True))
    job, growth = SCALE if job_grows else 1, max(large / small for small, large in pairs)
    times = [f"{small * 1000:,.0f} / {large * 1000:,.0f}" for small, large in pairs]
    verdict = "no" if growth <= job * NOISE else "**yes**"
    return [name, what, f"{usual:,} / {usual * SCALE:,} {unit}", *times, f"{job}", f"{growth:.1f}", verdict]


async def main(names):
    if unknown := [name for name in names if name not in FEATURES]:
        sys.exit(f'There is no feature "{unknown[0]}". The names are: {", ".join(FEATURES)}.')
    databases = [chosen] if (chosen := os.environ.get("BENCHMARK_DATABASE")) else list(DATABASES)
    seconds = defaultdict(list)
    memories = [await measure(database, names, seconds) for database in databases]
    times = [f"{DATABASES[database]}, ms" for database in databases]
    head = ["Name", "What", "Sizes", *times, "The job grew by", "The time grew by", f"Over {NOISE} times the job's"]
    for cells in (head, ["---"] * len(head), *(row(*key, found) for key, found in seconds.items())):
        print(f"| {' | '.join(cells)} |")
    print("", *memories, sep="\n")


if __name__ == "__main__":
    asyncio.run(main(sys.argv[1:] or list(FEATURES)))
