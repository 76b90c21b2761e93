"""Schedules and webhooks."""

from datetime import datetime
from typing import Any

from pydantic import Field

from api.access import Caller
from api.site import Site
from api.views.base import Shown
from api.views.resources import Stored
from store.resources.catalog import LiveProject
from store.transaction import Row, Tx
from store.triggers import firings
from store.triggers.integration import ExtractedValue, Integration, Matcher
from store.triggers.schedule import Schedule
from store.triggers.trigger import Trigger


class Firing(Shown):
    id: int
    time: datetime
    outcome: firings.Outcome
    message: str | None = None
    delivery_id: str | None = None
    workflow_id: int | None = None
    run_id: int | None = None
    task_id: int | None = None
    status: str | None = Field(default=None, description="Of that run or task, as it is now.")


class _ShownTrigger(Stored):
    tpl_name: str = Field(description="Of the template or the workflow that it starts.")
    last_firing: Firing | None = None
    paused_by_restore: bool = Field(default=False, description="It was active in a backup, and waits to be resumed.")

    @classmethod
    def additions(cls, tx: Tx, caller: Caller, row: Row) -> dict[str, Any]:
        target = Trigger.target_in(LiveProject(tx, row.project_id), row.spec)
        last = firings.newest(tx, cls.kind, row.id, 1)
        return {
            "tpl_name": target.name,
            "last_firing": next(map(Firing.model_validate, last), None),
            "paused_by_restore": bool(row.paused_by_restore),
        }


class ShownSchedule(Schedule, _ShownTrigger):
    next_run: datetime | None = Field(default=None, description="Absent if it is paused or has had its last.")

    @classmethod
    def additions(cls, tx: Tx, caller: Caller, row: Row) -> dict[str, Any]:
        return super().additions(tx, caller, row) | {"next_run": row.due}


class ShownIntegration(Integration, _ShownTrigger): ...


class Part(Shown):
    id: int
    integration_id: int


class ShownMatcher(Matcher, Part): ...


class ShownExtractedValue(ExtractedValue, Part): ...


class Alias(Shown):
    id: int
    url: str


def alias(site: Site, row: Row) -> Alias:
    return Alias(id=row.id, url=f"{site.web_host}/api/integrations/{row.alias}")


class Resumed(Shown):
    resumed: int
    not_resumed: list[str] = Field(description="A sentence for each that could not start, and so stays paused.")


class Preview(Shown):
    description: str | None = Field(default=None, description="The cron expression in words.")
    next_runs: list[datetime]
