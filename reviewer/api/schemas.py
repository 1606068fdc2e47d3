"""What the routes' bodies, parameters and replies have in common."""

from collections.abc import Callable, Sequence
from typing import Annotated, Generic, TypeVar
from uuid import UUID

from django.db.models import Model, QuerySet
from django.utils.translation import gettext as _
from pydantic import AfterValidator, BaseModel, ConfigDict, Field

from benchmark.formats.fields import UNSTORABLE
from reviewer.api.auth import Call
from reviewer.runs.models import MAX_NAME

T = TypeVar("T")
R = TypeVar("R")
M = TypeVar("M", bound=Model)
MAX_PAGE = 500


def _storable(text: str) -> str:
    if found := UNSTORABLE.search(text):
        raise ValueError(_("This holds the broken character U+%(code)04X.") % {"code": ord(found[0])})
    return text


Text = Annotated[str, Field(max_length=1_000_000), AfterValidator(_storable)]
Line = Annotated[str, Field(max_length=200), AfterValidator(_storable)]
Name = Annotated[str, Field(min_length=1, max_length=MAX_NAME), AfterValidator(_storable)]
Id = Annotated[UUID, Field(strict=False)]
Count = Annotated[int, Field(ge=1, le=10**7)]
Dollars = Annotated[float, Field(ge=0, le=10**7)]


class Sent(BaseModel):
    # A field that is misspelt, or of another type, is refused and never guessed at.
    model_config = ConfigDict(extra="forbid", strict=True, allow_inf_nan=False, use_attribute_docstrings=True)


class Shape(BaseModel):
    model_config = ConfigDict(use_attribute_docstrings=True)


class Figure(Shape):
    """An estimate with its 95% interval. What cannot be estimated is null."""

    value: float | None
    low: float | None
    high: float | None


class Trial(Shape):
    dry_run: bool = False
    """Say what would happen, and change nothing."""


class Consent(Shape):
    accept_exposure: bool = False
    """Go ahead, although what you see bars you from blind work on it."""


class Paging(Shape):
    limit: int = Field(100, ge=1, le=MAX_PAGE)
    offset: int = Field(0, ge=0, le=10**9)


class ByName(Paging):
    name: str = ""
    """Only the one with this name."""


class Page(Shape, Generic[T]):
    items: list[T]
    count: int
    """On all pages."""
    next: str | None
    """The path of the next page."""


def page(
    request: Call, rows: "QuerySet[M]", asked: Paging, shown: Callable[[Sequence[M]], list[T]]
) -> Page[T]:
    """Lists run oldest first, so that what is added meanwhile moves nothing from one page to another."""
    if isinstance(asked, ByName) and asked.name:
        rows = rows.filter(name=asked.name)
    return _page(request, shown(list(rows[asked.offset : asked.offset + asked.limit])), rows.count(), asked)


def page_of_list(
    request: Call, rows: Sequence[R], asked: Paging, shown: Callable[[Sequence[R]], list[T]]
) -> Page[T]:
    """For rows that are worked out, and not stored."""
    return _page(request, shown(rows[asked.offset : asked.offset + asked.limit]), len(rows), asked)


def _page(request: Call, items: list[T], count: int, asked: Paging) -> Page[T]:
    end, query = asked.offset + asked.limit, request.GET.copy()
    query["offset"] = str(end)
    following = f"{request.path}?{query.urlencode()}" if end < count else None
    return Page(items=items, count=count, next=following)
