"""A no-op play from a repository of 1,000 files, beside the same by hand: `python -m benchmarks.ansible [rounds]`."""

import asyncio
import os
import subprocess
import sys
import tempfile
from functools import partial
from pathlib import Path

from benchmarks.harness import compare, signalbox
from tests.apps.playbooks import HERE, ansible, commit, inventory, play, repository, say, write

FILES = 1000
GOAL = 1.25
_POLL_SECONDS = 0.02


def make_repository(folder):
    files = {f"files/{number % 50}/{number}.txt": f"line of file {number}\n" * 50 for number in range(FILES - 2)}
    return commit(write(folder, {**files, "hosts": HERE, "site.yml": play(say("Nothing to do."))}))


def by_hand(url, scratch):
    """The clone is left for later: nobody waits for it to be deleted."""
    clone = tempfile.mkdtemp(dir=scratch)
    path = os.pathsep.join([os.environ["PATH"], str(Path(sys.executable).parent)])
    run = partial(subprocess.run, check=True, capture_output=True, input=b"")
    run(["git", "clone", url, clone])
    env = {"PATH": path, "HOME": str(scratch), "LANG": "C.UTF-8"}
    run(["ansible-playbook", "--inventory=hosts", "site.yml"], cwd=clone, env=env)


async def as_a_task(http, template_id):
    task = (await http.post("/tasks", json={"template_id": template_id})).json()
    while "end" not in task:
        await asyncio.sleep(_POLL_SECONDS)
        task = (await http.get(f"/tasks/{task['id']}")).json()
    assert task["status"] == "success", task


async def main(rounds):
    async with signalbox() as (server, project, http):
        url = make_repository(server.directory / "repository")
        hosts = inventory(project, "hosts", type="file")
        template_id = ansible(project, repository_id=repository(project, url), playbook="site.yml", inventory_id=hosts)
        yardstick = partial(asyncio.to_thread, by_hand, url, server.directory)
        await compare(f"no-op play, {FILES:,} files", yardstick, partial(as_a_task, http, template_id), GOAL, rounds)


if __name__ == "__main__":
    asyncio.run(main(int(sys.argv[1]) if sys.argv[1:] else 7))
