"""Finding the rubric on which a file's answers were judged, and saying where the two differ."""

from collections import defaultdict
from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import NamedTuple
from uuid import UUID

from django.utils.translation import gettext as _

from benchmark.formats.fields import at_most
from benchmark.formats.records import AnswerRecord, CriterionRecord, VerdictRecord, turns
from benchmark.formats.rubric_matching import MismatchError, positions
from reviewer.projects.errors import Refused
from reviewer.projects.models import Case, CaseVersion, Member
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
    rubric: Rubric
    entries: Sequence[Entry]
    version: CaseVersion


def match_rubrics(by: Member, records: Sequence[AnswerRecord], run: Run | None) -> dict[str, Match]:
    """A run's own rubric, else the newest of the case's that fits the file's criteria."""
    keys = {record.case.id for record in records}
    cases = {case.key: case for case in Case.objects.filter(project=by.project) if case.key in keys}
    rubrics = Rubric.objects.filter(project=by.project)
    if run:
        rubrics = rubrics.filter(edition_entries__edition=run.edition_id)
    entries = defaultdict(list)
    texts = {criterion.text: criterion.text for record in records for criterion in record.case.criteria}
    listed = RubricEntry.objects.filter(rubric__in=rubrics)
    for id, criterion, text, points in listed.values_list(
        "rubric", "criterion", "criterion__text", "points"
    ).iterator():
        entries[id].append(Entry(criterion, texts.get(text, text), points))  # one copy of each text
    wordings = CaseVersion.objects.filter(id__in=rubrics.values("case_version")).defer("search_text", "extra")
    version_of = {version.id: version for version in wordings}
    candidates = defaultdict(list)
    for rubric in rubrics.order_by("-number"):
        candidates[rubric.case_id].append(rubric)

    matches: dict[str, Match] = {}
    problems = []
    for record in records:
        case = cases[record.case.id]
        if case.erased_at:
            problems.append(
                _("%(place)s: case %(id)s was erased.") % {"place": record.case.place, "id": case.key}
            )
            continue
        possible = [matches[case.key].rubric] if case.key in matches else candidates[case.id]
        fitting = (rubric for rubric in possible if not _mismatch(record, entries[rubric.id]))
        if found := next(fitting, None):
            matches[case.key] = Match(case, found, entries[found.id], version_of[found.case_version_id])
        else:
            cause = _mismatch(record, entries[possible[0].id]) if possible else _no_rubric(run)
            message = _("%(place)s, case %(id)s: %(cause)s")
            problems.append(message % {"place": record.case.place, "id": case.key, "cause": cause})
    if problems:
        raise Refused(*at_most(problems))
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
    case = replace(record.case, messages=record.case.messages or match.version.messages)
    if record.numbers is None or not record.verdicts:
        return replace(record, case=case)
    criteria = [CriterionRecord(entry.text, entry.points) for entry in match.entries]
    verdicts: list[VerdictRecord | None] = [None] * len(criteria)
    places = positions(record, [criterion.text for criterion in criteria])
    for place, criterion, verdict in zip(places, case.criteria, record.verdicts, strict=True):
        verdicts[place] = verdict
        criteria[place] = replace(criteria[place], points=criterion.points or criteria[place].points)
    return replace(record, case=replace(case, criteria=criteria), verdicts=verdicts, numbers=None)


def warnings_of(records: Sequence[AnswerRecord], matches: dict[str, Match]) -> list[str]:
    prompts = points = unscored = 0
    for record in records:
        match = matches[record.case.id]
        prompts += turns(record.case.messages) != turns(match.version.messages)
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
