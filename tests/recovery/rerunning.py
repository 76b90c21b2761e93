"""Tasks that can be broken and mended, and reruns that are checked against their own previews."""

import json
import re

from tests.nodes.trees import ends, lines, step, task
from tests.rest.helpers import refused
from tests.support.client import Run


class Site:
    """Tasks that note their names, and fail while that name is broken."""

    def __init__(self, project, directory):
        self.project, self.directory = project, directory

    def task(self, key, *variables, outputs=None, **inputs):
        """Its name is its key, then the values of its variables."""
        name = "-".join([key, *(f"${{{variable}}}" for variable in (*variables, *inputs))])
        script = f"""for each; do declare "$each"; done; echo "{name}" >> '{self.directory}/log'
            echo '{json.dumps(outputs or {})}' > "$SEMAPHORE_OUTPUTS_FILE"; test ! -e "{self.directory}/{name}" """
        survey = [{"name": variable, "required": True} for variable in (*variables, *inputs)]
        return task(self.project, key, script, survey_vars=survey).having(config={"inputs": inputs})

    def breaks(self, *names):
        """And mends the rest."""
        for path in self.directory.iterdir():
            if path.name != "log":
                path.unlink()
        for name in names:
            (self.directory / name).touch()

    def ran(self):
        """Since the last time that this was asked."""
        found = lines(self.directory / "log")
        (self.directory / "log").write_text("")
        return found


def gate(key="gate", **config):
    return step(key, "approval", **config)


def rerun(run, start_at=None, mode="failed", by=None, **more):
    body = {"mode": mode, "from": start_at, **more}
    preview = run.post("/rerun", {**body, "dry_run": True})
    answer = (by or run).http.post(f"{run.prefix}/rerun", json=body)
    assert answer.status_code == 201, answer.text
    again = Run(run.project, answer.json())
    again.preview = preview
    return again


def succeeds_as_previewed(run, **expected):
    __tracebackhide__ = True
    nodes = ends(run, "success", **expected)
    executions = [each for node in nodes.values() for each in node.get("executions", [])]
    told = {action: set() for action in ("run", "ask", "maybe", "keep")}
    for each in run.preview["would_run"] + run.preview["kept"]:
        told[each["action"]] |= {each["path"]} if ">" not in each["path"] else set()
    assert {each["path"] for each in executions if "kept_from_run_id" in each} == told["keep"]
    ran = {each["path"] for each in executions if "kept_from_run_id" not in each}
    unnumbered = {path: re.sub(r"\[\d+]", "[*]", path) for path in ran}
    assert told["run"] | told["ask"] <= ran | {*unnumbered.values()}
    assert all({path, unnumbered[path]} & (told["run"] | told["ask"] | told["maybe"]) for path in ran), ran
    return nodes


def refusal(run, status, **body):
    """A preview is refused as the rerun is."""
    answers = [refused(run.request("POST", "/rerun", {**body, "dry_run": dry}), status) for dry in (True, False)]
    assert answers[0] == answers[1]
    return answers[0]["error"]
