"""The forms of URL that cannot be tried on loopback, because they imply a privileged port."""

import pytest

from activities.runner.git.remote import Remote, parse_remote


@pytest.mark.parametrize(
    ("url", "parts"),
    [
        ("git@example.com:team/app.git", ("ssh", "git", "example.com", "")),
        ("example.com:/srv/app", ("ssh", "", "example.com", "")),
        ("git@[::1]:app", ("ssh", "git", "[::1]", "")),
        ("ssh://git@[::1]:2222/~/app", ("ssh", "git", "[::1]", "2222")),
        ("https://me%40work@example.com/a@b/app", ("https", "me%40work", "example.com", "")),
        ("http://example.com/app", ("http", "", "example.com", "")),
    ],
)
def test_the_host_is_found(url, parts):
    assert parse_remote(url) == Remote(url, *parts)
