import pytest

from tests.recovery.rerunning import Site


@pytest.fixture
def site(project, tmp_path):
    return Site(project, tmp_path)
