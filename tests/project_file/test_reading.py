"""What a file means, and what is said of one that is wrong."""

import json
import re

import jsonschema
import pytest
import yaml
from hypothesis import given, settings
from hypothesis import strategies as st

from store.project_file.emitting import to_yaml
from store.project_file.offline import check
from store.project_file.schema import file_schema
from store.project_file.source import decode
from temporal_workflows import limits
from temporal_workflows.errors import Invalid
from tests.project_file.files import RELEASE, TYPES, edges_of, file, mistakes_in, with_nodes, workflow_of


def test_the_release_is_the_graph_that_it_reads_as():
    release = workflow_of(RELEASE)
    nodes = {node.key: node for node in release.nodes}

    assert sorted(edges_of(release)) == sorted(
        [
            ("build", "on_success", "production"),
            ("production", "body", "live"),
            ("live", "on_success", "plan"),
            ("plan", "on_success", "gate"),
            ("gate", "on_success", "apply"),
            ("apply", "on_success", "rollout"),
            ("rollout", "body", "deploy"),
            ("deploy", "on_success", "health"),
            ("rollout", "catch", "rollback"),
            ("build", "on_failure", "record"),
            ("production", "always", "record"),
        ]
    )
    (mapped,) = [edge for edge in release.edges if edge.input_mode == "explicit"]
    assert [(mapping.var, mapping.key) for mapping in mapped.input_mappings] == [("db_host", "db_address")]
    assert (nodes["gate"].approval_timeout, nodes["gate"].config["quorum"]) == (14_400, 2)
    assert nodes["gate"].approval_message == "Ship {{run.version}}?\n{{nodes.plan.plan}}"
    assert nodes["plan"].task_params.params.plan is True
    assert (nodes["deploy"].timeout_seconds, nodes["health"].retry.delay_seconds) == (1800, 15)
    assert (nodes["record"].convergence_mode, nodes["about"].position_y) == ("any", -120)


def test_notes_do_not_count_and_after_keeps_its_order():
    workflow = workflow_of(
        with_nodes("""
        - {key: a, task: t}
        - {key: n, note: between}
        - {key: b, task: t}
        - {key: c, task: t, after: [b, {from: a.always, map: {}}]}
        """)
    )

    assert edges_of(workflow) == [("a", "on_success", "b"), ("b", "on_success", "c"), ("a", "always", "c")]
    assert [(edge.input_mode, edge.input_mappings) for edge in workflow.edges[1:]] == [(None, None), ("explicit", [])]


def test_types_come_from_the_schema():
    first, second, third = workflow_of(
        with_nodes("""
        - key: on
          title: 1.10
          allow_failure: yes
          timeout: 1h30m
          retry: {attempts: 2, delay: 0.5s, backoff: 1.50}
          task: {template: t, git_branch: no, version: 0755, arguments: [--forks, 5], environment: {a: no, b: 5}}
        - key: 2
          echo: {value: [1.5, "1.10", true, null, on, 2027-01-02, 0x1F, 1:30]}
        - key: x
          loop: {items: 2, concurrency: "{{run.id}}"}
          body: [{key: y, delay: 90}]
        """)
    ).nodes[:3]

    assert (first.key, first.title, first.allow_failure, first.timeout_seconds) == ("on", "1.10", True, 5400)
    assert (first.retry.delay_seconds, first.retry.backoff) == (0.5, 1.5)
    assert first.task_params.model_dump(exclude_none=True) == {
        "git_branch": "no",
        "version": "0755",
        "arguments": '["--forks","5"]',
        "environment": '{"a":"no","b":5}',
    }
    assert second.config == {"value": [1.5, "1.10", True, None, "on", "2027-01-02", "0x1F", "1:30"]}
    assert third.config == {"items": 2, "concurrency": "{{run.id}}"}


def test_anchors_and_merges_work():
    workflow = workflow_of(
        with_nodes("""
        - &first {key: a, task: t, retry: &retry {attempts: 3}}
        - {<<: *first, key: b}
        - {key: c, delay: 1, retry: *retry}
        """)
    )

    assert [(node.key, node.retry.attempts) for node in workflow.nodes] == [("a", 3), ("b", 3), ("c", 3)]


