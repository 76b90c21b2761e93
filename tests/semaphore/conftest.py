import pytest


@pytest.fixture
def token(admin):
    return admin.http.headers["Authorization"].removeprefix("Bearer ")


@pytest.fixture
def folder(tmp_path):
    """A repository that is used in place."""
    (tmp_path / "greet.sh").write_text('echo "hello $*"')
    (tmp_path / "wait.sh").write_text("echo waiting; sleep 600")
    return str(tmp_path)
