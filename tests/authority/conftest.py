import pytest

from tests.support.people import Person


@pytest.fixture(scope="module")
def people(server):
    return [Person(server) for _ in range(3)]


@pytest.fixture
def runner(people, project):
    """Someone who may only run tasks."""
    return people[0].joins(project)


@pytest.fixture
def approver(people, project):
    return people[1].joins(project)


@pytest.fixture
def manager(people, project):
    return people[2].joins(project, "manager")


@pytest.fixture
def refusals(project):
    return lambda: [event["description"] for event in project.get("/events") if "launch check" in event["description"]]
