import base64
import json
import shlex
from urllib.parse import quote

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from activities.runner.process.masking import MASK, Masker, masked, printed_forms
from activities.runner.process.output import LogWriter

# Few letters, so that secrets overlap, repeat and begin one another.
LETTERS = "ab'é\n"
SECRET = 'it\'s a "sécret"\\1'


@st.composite
def streams(draw):
    secrets = draw(st.lists(st.text(LETTERS, min_size=1, max_size=6).filter(str.strip), min_size=1, max_size=3))
    text = "".join(draw(st.lists(st.sampled_from(secrets) | st.text(LETTERS + " ", max_size=4), max_size=10))).encode()
    cuts = sorted(draw(st.lists(st.integers(0, len(text)), max_size=12)))
    return secrets, [text[start:end] for start, end in zip([0, *cuts], [*cuts, len(text)], strict=True)]


def through_masker(secrets, parts):
    masker = Masker(printed_forms(secrets))
    return b"".join(map(masker.feed, parts)) + masker.feed(b"", last=True)


@settings(max_examples=400, derandomize=True, database=None, deadline=None)
@given(streams())
def test_however_a_stream_is_split_the_output_is_the_same_and_holds_no_secret(stream):
    secrets, parts = stream
    whole = b"".join(parts)
    output = through_masker(secrets, parts)
    assert output == through_masker(secrets, [whole]) == through_masker(secrets, [bytes([byte]) for byte in whole])
    assert not any(secret.encode() in output for secret in secrets)
    if not any(form.encode() in whole for form in printed_forms(secrets)):
        assert output == whole


@pytest.mark.parametrize(
    "printed",
    [
        SECRET,
        json.dumps(SECRET)[1:-1],
        repr(SECRET)[1:-1],
        shlex.quote(SECRET)[1:-1],
        SECRET.replace("'", "'\\''"),
        quote(SECRET, safe=""),
        base64.b64encode(SECRET.encode()).decode().rstrip("="),
    ],
)
def test_a_secret_is_masked_as_tools_print_it(printed):
    assert masked(f"<{printed}>", [SECRET]) == f"<{MASK.decode()}>"


def test_each_line_of_a_secret_is_masked_by_itself():
    assert masked("1: first line\r\n2: second line", ["first line\nsecond line\n"]) == "1: ********\r\n2: ********"


def test_only_what_may_begin_a_secret_is_held_back():
    masker = Masker(["hunter2"])
    assert [masker.feed(b"Password: hunt"), masker.feed(b"ing")] == [b"Password: ", b"hunting"]


def write_log(path, *parts, masks=()):
    log = LogWriter(str(path), 10, list(masks))
    for part in parts:
        log.write(part)
    log.close()
    return path.read_bytes()


def test_a_log_of_just_its_limit_is_whole(tmp_path):
    assert write_log(tmp_path / "log", b"01234", b"56789") == b"0123456789"


@pytest.mark.parametrize("parts", [[b"0123456789abc"], [b"01234", b"56789abc", b"def"], [b"0123456789", b"a", b"b"]])
def test_a_log_past_its_limit_is_cut_with_one_notice(tmp_path, parts):
    kept, notice = write_log(tmp_path / "log", *parts).splitlines()
    assert kept == b"0123456789"
    assert b"limit of 10 bytes" in notice


def test_the_commands_of_a_task_share_the_limit(tmp_path):
    write_log(tmp_path / "log", b"012345")
    cut = write_log(tmp_path / "log", b"6789abc")
    assert cut.startswith(b"0123456789\n")
    assert write_log(tmp_path / "log", b"more") == cut


def test_the_cut_shows_no_part_of_a_secret(tmp_path):
    assert write_log(tmp_path / "log", b"012345hunt", b"er2", masks=["hunter2"]).startswith(b"012345****\n")


def test_closing_a_log_writes_what_was_held_back(tmp_path):
    assert write_log(tmp_path / "log", b"a hunt", masks=["hunter2"]) == b"a hunt"