# The line with the mistake ends in the words that its message must have.
NODE_MISTAKES = [
    '- {key: a, task: t, timout: 5}  #! Unknown field "timout". Did you mean "timeout"?',
    '- {key: a, task: t, inputs: {}}  #! It goes inside "task"',
    '- {key: a, aproval: {}}  #! Did you mean "approval"?',
    '- key: a\n  approval:\n    qourum: 2  #! Did you mean "quorum"?',
    "- key: a\n  task: t #2  #! cut short",
    "- {key: a}  #! names its kind",
    "- {key: a, task: t, delay: 5}  #! one kind",
    '- {task: t}  #! needs a "key"',
    '- {key: a, task: t, retry: {attempts: "2"}}  #! without quotes',
    "- {key: a b, task: t}  #! it must be letters",
    "- {key: a, task: t}\n- {key: a, task: t}  #! already has the key",
    '- key: a\n  task:\n    template: tt  #! The file has no template "tt". Did you mean "t"?',
    '- key: a\n  task: {}  #! "template" is required',
    '- key: a\n  task:\n    template_id: 1  #! Unknown field "template_id"\n    template: t',
    '- key: a\n  task:\n    template: t\n    inputs:\n      c: 1  #! no survey variable "c"',
    '- key: a\n  task:\n    template: t\n    inputs:\n      a: "{{nodes.z.x}}"  #! no node has the key "z"',
    "- key: a\n  task: t\n  timeout: soon  #! must be a duration",
    '- key: a\n  task: t\n  timeout: 0  #! "timeout" is invalid',
    '- key: a\n  task: t\n  retry:\n    attempts: 2\n    delay: -1  #! "retry.delay" is invalid',
    "- key: a\n  approval:\n    approvers:  #! has no value",
    "- key: a\n  approval: {approvers: [ana], quorum: 2}  #! cannot be met",
    "- key: a\n  approval: yes  #! takes a map",
    "- key: a\n  condition: 1 +  #! is invalid",
    "- key: a\n  echo: {value: 1.10}  #! is ambiguous",
    "- key: a\n  echo: {value: [0755]}  #! is ambiguous",
    "- key: a\n  echo: {value: 12e45}  #! is ambiguous",
    "- key: a\n  echo: {value: True}  #! is ambiguous",
    '- key: a\n  echo: {value: {{run.id}}}  #! Quote a value that holds "{{"',
    '- key: a\n  title: {{run.id}} now  #! Quote a value that holds "{{"',
    '- key: a\n  task: t\n  title: Ship #5  #! Quote a value that holds "#"',
    '- key: a\n  task: t\n  title: #5  #! Quote a value that holds "#"',
    "- key: a\n  task: t\n  title: Step: one  #! Quote a value",
    '- key: a\n  task: t\n  title: "open  #! not valid YAML\n- {key: b, task: t}',
    "- key: a\n  task: t\n  title: \u201cShip\u201d  #! straight quotes",
    "- key: a\n  echo: {value: [\u2018a, b\u2019]}  #! straight quotes",
    "- key: a\n  task: t\n  title: Ship\xa0  #! plain spaces",
    "- key: a\n  task: t\n  title: Ship\xa0# it  #! plain spaces",
    "- key: a\n  echo: {value: [a,\xa0b]}  #! plain spaces",
    "- key: a\n  echo:\n    value:\n      -\xa0a  #! plain spaces",
    "- key: a\n  task: t\n  task: t  #! written twice: here, and on line 8",
    "- key: a\n  task: !!str t  #! Tags are not allowed",
    "- key: a\n  task: *t  #! No anchor",
    "- &a {key: a, try: {}, body: [*a]}  #! No anchor",
    '- {key: a, task: t, title: "\\0"}  #! NUL',
    '- {key: a, task: t}\n- {key: b, task: t, after: c}  #! No node has the key "c"',
    "- {key: a, task: t}\n- {key: b, task: t, after: a.failed}  #! a.failure",
    '- {key: a, task: t}\n- {key: b, task: t, after: []}  #! "after" takes',
    "- {key: a, task: t}\n- key: b\n  task: t\n  after:\n  - a\n  - {from: a, map: {c: d}}  #! no survey variable",
    "- {key: a, task: t}\n- {key: b, task: t, after: a.failure}\n- {key: n, note: x}\n- {key: c, task: t}  #! its own",
    "- {key: a, task: t, after: b}  #! is the root\n- {key: b, task: t}",
    "- {key: a, task: t}\n- {key: b, task: t, after: [a, c]}\n- {key: c, task: t}  #! cycle: c > b > c",
    "- {key: a, task: t}\n- key: b\n  try:\n  body:\n  - {key: c, task: t, after: a}  #! neither",
    "- key: a\n  try: {}\n  body:\n  - {key: b, task: t, after: a.failure}  #! has not ended",
    '- key: a\n  task: t\n  body:\n  - {key: b, task: t}  #! has no branch "body"',
]
FILE_MISTAKES = [
    'template: {}  #! Did you mean "templates"?',
    "keys: [a]  #! must be a map by name",
    "keys:\n  k:\n    type: string\n    string: hunter2  #! --secret k=@FILE",
    'keys:\n  k:\n    type: rsa  #! Key "k": "type" is invalid',
    "environments:\n  e:\n    secrets:\n      TOKEN: {type: env, secret: hunter2}  #! Unknown field",
    "environments:\n  e:\n    json: '{}'  #! not text",
    "environments:\n  e:\n    env:\n      MODE: 0755  #! is ambiguous",
    'templates:\n  t: {app: bash, playbook: x}  #! or a "repository" and',
    'templates:\n  t:\n    app: bash\n    survey_vars:\n      a: {}\n      b: {type: float}  #! "survey_vars.b.type"',
    "keys: {k: {type: string}}\nchannels:\n  c: {type: slack, key: k, target: #ops}  #! Quote",
    "keys:\n\tk: {type: none}  #! not tabs",
    "keys:\n\xa0\xa0k: {type: none}  #! plain spaces",
    "keys:\n  k:\n    type:\xa0none  #! plain spaces\n    name: k",
    "```yaml  #! Markdown fence",
    "keys: {}\n# \x1b  #! U+001B",
    "keys: {}\n<<<<<<< HEAD  #! merge conflict\nviews: {}",
    "---\nkeys: {}  #! second document",
    "workflows:\n  w: {nodes: [{key: a, subflow: w}]}  #! cycle",
    "workflows:\n  w:\n    nodes: [{key: a, delay: 1}]\n    notify: #ops  #! Quote",
    "workflows:\n  w: {}  #! at least one node",
    'schedules:\n  s: {cron_format: "0 3 * * *", workflow: gone}  #! no workflow "gone"',
]


