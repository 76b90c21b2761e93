from contextlib import ExitStack, closing

import pytest

from tests.faults.disk import Disk


@pytest.fixture
def on_a_small_disk():
    with ExitStack() as stack:

        def start(server, megabytes):
            server.disk = stack.enter_context(closing(Disk(server, megabytes)))
            return stack.enter_context(closing(server)).start()

        yield start
