"""Takes a delivery to a webhook, and says in headers what became of it."""

from collections.abc import Sequence

from fastapi import Request, Response

from api.access import database_of
from api.bodies import receive
from store.triggers import receiving
from store.triggers.delivery import Delivery
from store.triggers.receiving import Verdict
from store.triggers.starting import Fired
from temporal_workflows import limits
from temporal_workflows.errors import TooLarge


async def take_delivery(request: Request, alias: str) -> Response:
    db = database_of(request)
    # A stranger's guess costs a read, and neither a body nor a turn at writing.
    await db.read(receiving.reached_by, alias)
    try:
        delivery = Delivery.of(
            request.headers, await receive(request, limits.BODY_BYTES), request.scope["query_string"]
        )
    except TooLarge as refusal:
        await db.write(receiving.log_too_large, alias, refusal)
        raise
    verdicts = await db.read(receiving.examine, alias, delivery)
    return _answer(delivery, verdicts, await db.write(receiving.settle, verdicts, delivery.id))


def _answer(delivery: Delivery, verdicts: Sequence[Verdict], results: Sequence[Fired]) -> Response:
    """Of several webhooks, one that started something answers, since a sender's retry would start it again."""
    if not results:
        return Response(status_code=204, headers={"X-Signalbox-Outcome": "unmatched"})
    (firing, refusal), (row, webhook, _) = max(zip(results, verdicts, strict=True), key=lambda pair: _weight(pair[0]))
    # GitLab disables a hook after four failures in a row, and a busy workflow must not cause that.
    if refusal and not (delivery.is_from_gitlab and firing.outcome == "refused"):
        raise refusal
    ids = {
        "Project-ID": row.project_id,
        "Integration-ID": row.id,
        "Template-ID": webhook.template_id,
        "Task-ID": firing.task_id,
        "Inventory-ID": webhook.task_params.inventory_id,
        "Workflow-ID": webhook.workflow_id,
        "Workflow-Run-ID": firing.run_id,
    }
    told = {f"X-Semaphore-{name}": str(value) for name, value in ids.items() if value and firing.status}
    return Response(status_code=204, headers={"X-Signalbox-Outcome": firing.outcome, **told})


def _weight(fired: Fired) -> tuple[bool, bool, bool]:
    return fired.firing.outcome == "started", bool(fired.refusal), fired.firing.outcome == "duplicate"