@pytest.mark.parametrize(
    "text", [*map(with_nodes, NODE_MISTAKES), *map(file, FILE_MISTAKES)], ids=lambda text: text.split("#! ")[1][:30]
)
def test_a_mistake_gets_its_line_and_its_cause_and_nothing_else(text):
    marked = re.search(r"  #! (.*)", text)
    line = text.count("\n", 0, marked.start()) + 1

    ((found, message),) = mistakes_in(text.replace(marked[0], ""))

    assert marked[1] in message
    assert found == line
    assert "hunter2" not in message


def test_every_mistake_is_reported_at_once():
    text = with_nodes("""
    - {key: a, task: gone, timeout: 0}
    - {key: b, tsak: t}
    - {key: c, task: t, after: nowhere}
    - {key: d, condition: nodes.z.ok}
    """)

    assert [line for line, _ in mistakes_in(text.replace("app: bash", "app: cobol"))] == [3, 7, 7, 8, 9, 10]


ACCENTED = with_nodes("""
- key: a
  title: Déploiement à Zürich 🚀\t
  task:\tt  # tâche
- key: b
  note: |
    naïve
    \tcafé
""")


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16"])
@pytest.mark.parametrize("ending", ["\n", "\r\n", "\r"])
def test_a_file_means_the_same_however_it_was_saved(encoding, ending):
    def saved(text):
        return decode(text.replace("\n", ending).encode(encoding))

    task, note = workflow_of(saved(ACCENTED)).nodes

    assert (task.title, note.note) == ("Déploiement à Zürich 🚀", "naïve\n\tcafé\n")
    assert [line for line, _ in mistakes_in(saved(ACCENTED + "        title: é #1\n"))] == [14]


