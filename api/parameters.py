"""Path and query parameters that many routes share."""

from collections.abc import Iterable
from dataclasses import dataclass
from datetime import datetime
from typing import Annotated, Any, Literal, TypeVar

from fastapi import Depends, Header, Path, Query
from pydantic import BaseModel

from temporal_workflows.wire import LARGEST_ID

M = TypeVar("M", bound=BaseModel)

LONGEST_LIST = 1_000
LONGEST_LAST = 200

PathId = Annotated[int, Path(ge=1, le=LARGEST_ID)]
IdempotencyKey = Annotated[str | None, Header(alias="Idempotency-Key", max_length=255)]


@dataclass(frozen=True)
class Page:
    limit: int
    before: int | None


async def _page(
    limit: Annotated[int, Query(ge=1, le=LARGEST_ID, description="At most 1,000; 200 for /last.")] = LONGEST_LIST,
    before: Annotated[int | None, Query(ge=1, le=LARGEST_ID, description="Only lower ids.")] = None,
    count: Annotated[int, Query(ge=1, le=LARGEST_ID, description="Semaphore's name for `limit`.")] = LONGEST_LIST,
) -> Page:
    return Page(min(limit, count, LONGEST_LIST), before)


async def _last_page(page: Annotated[Page, Depends(_page)]) -> Page:
    return Page(min(page.limit, LONGEST_LAST), page.before)


@dataclass(frozen=True)
class Order:
    field: str
    descending: bool

    def __call__(self, items: Iterable[M]) -> list[M]:
        """As in Semaphore, a field that cannot be sorted by leaves the default order."""
        ordered = sorted(items, key=self._key)
        return ordered[::-1] if self.descending else ordered

    def _key(self, item: BaseModel) -> tuple[Any, ...]:
        value = vars(item).get(self.field)
        if isinstance(value, str):
            return (value.casefold(),)
        return (value,) if isinstance(value, int | datetime) else ()


async def _order(
    sort: Annotated[str, Query(description="A field of the listed objects.")] = "",
    order: Literal["asc", "desc", ""] = "asc",
) -> Order:
    return Order(sort, order == "desc")


Paged = Annotated[Page, Depends(_page)]
Last = Annotated[Page, Depends(_last_page)]
Ordered = Annotated[Order, Depends(_order)]
