import pytest

from tests.support.plugins import with_test_plugin
from tests.support.server import Server


@pytest.fixture(scope="session")
def server(tmp_path_factory):
    """Shared by the tests of one process, so they must not kill it or change its settings."""
    shared = Server(tmp_path_factory.mktemp("shared"), env=with_test_plugin(tmp_path_factory.mktemp("plugin")))
    try:
        yield shared.start()
    finally:
        shared.close()


@pytest.fixture
def admin(server):
    return server.admin


@pytest.fixture
def project(admin):
    return admin.new_project()


@pytest.fixture
def start_server(tmp_path_factory):
    """Starts servers that belong to one test."""
    servers = []

    def start(*options, **more):
        servers.append(Server(tmp_path_factory.mktemp("own"), *options, **more))
        return servers[-1].start()

    yield start
    for own in servers:
        own.close()
