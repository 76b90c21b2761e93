"""The preview of a rerun."""

from pydantic import Field

from api.views.base import Shown
from store.runs.reruns import Preview, RerunMode
from store.transaction import Row
from temporal_workflows.rerun.steps import Action


class RerunStep(Shown):
    path: str = Field(description="`[*]` stands for passes that are not known yet, and `>` leads into a subflow.")
    key: str
    action: Action = Field(
        description="`ask` is for an approval. `maybe` runs only after a failure, or if its branch is taken."
    )
    why: str
    may_keep: bool = Field(description="It succeeded and has changed since. Name it in `keep` to keep it all the same.")


class RerunChange(Shown):
    kind: str
    name: str
    message: str


class RerunPreview(Shown):
    mode: RerunMode
    version: str | None = None
    would_run: list[RerunStep]
    kept: list[RerunStep]
    changes: list[RerunChange] = Field(description="What has changed since the run. Only `latest` takes these.")
    warnings: list[str]
    revision: int = Field(description="The one that the rerun would have.")
    digest: str = Field(description="Send it as `previewed`, to start only what this preview shows.")


def preview(run: Row, mode: RerunMode, found: Preview) -> RerunPreview:
    steps = [RerunStep.model_validate(step) for step in found.steps]
    return RerunPreview(
        mode=mode,
        version=run.version,
        would_run=[step for step in steps if step.action != "keep"],
        kept=[step for step in steps if step.action == "keep"],
        changes=[RerunChange.model_validate(change) for change in found.changes],
        warnings=found.warnings,
        revision=found.basis.revision.number,
        digest=found.digest,
    )
