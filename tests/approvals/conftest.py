import pytest

from tests.support.people import Person
from tests.support.temporal import Temporal


@pytest.fixture(scope="module")
def people(server):
    return [Person(server) for _ in range(3)]


@pytest.fixture
def team(people, project):
    return [person.joins(project) for person in people]


@pytest.fixture
def temporal(server):
    return Temporal(server)


@pytest.fixture
def gate():
    return lambda timeout=None, **policy: {"kind": "approval", "approval_timeout": timeout, "config": policy}