@pytest.mark.parametrize("title", ["\u201cShip\u201d", "Ship\xa0", "\u200bShip", "Prêt\xa0? It\u2019s \u201cup\u201d"])
def test_curly_quotes_and_odd_spaces_that_are_meant_are_written_so_that_they_are_kept(title):
    text = with_nodes(f"- key: a\n  task: t\n  title: {to_yaml(title, one_line=True)}")

    assert workflow_of(text).nodes[0].title == title


def test_another_encoding_is_refused_at_its_line():
    with pytest.raises(Invalid, match="Line 8: This line is not UTF-8"):
        decode(ACCENTED.encode("cp1252", "ignore"))


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        ("", "empty"),
        ("project: p", "format: 1"),
        ("format: 2", "only format 1"),
        ("format: 1", '"project" is required'),
        ("#" * (limits.PROJECT_FILE_BYTES + 1), "limit of 8 MB"),
        ("a: " + "[" * 100_000, "nest"),
        ("a0: &a0 x\n" + "".join(f"a{n + 1}: &a{n + 1} [*a{n}]\n" for n in range(200)), "128 levels"),
        ("a0: &a0 x\n" + "".join(f"a{n + 1}: &a{n + 1} [*a{n}, *a{n}]\n" for n in range(60)), "500,000 values"),
        (with_nodes("- &n {key: n, delay: 1}\n" + "- *n\n" * limits.NODES), "limit of 2,000"),
        (with_nodes("- {key: n, echo: {value: " + "[" * 80 + "]" * 80 + "}}"), "64 levels"),
    ],
    ids=lambda value: value[:20],
)
def test_a_file_that_is_no_project_or_past_a_limit_is_refused(text, cause):
    assert cause in mistakes_in(text)[0][1]


WORDS = list(re.finditer(r'"[^"\n]*"|\{[^{}\n]*\}|\[[^\]\n]*\]|(?<=: )[\w./-]+', RELEASE))


@settings(max_examples=60, derandomize=True, database=None, deadline=None)
@given(st.sampled_from(WORDS), st.sampled_from(["", "null", "[]", "{}", "[[a]]", "{a: [b]}", "0", "-1", '""', "é"]))
def test_no_value_in_any_place_crashes(word, value):
    text = RELEASE[: word.start()] + value + RELEASE[word.end() :]

    assert all(1 <= line <= text.count("\n") and message for line, message in mistakes_in(text))


def test_the_schema_takes_good_files_and_knows_plugins():
    schema = json.loads(json.dumps(file_schema(TYPES)))
    jsonschema.Draft7Validator.check_schema(schema)
    validator = jsonschema.Draft7Validator(schema)
    plugin = with_nodes("- {key: a, twice: {}, body: [{key: b, peek: {fail: true}}]}")

    for good in (RELEASE, plugin):
        check(good, TYPES)
        validator.validate(yaml.safe_load(good))
    for bad in (plugin.replace("fail:", "fial:"), plugin.replace("true", "3"), RELEASE.replace("4h", "soon")):
        assert not validator.is_valid(yaml.safe_load(bad))


@pytest.mark.parametrize("written", ["cafe\u0301 key", "café\xa0key", " café key"])
def test_a_name_that_only_looks_the_same_is_explained(written):
    text = f'keys: {{café key: {{type: none}}}}\nrepositories: {{r: {{git_url: /srv, ssh_key: "{written}"}}}}'
    [(_, message)] = mistakes_in(file(text))
    assert 'differs from "café key" only in spaces, or in how a letter is encoded' in message


def test_a_token_in_place_of_a_username_is_refused():
    [(_, message)] = mistakes_in(file(f"repositories: {{r: {{git_url: 'https://ghp_{'x' * 36}@example.com/r'}}}}"))
    assert "holds a token" in message and "ghp_" not in message
