import base64
import json
import re
import shlex
from urllib.parse import quote

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from activities.runner.outputs import withhold_secrets
from activities.runner.process.masker import MASK, Masker
from activities.runner.process.masking import masked, masked_value, printed_forms
from activities.runner.process.output import LogWriter
from temporal_workflows.values.outputs import Outputs

# Few letters, so that secrets overlap, repeat and begin one another.
LETTERS = "ab'é\n"
SECRET = 'it\'s a "sécret"\\1'
MANY = [f"one of many: {number}" for number in range(301)]


@st.composite
def streams(draw):
    secrets = draw(st.lists(st.text(LETTERS, min_size=1, max_size=6).filter(str.strip), min_size=1, max_size=3))
    text = "".join(draw(st.lists(st.sampled_from(secrets) | st.text(LETTERS + " ", max_size=4), max_size=10))).encode()
    cuts = sorted(draw(st.lists(st.integers(0, len(text)), max_size=12)))
    return secrets, [text[start:end] for start, end in zip([0, *cuts], [*cuts, len(text)], strict=True)]


def through_masker(secrets, parts, other_forms=()):
    masker = Masker([*printed_forms(secrets), *other_forms])
    return b"".join(map(masker.feed, parts)) + masker.feed(b"", last=True)


@settings(max_examples=400, derandomize=True, database=None, deadline=None)
@given(streams())
def test_however_a_stream_is_split_the_output_is_the_same_and_holds_no_secret(stream):
    secrets, parts = stream
    whole = b"".join(parts)
    output = through_masker(secrets, parts)
    assert output == through_masker(secrets, [whole]) == through_masker(secrets, [bytes([byte]) for byte in whole])
    assert output == through_masker(secrets, parts, MANY)
    for secret in map(str.strip, secrets):
        assert len(secret) < 4 or secret.encode() not in output
        assert secret.encode() not in re.split(rb"[ \n]", output)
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


JSON_SECRET = json.dumps({"db": {"password": "pw5ch", "pin": 90210, "tls": "true", "zone": "eu"}, "in": '["nested"]'})


@pytest.mark.parametrize(
    ("secret", "text", "shown"),
    [
        (JSON_SECRET, "-ppw5ch 90210 nested", "-p# # #"),
        (JSON_SECRET, "password true eu a90210f", "password true eu a90210f"),
        ("export A=from-env\nB='two words'", "from-env, two words", "#, #"),
        ("postgres://app:p%40ss@db/app", "app p@ss", "app #"),
        ("dev\n", "is dev, \x1b[0;32mdev\\ndev", "is #, \x1b[0;32m#\\n#"),
        ("dev", "device undev", "device undev"),
        ("hunter2-hunter2", base64.b64encode(b"bot:hunter2-hunter2!").decode(), "Ym90Om#iE="),
        (long := "".join(map(str, range(500))), long[:511], "#"),
    ],
    ids=range(8),
)
def test_logs_outputs_and_results_follow_one_rule(secret, text, shown):
    shown = shown.replace("#", MASK.decode())
    assert through_masker([secret], [bytes([byte]) for byte in text.encode()]).decode() == shown
    assert masked_value({"result": [text]}, [secret]) == {"result": [shown]}
    withhold_secrets(outputs := Outputs(values={"it": {"deep": text}}), [secret])
    assert outputs.skipped == ({} if shown == text else {"it": "sensitive"})


def test_a_secret_is_withheld_as_a_number_and_as_a_name():
    outputs = Outputs(values={"pin": 90210, "other": 190210, "key_pw5ch": 1}, skipped={"é pw5ch": "invalid_name"})
    withhold_secrets(outputs, [JSON_SECRET])
    assert outputs.values == {"other": 190210}
    assert outputs.skipped == {"é ********": "invalid_name", "pin": "sensitive", "key_********": "sensitive"}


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
