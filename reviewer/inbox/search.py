"""Finding sessions: by the log's own columns, by the user's words, and by lot."""

import re
from collections import Counter, defaultdict
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass
from uuid import UUID

from django.utils.translation import gettext as _

from benchmark.digests import digest
from reviewer.inbox.models import Session, Sessions
from reviewer.projects.errors import Refused
from reviewer.projects.models import Project

MAX_CHOICES = 25
EMPTY = " "  # as a choice, no value at all. A real one has no space at its ends.
DEFAULT_SEED = "1"
_NUMBER = re.compile(r"[-+]?\d*[.,]?\d+([eE][-+]?\d{1,3})?")
_DAY = re.compile(r"\d{4}-\d\d-\d\d")
_AN_ID = re.compile(r"(^|[\W_])(id|ID)$|Id$")


@dataclass(frozen=True)
class Column:
    """One of the log's own. It has `choices`, each with its count of sessions, or is a "number" or "date"."""

    name: str
    choices: Sequence[tuple[str, int]] = ()
    scale: str = ""

    def admits(self, values: Sequence[str], asked: Mapping[str, str]) -> bool:
        """A session passes if any of its messages does."""
        if wanted := asked.get(f"is.{self.name}"):
            return not values if wanted == EMPTY else wanted in values
        low, high = (asked.get(f"{end}.{self.name}", "").strip() for end in ("from", "to"))
        if not (self.scale and (low or high)):
            return True
        if low and high and self._size(low) > self._size(high):
            message = _("The filter on “%(name)s” ends before it begins. Swap its two values.")
            raise Refused(message % {"name": self.name})
        return any(
            (not low or self._size(value) >= self._size(low))
            and (not high or self._size(value) <= self._size(high))
            for value in values
        )

    def _size(self, text: str) -> float:
        if self.scale == "date" and _DAY.match(text):
            return float(text[:10].replace("-", ""))
        if self.scale == "number" and _NUMBER.fullmatch(text):
            return float(text.replace(",", "."))
        raise Refused(_("That filter takes a number, or for a column of dates a date such as 2027-03-31."))


def columns_of(project: Project) -> list[Column]:
    """Those that tell sessions apart. Free text is none, since it may say what the chatbot replied."""
    counts: dict[str, Counter[str]] = defaultdict(Counter)
    rows = list(Session.objects.filter(project=project).values_list("columns", flat=True))
    for columns in rows:
        for name, values in columns.items():
            counts[name].update(values)
    found = []
    for name, tally in sorted(counts.items()):
        if list(tally.values()) == [len(rows)]:
            continue
        scales = (
            scale
            for scale, is_so in (("number", _NUMBER.fullmatch), ("date", _DAY.match))
            if all(map(is_so, tally))
        )
        scale = next(scales, "")
        if scale and len(tally) > 5:
            found += [] if _AN_ID.search(name) else [Column(name, scale=scale)]
        elif len(tally) <= min(MAX_CHOICES, max(5, tally.total() // 2)):
            found.append(Column(name, sorted(tally.items())))
    return found


def among(project: Project, shown: str) -> Sessions:
    sessions = Session.objects.filter(project=project)
    return {
        "shortlist": sessions.shortlist(),
        "used": sessions.exclude(id__in=sessions.unused()),
        "all": sessions,
    }.get(shown, sessions.unused().filter(is_shortlisted=False))


def matching(project: Project, columns: Iterable[Column], asked: Mapping[str, str]) -> list[UUID]:
    """In the order of loading. A sample is the first by a seeded hash, so a larger one holds a smaller."""
    sessions = among(project, asked.get("show", ""))
    for phrase, word in re.findall(r'"([^"]+)"|(\S+)', asked.get("q", "").replace("\0", "").casefold())[:20]:
        sessions = sessions.filter(search_text__contains=phrase or word)
    used = [c for c in columns if any(asked.get(f"{way}.{c.name}") for way in ("is", "from", "to"))]
    rows = [
        (id, lot)
        for id, lot, values in sessions.order_by("number").values_list("id", "lot", "columns")
        if all(column.admits(values.get(column.name, ()), asked) for column in used)
    ]
    if not (size := asked.get("sample", "").strip()):
        return [id for id, _lot in rows]
    if not re.fullmatch(r"0*[1-9][0-9]{0,8}", size):
        raise Refused(_("The size of a sample is a whole number, from 1."))
    seed = asked.get("seed", "").strip() or DEFAULT_SEED
    drawn = set(sorted(rows, key=lambda row: digest([seed, row[1]]))[: int(size)])
    return [row[0] for row in rows if row in drawn]
