"""`python -m tests.faults --seed N --kills N`. It exits with 1 if a promise was broken, and then keeps the logs."""

import argparse
import shutil
import sys
import tempfile
import time
from collections import Counter
from pathlib import Path
from statistics import median

import psutil

from tests.faults import sabotage
from tests.faults.deployment import CUT, WIPE
from tests.faults.shapes import SHAPES
from tests.faults.suite import Suite


def counted(things):
    counts = Counter(things)
    return f"{counts.total()} ({', '.join(f'{name} {count}' for name, count in sorted(counts.items()))})"


def summary(suite):
    found = suite.findings
    kills = (victim.replace("'", " ").split()[0] for victim in suite.struck.elements() if victim != CUT)
    yield f"Runs: {counted(user.case.status for user in suite.users)}"
    yield f"Task launches: {len(suite.witness.launches())}"
    yield f"Acknowledged: {counted(what for user in suite.users for what in user.acknowledged)}"
    yield f"Kills: {counted(kills)}"
    yield f"Cuts of the runner's link: {suite.struck[CUT]}"
    yield f"Losses of Temporal's data, among those kills: {suite.struck[WIPE]}"
    yield f"Runs in flight at a fault: at least {min(suite.in_flight)}, median {median(suite.in_flight):.0f}"
    yield f"Forced Stops that found their runner unreachable, and said so: {len(found.unheard_stops)}"
    yield f"Tasks that overlapped with one of those, after a forced Stop in a lock: {len(found.forced_overlaps)}"
    for promise, violations in found.violations.items():
        yield f"{promise}: {f'BROKEN {len(violations)} times' if violations else 'held'}"
        yield from (f"    {violation}" for violation in violations)


def processor_seconds():
    """Of this process and its descendants, the dead included. Tasks are not among them."""
    return sum(sum(each.cpu_times()[:4]) for each in (psutil.Process(), *psutil.Process().children()))


def main():
    parser = argparse.ArgumentParser(prog="python -m tests.faults")
    parser.add_argument("--seed", type=int, default=1)
    parser.add_argument("--kills", type=int, default=7, help="Each process is killed at least once.")
    parser.add_argument("--runs", type=int, help="By default four for every five kills, and one of each shape.")
    parser.add_argument("--break-attach", action="store_true", help="Break launch-or-attach, so that the suite fails.")
    parser.add_argument("--keep", action="store_true", help="Keep the logs even if it passes.")
    options = parser.parse_args()
    runs = options.runs or max(len(SHAPES), options.kills * 4 // 5)
    patch = f"import {sabotage.__name__} as it; it.break_attach()" if options.break_attach else None
    directory, began = Path(tempfile.mkdtemp(prefix="signalbox-faults-")), time.monotonic()
    print(f"Seed {options.seed}. The logs are in {directory}", flush=True)
    suite = Suite(directory, options.seed, options.kills, runs, patch).run()
    print(*summary(suite), sep="\n")
    print(f"It took {time.monotonic() - began:.0f} s, and about {processor_seconds():.0f} s of processor time.")
    if not (suite.findings.all() or options.keep):
        shutil.rmtree(directory)
    return bool(suite.findings.all())


if __name__ == "__main__":
    sys.exit(main())
