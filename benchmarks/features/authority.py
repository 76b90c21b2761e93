"""The manifest and the launch check, on a chain of tasks from git that stands behind an approval."""

from functools import partial

from benchmarks.features.bench import once, repeated
from tests.support.client import Run, chain, unique
from tests.support.git import Repository, script_template
from tests.support.people import Person


async def gated_chain(bench, size):
    project = bench.project
    repository = Repository(bench.server.directory / unique("repository"), {"run.sh": "true"})
    template = script_template(project, repository.url)
    nodes = {"gate": {"kind": "approval", "config": {"approvers": ["admin"]}}}
    nodes |= {f"task{number}": {"template_id": template} for number in range(size - 1)}
    workflow_id = project.workflow(nodes, chain(*nodes))

    async def until_it_asks():
        await bench.open_approvals(await bench.start(workflow_id))

    yield await once("From the start until its approval opens", until_it_asks)
    run = Run(project, project.get(f"/workflows/{workflow_id}/runs")[0])
    url = bench.url(run.prefix)
    yield await repeated("Its manifest, REST", partial(bench.ask, "GET", f"{url}/manifest"), job_grows=False)

    member = Person(bench.server).joins(project).sees(project)

    async def start_directly():
        assert member.request("POST", "/tasks", {"template_id": template}).status_code == 403

    yield await repeated("A direct start is refused, REST", start_directly, job_grows=False)
    run.stop()
    run.ends()
    latest = {"mode": "failed", "latest": True, "dry_run": True}
    yield await repeated("A preview with `latest`, REST", partial(bench.ask, "POST", f"{url}/rerun", json=latest))
    yield await repeated("`signalbox rerun --latest`", partial(bench.command, "rerun", run.id, "--latest", "--dry-run"))
