"""Two runners with one tag, and real OpenTofu."""

import shutil

from tests.support.client import chain
from tests.support.programs import program_path
from tests.support.runner import register
from tests.support.terraform import VALUE, Configuration, fails, succeeds, variables
from tests.support.waiting import eventually


def test_local_state_stays_with_its_runner_and_a_plan_is_handed_on(admin, project, start_runner, tmp_path):
    env = {"PATH": program_path("opentofu")}
    first, second = (register(admin, project, tags=["tofu", own]) for own in ("first", "second"))
    keeper = start_runner(first["token"], env=env)
    code = Configuration(project, tmp_path, {"main.tf": VALUE})
    infra = {"template_id": code.template(ask=True, runner_tag="tofu")}
    nodes = {
        "plan": {**infra, "task_params": {"params": {"plan": True}}},
        "apply": {**infra, "config": {"apply_plan_of": "plan"}},
    }
    lost = [keeper.proxy.lose_answer(to=step) for step in (b"pin", b"checkout", b"backend", b"keep-plan", b"fetch-")]
    run = project.run(nodes, chain(*nodes))
    succeeds(run.task("apply"))
    assert all(event.is_set() for event in lost)
    assert run.task("apply").outputs() == {"value": "first"}

    keeper.stop()
    other = start_runner(second["token"], env=env)
    waiting = project.start_task(code.template(ask=True, runner_tag="tofu", group=variables(value="second")))
    assert f'local state is with the runner "{first["name"]}"' in fails(code.start(runner_tag="second"))
    eventually(lambda: "has its local Terraform state" in waiting.get().get("why", ""))
    assert waiting.get()["status"] == "waiting"

    kept = f"runner/terraform/project-{project.id}"
    shutil.copytree(keeper.data_dir / kept, other.data_dir / kept, dirs_exist_ok=True)
    [station] = next(each for each in admin.get("/runners")["runners"] if each["id"] == second["id"])["stations"]
    admin.put(f"/local-states/{code.repository['id']}", {"station": station["name"]})
    waiting.reaches("waiting_confirmation")
    waiting.post("/confirm")
    assert "0 added, 1 changed" in succeeds(waiting)
    assert code.states(other) == {"terraform.tfstate": ["second"]}

    template = waiting.get()["template_id"]
    elsewhere = {"repository_id": Configuration(project, tmp_path, {"main.tf": VALUE}).repository["id"]}
    project.put(f"/templates/{template}", {**project.get(f"/templates/{template}"), **elsewhere, "runner_tag": "first"})
    keeper.start()
    assert f'its state is with the runner "{second["name"]}"' in fails(project.start_task(template))
    for params in ({"reconfigure": True}, {}):
        succeeds(project.start_task(template, params={**params, "plan": True}))
