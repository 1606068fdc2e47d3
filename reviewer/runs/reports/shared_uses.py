"""Where the project's shared criteria stand in some rubrics, as far as one reader may know."""

from collections import Counter, defaultdict
from collections.abc import Collection, Iterator
from dataclasses import dataclass, field, replace
from functools import cache
from typing import Any, NamedTuple
from uuid import UUID, uuid5

from django.db.models import QuerySet
from django.http import Http404
from django.utils.text import Truncator
from django.utils.translation import gettext as _

from benchmark.rubrics.sharing import cluster_in_words, cluster_of, wording_key
from reviewer.projects.db.bulk import as_uuid, raw_rows
from reviewer.projects.models import Member
from reviewer.rubrics.models import RubricEntry, SharedCriterion
from reviewer.rubrics.shared.library import Library
from reviewer.work import blinding
from reviewer.work.models import Secret

LABEL_LENGTH = 140
UNFOLDED = 8
_NOT_FROM_A_CASE = (SharedCriterion.Origin.WRITTEN, SharedCriterion.Origin.FILE)


@dataclass(frozen=True)
class Criterion:
    """A shared criterion as a report shows it. One that some cases reward and others penalise is two.

    `text` is the commonest of the `wordings` that the rubrics have, since those are what was judged.
    `clusters` are the tags that they give it: HealthBench has one wording under several.
    """

    id: UUID
    is_penalty: bool
    number: int
    clusters: tuple[str, ...]
    text: str
    wordings: int
    is_never_event: bool  # in any of the cases
    is_private: bool  # only holdouts have it
    is_case_text: bool  # it came from a case's rubric, and not from the project's own list

    @property
    def key(self) -> str:
        return _key(self.id, self.is_penalty)

    @property
    def label(self) -> str:
        """HealthBench's criteria run to pages and many begin alike, so their tag names them better."""
        if self.clusters:
            return "; ".join(cluster_in_words(tag).capitalize() for tag in self.clusters)
        short = Truncator(" ".join(self.text.split())).chars(LABEL_LENGTH)
        return short or _("Shared criterion %(n)d") % {"n": self.number}

    @property
    def is_shortened(self) -> bool:
        return bool(self.text) and self.label != " ".join(self.text.split())

    def to_pass_on(self, with_case_text: bool = True) -> "Criterion":
        """For a file or a log, which never has a holdout's words."""
        if self.is_private:
            return replace(self, text="", clusters=())
        return replace(self, text="") if self.is_case_text and not with_case_text else self

    def as_json(self) -> dict[str, Any]:
        public = self.to_pass_on()
        return {
            "id": str(self.id),
            "label": public.label,
            "text": public.text or None,
            "is_penalty": self.is_penalty,
            "is_never_event": self.is_never_event,
        }


def fold_after(criteria: Collection[Criterion]) -> int:
    """How many rows a page shows before it folds the rest away. It never folds a never-event."""
    shown = sum(criterion.is_never_event for criterion in criteria) + UNFOLDED
    return shown if len(criteria) > shown + 2 else len(criteria)


def _key(id: UUID, is_penalty: bool) -> str:
    return f"{'penalty' if is_penalty else 'reward'}-{id}"


@dataclass
class Use:
    """A criterion in one rubric. `places` count from 0, and are several if the rubric repeats it.

    `never_events` are those of the places where it is marked as one.
    """

    places: list[int] = field(default_factory=list)
    never_events: list[int] = field(default_factory=list)


class _Entry(NamedTuple):
    rubric: Any
    case: Any
    is_holdout: bool
    points: int
    criterion: Any
    text: str
    standing: Any  # the id of the shared criterion whose rule put it here
    is_never_event: bool | None


_COLUMNS = (
    *("rubric", "rubric__case", "rubric__case__is_holdout", "points", "criterion", "criterion__text"),
    *("standing__shared", "standing__is_never_event"),
)


def _placed(rubrics: QuerySet[Any, Any]) -> Iterator[tuple[int, _Entry]]:
    entries = RubricEntry.objects.filter(rubric__in=rubrics).order_by("rubric", "position")
    seen: Counter[Any] = Counter()
    for entry in map(_Entry._make, raw_rows(entries.values_list(*_COLUMNS))):
        yield seen[entry.rubric], entry
        seen[entry.rubric] += 1


def _clusters(rubrics: QuerySet[Any, Any]) -> dict[UUID, str]:
    """The tag of each case's criterion that has one."""
    tagged = RubricEntry.objects.filter(rubric__in=rubrics, extra__tags__icontains="cluster:").order_by()
    return {id: cluster_of({"tags": tags}) for id, tags in tagged.values_list("criterion", "extra__tags")}


