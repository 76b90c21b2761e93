"""A schedule: a cron expression or one moment, in a time zone."""

from collections.abc import Iterator, Mapping
from datetime import datetime
from typing import Annotated, Any, Literal, Self
from zoneinfo import ZoneInfo

from pydantic import Field, model_validator

from store import changes
from store.secrets import Owner
from store.tables.triggers import schedules
from store.transaction import Tx
from store.triggers import times
from store.triggers.trigger import Target, Trigger
from temporal_workflows.errors import Invalid
from temporal_workflows.values.survey import apply_survey
from temporal_workflows.wire import Wire, empty_means, readable_by

_Short = Annotated[str, Field(max_length=255)]
ZoneName = Annotated[_Short, readable_by(times.zone_named)]
_Moment = Annotated[_Short, readable_by(lambda text: times.one_time(text, ZoneInfo("UTC")))]


class Timing(Wire):
    type: Literal["", "run_at"] = Field(default="", description="Empty for a cron schedule.")
    cron_format: Annotated[_Short, readable_by(times.check_cron)] = ""
    run_at: Annotated[_Moment | None, empty_means(None)] = Field(
        default=None, description="The one time that it starts. Without an offset, it is in `timezone`."
    )
    timezone: Annotated[ZoneName, empty_means("UTC")] = "UTC"

    @model_validator(mode="after")
    def _check_timing(self) -> Self:
        """Semaphore's forms send both fields, and `type` says which one counts."""
        cron = self.cron_format.strip()
        if cron and self.run_at and "type" not in self.model_fields_set:
            raise ValueError('A schedule has either "cron_format" or "run_at"')
        if cron and self.type != "run_at":
            self.run_at = None
        elif self.run_at:
            self.type, self.cron_format = "run_at", ""
        else:
            raise ValueError('A schedule needs "cron_format", or "run_at" if it starts only once')
        return self

    def times_after(self, moment: datetime) -> Iterator[datetime]:
        zone = ZoneInfo(self.timezone)
        if not self.run_at:
            yield from times.cron_times(self.cron_format, zone, moment)
        elif (once := times.one_time(self.run_at, zone)) > moment:
            yield once

    def refuse_if_past(self, now: datetime) -> None:
        if next(self.times_after(now), None) is None:
            raise Invalid(f'"run_at" is in the past: it is now {now.astimezone(ZoneInfo(self.timezone)):%F %R %Z}.')


class Schedule(Timing, Trigger):
    kind = called = "schedule"

    delete_after_run: bool = Field(default=False, description="For a schedule with `run_at`.")

    @classmethod
    def updated(cls, stored: Mapping[str, Any], sent: Mapping[str, Any]) -> dict[str, Any]:
        """A time of one type replaces a time of the other."""
        replaced = ("type", "cron_format", "run_at") if sent.get("cron_format") or sent.get("run_at") else ()
        return super().updated({name: value for name, value in stored.items() if name not in replaced}, sent)

    @model_validator(mode="before")
    @classmethod
    def _accept_semaphores(cls, data: Any) -> Any:
        """Its older clients give a schedule no name."""
        if not isinstance(data, dict):
            return data
        if data.get("repository_id"):
            raise ValueError("A schedule cannot watch a repository for new commits. Use a webhook from the git host")
        return data if data.get("name") else {**data, "name": data.get("cron_format") or data.get("run_at") or "?"}

    @property
    def has_default_name(self) -> bool:
        return self.name in (self.cron_format, self.run_at)

    def check_values(self, target: Target) -> None:
        apply_survey(target.survey_vars, self.inputs)

    def save_state(self, tx: Tx, owner: Owner, previous: Any | None) -> None:
        """New times count from now. An edit that leaves them alone must not lose a start that is due."""
        super().save_state(tx, owner, previous)
        timing = {"active", *Timing.model_fields}
        if previous and previous.model_dump(include=timing) == self.model_dump(include=timing):
            return
        if previous and self.active:
            self.refuse_if_past(tx.now)
        due = next(self.times_after(tx.now), None) if self.active else None
        tx.run(schedules.update().where(schedules.c.id == owner.id).values(due=due))
        tx.announce(changes.SCHEDULES)


class NewSchedule(Schedule):
    """From a person, a time in the past is a mistake. A file or a backup may well hold one."""

    def save_state(self, tx: Tx, owner: Owner, previous: Any | None) -> None:
        self.refuse_if_past(tx.now)
        super().save_state(tx, owner, previous)
