"""What passes between the queue and a runner. A remote one is not trusted, so all that it sends is bounded.

A poll states what the runner has, and the answer what it lacks. Neither side relies on the other having heard the
last one, so any request or answer may be lost or repeated.
"""

from typing import Annotated, Literal

from pydantic import BaseModel, ConfigDict, Field

from activities.runner.checks.needs import Needs
from activities.runner.isolation.policy import Means
from activities.runner.job import Job, Source, Verdict
from temporal_workflows.findings import Finding
from temporal_workflows.wire import GitBranch, Id

VERSION = 3
"""Raise it with any change here or in `job.py` that the other side must not ignore."""
VERSION_HEADER, STATION_HEADER = "Signalbox-Runner-Protocol", "Signalbox-Station"
MOST_JOBS = 10_000
LONGEST_CONTACT_SECONDS = 50

Stop = Literal["graceful", "force"]
Key = Annotated[str, Field(pattern=r"^[\w-]{1,64}$")]
Commit = Annotated[str, Field(pattern=r"^[0-9a-f]{40,64}$")]
_Label = Annotated[str, Field(pattern=r"^[^\x00-\x1f]{0,255}$")]


class Station(BaseModel):
    """A data directory in which tasks run, and how its process was started."""

    name: Key
    state_store: Key
    host: _Label
    version: _Label
    isolation: Means
    allow_unisolated: bool
    capacity: Annotated[int, Field(ge=0, le=MOST_JOBS)]
    contact_seconds: Annotated[int, Field(ge=1, le=LONGEST_CONTACT_SECONDS)]


class Poll(BaseModel):
    station: Station
    process: Key
    """Random at each start. It tells a copy of a data directory from the original."""
    following: Annotated[dict[Key, Stop | None], Field(max_length=MOST_JOBS)]
    held: Annotated[set[Key], Field(max_length=2 * MOST_JOBS)]
    examining: Annotated[set[int], Field(max_length=MOST_JOBS)] = set()
    """The checkups that it is working on."""
    looking_up: Annotated[set[int], Field(max_length=MOST_JOBS)] = set()
    is_first: bool
    """It takes the station over from any earlier process, and is answered at once."""


class Order(BaseModel):
    key: Key
    task_id: int
    run_id: int | None
    stop: Stop | None
    job: Job | None
    """None if the runner follows it already."""


class Lookup(BaseModel):
    """Asks which commit a branch is at."""

    project_id: int
    source: Source | None = None
    refusal: str | None = None
    """Why there is no source."""


class Found(BaseModel):
    commit: Commit | None = None
    fault: Annotated[str, Field(pattern=r"^[^\x00]*$", max_length=2000)] | None = None


class Orders(BaseModel):
    orders: list[Order] = []
    discard: list[Key] = []
    checkups: dict[int, Needs] = {}
    closed_ports: list[int] = []
    """Temporal's, for a runner on the server's own machine."""
    lookups: dict[int, Lookup] = {}
    time: float = 0
    """The server's, by which the jobs' deadlines are."""

    def is_news(self) -> bool:
        return bool(self.orders or self.discard or self.checkups or self.lookups)


class Findings(BaseModel):
    findings: list[Finding]


class Pin(BaseModel):
    repository_id: Id
    branch: GitBranch
    commit: Commit


class Requirement(BaseModel):
    name: Annotated[str, Field(pattern=r"^[^\x00-\x1f]+$", max_length=600)]
    version: Annotated[str, Field(pattern=r"^\w[\w.+:, -]*$", max_length=20_000)]


class Checkout(BaseModel):
    commit: Commit
    message: Annotated[str, Field(pattern=r"^[^\x00]*$", max_length=10_000)]


class Backend(BaseModel):
    is_local: bool


class Last(BaseModel):
    """The end of the log, which commits with the status. With no verdict, the task waits for a confirmation."""

    model_config = ConfigDict(ser_json_bytes="base64", val_json_bytes="base64")

    offset: Annotated[int, Field(ge=0)]
    data: bytes
    verdict: Verdict | None


class Receipt(BaseModel):
    """The answer to a report."""

    is_own: bool = True
    """False if the task had ended, or is not this station's. The report then had no effect."""
    stop: Stop | None = None
    value: str | None = None
