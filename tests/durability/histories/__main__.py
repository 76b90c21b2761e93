"""Records the histories: `python -m tests.durability.histories [name ...]`."""

import json
import socket
import sys
import tempfile
from pathlib import Path

from tests.durability.histories import DIRECTORY, SCENARIOS
from tests.support.server import Server
from tests.support.temporal import Temporal

OF_THE_MACHINE = {"identity", "stackTrace", "workerVersion", "binaryChecksum"}


def scrubbed(value):
    if isinstance(value, dict):
        return {name: scrubbed(part) for name, part in value.items() if name not in OF_THE_MACHINE}
    if isinstance(value, list):
        return [scrubbed(part) for part in value]
    # A worker's own task queue is named after its host.
    return "sticky" if isinstance(value, str) and f"@{socket.gethostname()}" in value else value


def record(server, name):
    scenario, status = SCENARIOS[name]
    run, temporal = scenario(server.admin.new_project()), Temporal(server)
    assert run.ends()["status"] == status
    temporal.closes(run)
    events = ",\n".join(json.dumps(scrubbed(event)) for event in temporal.history(run).to_json_dict()["events"])
    (DIRECTORY / f"{name}.json").write_text(f'{{"events": [\n{events}\n]}}\n')


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as directory:
        server = Server(Path(directory))
        try:
            server.start()
            for name in sys.argv[1:] or SCENARIOS:
                record(server, name)
        finally:
            server.close()
