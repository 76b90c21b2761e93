import json
import shlex

import pytest

from tests.engine.scripts import consumer, producer, publish, received
from tests.support.client import chain

KB = 1024
FILE = '"$SEMAPHORE_OUTPUTS_FILE"'
VALUES = {"text": "é ✓", "number": 1.5, "flag": False, "list": [1, None], "object": {"a": {}}, "with-hyphen": 1, "_": 2}


def padded(size):
    return b'{"a": 1}'.ljust(size)


def many(count):
    return {f"v{number}": number for number in range(count)}


def encoded(outputs):
    return json.dumps(outputs).encode()


@pytest.fixture
def writes(project, tmp_path):
    """Runs a task that writes these bytes to its outputs file, or that runs this script."""

    def run(content):
        if isinstance(content, bytes):
            (tmp_path / "content").write_bytes(content)
            content = f"cat {shlex.quote(str(tmp_path / 'content'))} > {FILE}"
        started = project.run({"work": project.task_node(content)})
        started.ends()
        return started

    return run


ACCEPTED = {
    "every kind of value": (encoded(VALUES), VALUES),
    "names of the envelope": (b'{"values": 1, "skipped": 2}', {"values": 1, "skipped": 2}),
    "big integers": (b'{"id": 123456789012345678901234567890}', {"id": 123456789012345678901234567890}),
    "a byte-order mark": ('{"a": "é"}'.encode("utf-8-sig"), {"a": "é"}),
    "UTF-16": ('{"a": "é"}\r\n'.encode("utf-16"), {"a": "é"}),
    "CRLF": (b'{\r\n  "a": 1\r\n}\r\n', {"a": 1}),
    "100 values": (encoded(many(100)), many(100)),
    "a value of 32 KB when compact": (encoded({"a": ["é" * (16 * KB - 3), 1]}), {"a": ["é" * (16 * KB - 3), 1]}),
    "a file of 256 KB": (padded(256 * KB), {"a": 1}),
    "a file moved into place": (f"echo '{{\"a\": 1}}' > new; mv new {FILE}", {"a": 1}),
}
NONE = {"untouched": "true", "removed": f"rm {FILE}", "a blank line": b"\n", "an empty object": b"{}"}
REFUSED = {
    "a list": (b"[1]", "JSON object"),
    "null": (b"null", "JSON object"),
    "not JSON": (b"tag=1", "not valid JSON"),
    "two objects": (b'{"a": 1}\n{"b": 2}\n', "not valid JSON"),
    "NaN": (b'{"a": NaN}', "not valid JSON"),
    "half a surrogate pair": (b'{"a": "\\ud800"}', "not valid JSON"),
    "not UTF-8": (b'{"a": "\xff"}', "utf-8"),
    "a NUL": (b'{"a": "\\u0000"}', "NUL"),
    "a name with a leading digit": (b'{"fine": 1, "1st": 1}', '"1st"'),
    "a name with a final newline": (b'{"tag\\n": 1}', "does not match"),
    "101 values": (encoded(many(101)), "100"),
    "a value past 32 KB": (encoded({"a": "é" * (16 * KB - 1) + "x"}), "32 KB"),
    "a file past 256 KB": (padded(256 * KB + 1), "256 KB"),
    "a symlink": (f'echo "{{}}" > real; ln -sf "$PWD/real" {FILE}', "regular file"),
    "a dangling symlink": (f"ln -sf nowhere {FILE}", "regular file"),
    "a FIFO": (f"rm {FILE}; mkfifo {FILE}", "regular file"),
}


@pytest.mark.parametrize("form", ACCEPTED)
def test_outputs_are_stored_as_they_were_written(writes, form):
    content, expected = ACCEPTED[form]
    run = writes(content)
    run.task("work").reaches("success")
    assert run.task("work").outputs() == run.nodes()["work"]["result"] == run.get("/artifacts") == expected


@pytest.mark.parametrize("form", NONE)
def test_a_missing_or_empty_file_means_no_outputs(writes, form):
    assert "artifacts" not in writes(NONE[form]).task("work").reaches("success")


@pytest.mark.parametrize("form", REFUSED)
def test_a_bad_outputs_file_fails_the_task_and_its_log_says_why(writes, form):
    content, cause = REFUSED[form]
    run = writes(content)
    assert run.statuses() == {"work": "failed"}
    assert "artifacts" not in run.task("work").reaches("error")
    assert cause in run.task("work").log()


def test_the_outputs_file_is_empty_and_private(writes):
    log = (
        writes(f'wc -c < {FILE}; ls -ld {FILE} | cut -c-10; ls -ld "$(dirname {FILE})" | cut -c-10').task("work").log()
    )
    assert log.split() == ["0", "-rw-------", "drwx------"]


def test_a_failed_task_gives_no_outputs(project):
    nodes = {"bad": project.task_node(f"{publish({'tag': 'v1'})}; false"), "handler": consumer(project, "tag")}
    run = project.run(nodes, [("bad", "handler", "on_failure")])
    run.ends()
    assert "artifacts" not in run.task("bad").get()
    assert received(run.task("handler")) == run.get("/artifacts") == {}


def test_among_a_runs_artifacts_the_later_task_wins(project):
    run = project.run(
        {"late": producer(project, tag="late"), "early": producer(project, tag="early", id=1)}, chain("early", "late")
    )
    run.ends()
    assert run.get("/artifacts") == {"tag": "late", "id": 1}


def test_runs_side_by_side_each_get_their_own_outputs_from_a_noisy_producer(project):
    noisy = project.task_node(f'seq 20000; echo "{{\\"run\\": $SEMAPHORE_WORKFLOW_RUN_ID}}" > {FILE}; seq 20000')
    workflow = project.workflow({"noisy": noisy, "next": consumer(project, "run")}, chain("noisy", "next"))
    for run in [project.start(workflow) for _ in range(25)]:
        run.ends()
        assert received(run.task("next")) == {"run": str(run.id)}
