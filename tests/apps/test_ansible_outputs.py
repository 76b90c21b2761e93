"""`set_stats` as a task's outputs."""

import pytest

from tests.apps.playbooks import ansible, group, in_workflow, log_of, outputs_of, play, repository, say, stats, write
from tests.engine.scripts import APPROVAL, consumer, received, survey
from tests.support.client import chain

OWN_CALLBACK = """
from ansible.plugins.callback import CallbackBase

class CallbackModule(CallbackBase):
    CALLBACK_VERSION, CALLBACK_TYPE, CALLBACK_NEEDS_ENABLED = 2.0, "aggregate", True

    def v2_playbook_on_stats(self, stats):
        self._display.display("the user's callback ran")
"""
CONFIG = "[defaults]\ncallbacks_enabled = own\nstdout_callback = minimal\n"


def test_set_stats_reaches_a_script_through_an_approval(project):
    script = play(stats(tag="1.10", replicas="{{ 1 + 2 }}", subnets=["a", "b"]))
    nodes = {
        "play": {"template_id": ansible(project, script)},
        "gate": APPROVAL,
        "use": consumer(project, "tag", "replicas", "subnets"),
    }
    run = project.run(nodes, chain(*nodes))
    run.decide("gate")
    assert received(run.task("use")) == {"tag": "1.10", "replicas": "3", "subnets": '["a","b"]'}
    assert run.task("play").outputs() == {"tag": "1.10", "replicas": 3, "subnets": ["a", "b"]}


def test_what_the_play_wrote_to_the_file_is_kept_and_per_host_data_is_not(project):
    script = """
- hosts: all
  gather_facts: false
  tasks:
    - raw: echo '{"written":1,"both":"file"}' > "$SEMAPHORE_OUTPUTS_FILE"
    - set_stats: {data: {both: stats, day: 2024-02-29}}
    - set_stats: {data: {mine: 1}, per_host: true}
"""
    task = in_workflow(project, ansible(project, script))
    assert outputs_of(task) == {"written": 1, "both": "file", "day": "2024-02-29"}
    assert "per_host: true does not become outputs" in task.log()


@pytest.mark.parametrize(
    ("files", "env"),
    [
        ({"ansible.cfg": CONFIG + "callback_plugins = nothing:./etc/plugins ; ours"}, {}),
        ({"etc/other.cfg": CONFIG + "callback_plugins = plugins"}, {"ANSIBLE_CONFIG": "etc/other.cfg"}),
        ({"ansible.cfg": CONFIG}, {"ANSIBLE_CALLBACK_PLUGINS": "etc/plugins"}),
    ],
)
def test_the_users_own_callbacks_still_run(project, tmp_path, files, env):
    write(tmp_path, {"site.yml": play(stats(done=True)), "etc/plugins/own.py": OWN_CALLBACK, **files})
    source = repository(project, tmp_path)
    task = in_workflow(project, ansible(project, repository_id=source, playbook="site.yml", **group(project, env=env)))
    assert outputs_of(task) == {"done": True}
    assert "the user's callback ran" in task.log()
    assert "PLAY RECAP" not in task.log()


@pytest.mark.parametrize(
    ("files", "cause"),
    [
        ({"site.yml": play(stats(big="{{ 'x' * 40000 }}"))}, '"big" is larger than the limit'),
        ({"site.yml": play(stats(odd="{{ 'nan' | float }}"))}, "it is not JSON"),
        ({"site.yml": play(stats(a=1)), "callback_plugins/semaphore_outputs.py": OWN_CALLBACK}, "did not report"),
    ],
)
def test_outputs_that_cannot_be_kept_fail_the_task(project, tmp_path, files, cause):
    template = ansible(project, repository_id=repository(project, write(tmp_path, files)), playbook="site.yml")
    assert cause in log_of(in_workflow(project, template), "error")


def test_a_syntax_check_needs_no_report(project):
    assert outputs_of(in_workflow(project, ansible(project, play(stats(a=1)), arguments='["--syntax-check"]'))) == {}


@pytest.mark.parametrize(("app", "count"), [("bash", 100), ("ansible", 4)])
def test_no_output_of_a_noisy_producer_is_lost(project, app, count):
    if app == "bash":
        script = 'seq 5000; echo "{\\"made\\": \\"from ${1#*=}\\"}" > "$SEMAPHORE_OUTPUTS_FILE"; seq 5000 >&2'
        template = project.template(script, survey_vars=survey("number"))
    else:
        noise = say("{{ range(2000) | list }}", loop=[1, 2, 3])
        template = ansible(project, play(noise, stats(made="from {{ number }}"), noise), survey_vars=survey("number"))
    make = {"template_id": template, "survey_inputs": [{"var": "number", "workflow_var": "number"}]}
    nodes = {"make": make, "use": consumer(project, "made")}
    workflow = project.workflow(nodes, chain(*nodes), survey_vars=survey("number"))
    runs = [project.start(workflow, {"number": str(number)}) for number in range(count)]
    assert [run.ends()["status"] for run in runs] == ["success"] * count
    assert [received(run.task("use")) for run in runs] == [{"made": f"from {number}"} for number in range(count)]
