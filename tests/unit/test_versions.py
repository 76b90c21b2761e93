import pytest

from temporal_workflows.graph.versions import next_version


@pytest.mark.parametrize(
    ("start", "previous", "expected"),
    [
        ("new-1.4-patch", "new-1.5-patch", "new-1.6-patch"),
        ("1.4.8", "1.4.9", "1.4.10"),
        ("0", "7", "8"),
        ("1.0.0", "1.0.0", "1.0.1"),
        ("1.0.5", "1.0.2", "1.0.5"),
        ("2.0.0", "1.0.7", "2.0.0"),
        ("v1.2-rc1", "v1.2-rc1", "v1.2-rc2"),
        ("build-007", "build-007", "build-008"),
        ("099", "999", "1000"),
        ("latest", "latest", "latest"),
        ("1.0.0", "1x0x4", "1.0.0"),
        ("1.0.0", None, "1.0.0"),
        (None, "1.0.0", None),
        ("", "1.0.0", None),
    ],
)
def test_the_next_version_counts_up_the_last_number(start, previous, expected):
    assert next_version(start, previous) == expected