class SharedUses:
    """`criteria` are by their key. `rubrics` is a query for the rubrics' ids.

    A row of one or two cases would tell what their rubrics hold. So a case whose rubric the reader's own work
    hides counts only for its standing criteria, which follow from its labels. `cases_left_out` has how many.

    `marked_elsewhere` are cases' criteria that other versions of these rubrics make never-events, each with
    whether it is a penalty there.

    `with_recurring` also follows each wording that several of these cases have, and the library does not.
    """

    def __init__(
        self,
        rubrics: QuerySet[Any, Any],
        reader: Member,
        marked_elsewhere: Collection[tuple[UUID, bool]] = (),
        *,
        with_recurring: bool = False,
    ) -> None:
        self._marked_elsewhere = marked_elsewhere
        self.criteria: dict[str, Criterion] = {}
        self.cases_left_out = 0
        self.hidden_rubrics: set[UUID] = set()
        self._by_rubric: dict[UUID, dict[str, Use]] = defaultdict(lambda: defaultdict(Use))
        # Not the library's own list, which lacks an erased criterion: that can still be a never-event.
        everything = SharedCriterion.objects.filter(project=reader.project_id).defer("text", "other_wordings")
        self.never_events_in_force: set[UUID] = set()
        shared = everything.in_bulk()
        if shared or with_recurring:
            self._read(rubrics, reader, shared, with_recurring)

    def _read(
        self,
        rubrics: QuerySet[Any, Any],
        reader: Member,
        shared: dict[UUID, SharedCriterion],
        with_recurring: bool,
    ) -> None:
        library = Library(reader.project_id)
        self.never_events_in_force = {rule.shared_id for rule in library.rules if rule.is_never_event}
        find, parse = cache(library.find), cache(as_uuid)
        hidden, left_out = set(blinding.hidden_cases(reader, Secret.RUBRIC)), set()
        known: list[tuple[UUID, int, _Entry]] = []
        others: dict[str, list[tuple[int, _Entry]]] = defaultdict(list)  # by wording
        for place, entry in _placed(rubrics):
            is_hidden = bool(hidden) and parse(entry.case) in hidden
            if is_hidden:
                left_out.add(entry.case)
                self.hidden_rubrics.add(parse(entry.rubric))
            if entry.standing:
                known.append((parse(entry.standing), place, entry))
            elif is_hidden or not entry.text:
                continue
            elif found := find(entry.text):
                known.append((found.id, place, entry))
            elif with_recurring:
                others[wording_key(entry.text)].append((place, entry))
        for wording, placed in sorted(others.items()):
            if len({entry.case for _place, entry in placed}) > 1:
                # It is never saved, and its id follows from its wording, so that links to it last.
                id, origin = uuid5(reader.project_id, wording), SharedCriterion.Origin.PROMOTED
                shared[id] = SharedCriterion(id=id, origin=origin, position=len(shared) + 1)
                known += [(id, place, entry) for place, entry in placed]

        entries: dict[tuple[UUID, bool], list[_Entry]] = defaultdict(list)
        for id, place, entry in known:
            is_penalty = entry.points < 0
            if self._marked_elsewhere and (parse(entry.criterion), is_penalty) in self._marked_elsewhere:
                entry = entry._replace(is_never_event=True)
            entries[id, is_penalty].append(entry)
            use = self._by_rubric[parse(entry.rubric)][_key(id, is_penalty)]
            use.places.append(place)
            if entry.is_never_event:
                use.never_events.append(place)
        self.cases_left_out = len(left_out)
        clusters = _clusters(rubrics) if any(one.cluster for one in shared.values()) else {}
        for one in shared.values():
            for is_penalty in (False, True):
                if own := entries.get((one.id, is_penalty)):
                    self.criteria[_key(one.id, is_penalty)] = _criterion(
                        one, own, clusters if one.cluster and not one.reworded_at else {}
                    )

    def of(self, rubric: UUID) -> dict[str, Use]:
        """By the criterion's key."""
        return self._by_rubric.get(rubric, {})

    def named(self, key: str) -> Criterion:
        """The one that an address names."""
        if key not in self.criteria:
            raise Http404
        return self.criteria[key]


def _criterion(shared: SharedCriterion, entries: list[_Entry], clusters: dict[UUID, str]) -> Criterion:
    public = [entry for entry in entries if not entry.is_holdout]
    texts = Counter(entry.text for entry in public or entries if entry.text)
    tags = {clusters.get(as_uuid(entry.criterion), "") for entry in public or entries if clusters}
    return Criterion(
        id=shared.id,
        is_penalty=entries[0].points < 0,
        number=shared.position,
        clusters=tuple(sorted(tags - {""})),
        text=max(sorted(texts), key=texts.__getitem__, default=""),
        wordings=len({wording_key(text) for text in {entry.text for entry in entries} if text}),
        is_never_event=any(entry.is_never_event for entry in entries),
        is_private=not public,
        is_case_text=shared.origin not in _NOT_FROM_A_CASE,
    )
