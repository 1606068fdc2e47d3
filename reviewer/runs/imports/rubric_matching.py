"""Finding the rubric on which a file's answers were judged, and saying where the two differ."""

from collections import defaultdict
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from typing import NamedTuple
from uuid import UUID, uuid4

from django.db.models import QuerySet
from django.utils.translation import gettext as _

from benchmark.formats.records import AnswerRecord, CriterionRecord, Json, VerdictRecord, turns
from benchmark.formats.rubric_matching import MismatchError, positions
from reviewer.projects.models import Case, CaseVersion
from reviewer.rubrics.cases.import_plan import Arrival
from reviewer.rubrics.models import Rubric, RubricEntry
from reviewer.runs.models import Run


class Entry(NamedTuple):
    """A rubric's entry, at a tenth of the memory that its models take."""

    criterion_id: UUID
    text: str
    points: int


@dataclass(frozen=True)
class Match:
    """The rubric on which a file's answers to one case were judged."""

    case: Case
    rubric_id: UUID
    entries: Sequence[Entry]
    version_id: UUID
    messages: Sequence[Json]

    @classmethod
    def foreseen(cls, arrival: Arrival) -> "Match":
        """Of a case that is not stored yet. Its rubric, version and criteria will get other ids."""
        entries = [Entry(UUID(int=n), c.text, c.points) for n, c in enumerate(arrival.criteria)]
        return cls(arrival.case, uuid4(), entries, uuid4(), arrival.record.messages)


def candidates_among(
    rubrics: QuerySet[Rubric], cases: Mapping[str, Case], records: Sequence[AnswerRecord]
) -> dict[str, list[Match]]:
    """By their case's key, the newest first."""
    entries = defaultdict(list)
    texts = {criterion.text: criterion.text for record in records for criterion in record.case.criteria}
    listed = RubricEntry.objects.filter(rubric__in=rubrics)
    for id, criterion, text, points in listed.values_list(
        "rubric", "criterion", "criterion__text", "points"
    ).iterator():
        entries[id].append(Entry(criterion, texts.get(text, text), points))  # one copy of each text
    wordings = CaseVersion.objects.filter(id__in=rubrics.values("case_version"))
    messages = dict(wordings.values_list("id", "messages"))
    candidates = defaultdict(list)
    for id, key, version in rubrics.order_by("-number").values_list("id", "case__key", "case_version"):
        candidates[key].append(Match(cases[key], id, entries[id], version, messages[version]))
    return candidates


def match_rubrics(
    records: Sequence[AnswerRecord],
    candidates: Mapping[str, Sequence[Match]],
    run: Run | None,
    problems: list[str],
) -> list[Match | None]:
    """For each record, the first of its case's candidates that fits. A case's answers share one."""
    chosen: dict[str, Match] = {}
    matches = []
    for record in records:
        key = record.case.id
        possible = [chosen[key]] if key in chosen else candidates.get(key, ())
        found = next((match for match in possible if not _mismatch(record, match.entries)), None)
        if found:
            chosen[key] = found
        else:
            cause = _mismatch(record, possible[0].entries) if possible else _no_rubric(run)
            message = _("%(place)s, case %(id)s: %(cause)s")
            problems.append(message % {"place": record.case.place, "id": key, "cause": cause})
        matches.append(found)
    return matches


def _no_rubric(run: Run | None) -> str:
    if run:
        return _("it is not part of this run. Give these results another run name.")
    return _("it has no final rubric here, so verdicts on it cannot be scored.")


def _mismatch(record: AnswerRecord, entries: Sequence[Entry]) -> str:
    try:
        if record.verdicts:
            positions(record, [entry.text for entry in entries])
    except MismatchError as error:
        if isinstance(error.criterion, str):
            return _("“%(text)s” is not in the case's rubric, or not as often.") % {
                "text": error.criterion[:80]
            }
        if error.criterion:
            return _("criterion %(number)d is not worded as in the case's rubric.") % {
                "number": error.criterion
            }
        return _("it has another number of criteria than the case's rubric.")
    return ""


def aligned(record: AnswerRecord, match: Match) -> AnswerRecord:
    """A table's verdicts in the rubric's order, with what the table left out taken from the case."""
    case = replace(record.case, messages=record.case.messages or match.messages)
    if record.numbers is None or not record.verdicts:
        return replace(record, case=case)
    criteria = [CriterionRecord(entry.text, entry.points) for entry in match.entries]
    verdicts: list[VerdictRecord | None] = [None] * len(criteria)
    places = positions(record, [criterion.text for criterion in criteria])
    for place, criterion, verdict in zip(places, case.criteria, record.verdicts, strict=True):
        verdicts[place] = verdict
        criteria[place] = replace(criteria[place], points=criterion.points or criteria[place].points)
    return replace(record, case=replace(case, criteria=criteria), verdicts=verdicts, numbers=None)


def warnings_of(records: Sequence[AnswerRecord], matches: Mapping[str, Match]) -> list[str]:
    prompts = points = unscored = 0
    for record in records:
        match = matches[record.case.id]
        prompts += turns(record.case.messages) != turns(match.messages)
        points += bool(record.verdicts) and [c.points for c in record.case.criteria] != [
            entry.points for entry in match.entries
        ]
        unscored += None in record.verdicts
    warnings = [
        (
            prompts,
            _(
                "In %(n)d of %(all)d answers, the prompt that the model was sent differs from the case's"
                " conversation. Each prompt is kept with its answer."
            ),
        ),
        (
            points,
            _(
                "In %(n)d of %(all)d answers, the points differ from the rubric's. The rubric's points are"
                " used."
            ),
        ),
        (
            unscored,
            _("In %(n)d of %(all)d answers, a verdict is missing or could not be read. They are unscored."),
        ),
    ]
    return [text % {"n": count, "all": len(records)} for count, text in warnings if count]
