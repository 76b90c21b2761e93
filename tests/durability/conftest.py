from itertools import count

import pytest

from tests.durability.probes import Probe
from tests.support.temporal import Temporal


@pytest.fixture
def probe(tmp_path):
    numbers, made = count(), []

    def make(**options):
        made.append(Probe(tmp_path / f"probe-{next(numbers)}", **options))
        return made[-1]

    yield make
    for each in made:
        each.open()


@pytest.fixture
def temporal(server):
    return Temporal(server)
