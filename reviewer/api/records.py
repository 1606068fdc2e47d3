"""Typed bodies, turned into the records that files give, so that the same actions load both."""

from collections import defaultdict
from collections.abc import Collection, Sequence
from dataclasses import dataclass
from typing import Annotated, Literal
from uuid import UUID

from django.utils.translation import gettext as _
from pydantic import Field

from benchmark.formats import fields
from benchmark.formats.labels import stored_value
from benchmark.formats.limits import MAX_CRITERIA
from benchmark.formats.records import AnswerRecord, CaseRecord, CriterionRecord, Labels, VerdictRecord
from reviewer.api.schemas import Count, Line, Name, Sent, Text
from reviewer.projects.errors import Refused
from reviewer.projects.models import Case, Member
from reviewer.rubrics.cases import versions
from reviewer.rubrics.models import Rubric, RubricEntry
from reviewer.runs.imports.results import DEFAULT_JUDGE
from reviewer.runs.models import Answer, Run, Verdict
from reviewer.work import blinding


class NewMessage(Sent):
    role: Literal["system", "developer", "user", "assistant"]
    content: Text


class NewCriterion(Sent):
    text: Text
    points: int = Field(ge=-10, le=10)
    """Never 0."""
    axis: Line = ""


class NewCase(Sent):
    """A label that is left out is unknown."""

    id: Line
    messages: list[NewMessage] = Field(min_length=1)
    """The last is the user's."""
    criteria: list[NewCriterion] = Field([], max_length=MAX_CRITERIA)
    """With none, the case goes to experts to be drafted."""
    acuity: Line = ""
    persona: Line = ""
    language: Line = ""
    theme: Line = ""
    prior_context: bool | None = None
    tags: list[Line] = Field([], max_length=100)
    canary: Text = ""
    variant_of: Line = ""
    """The id of its original, if it is a variant."""


class NewCases(Sent):
    cases: list[NewCase] = Field(min_length=1)


class NewVerdict(Sent):
    criterion: Count | Text
    """Its exact text, or its position from 1."""
    met: bool
    """Whether the answer does what the criterion describes, for a penalty too."""
    explanation: Text = ""


class NewAnswer(Sent):
    case: Line
    """The id of a case that has a rubric. Its answers are numbered from 1, in the order given."""
    text: Text
    verdicts: list[NewVerdict] = []


class NewRun(Sent):
    name: Name
    judge: Name = DEFAULT_JUDGE
    """Whose the verdicts are."""
    answers: list[NewAnswer] = Field(min_length=1)


class JudgedAnswer(Sent):
    case: Line
    number: Count = 1
    verdicts: Annotated[list[NewVerdict], Field(min_length=1)]


class NewVerdicts(Sent):
    judge: Name
    answers: list[JudgedAnswer] = Field(min_length=1)


def _case(row: fields.Field) -> CaseRecord:
    def criterion(item: fields.Field) -> CriterionRecord:
        return CriterionRecord(item["text"].text(), item["points"].points(), item["axis"].label())

    labels = Labels(
        acuity=stored_value("acuity", row["acuity"].label()),
        persona=row["persona"].label(),
        language=row["language"].language(),
        theme=row["theme"].label(),
        prior_context=row["prior_context"].flag(),
        tags=tuple(tag.text() for tag in row["tags"].items()),
    )
    return CaseRecord(
        id=row["id"].identifier(),
        messages=row["messages"].conversation(),
        criteria=row["criteria"].rubric(criterion),
        labels=labels,
        canary=row["canary"].text(optional=True),
        place=row.place,
        variant_of=fields.variant_of(row),
    )


def case_records(body: NewCases) -> list[CaseRecord]:
    rows = (fields.Field(case.model_dump(), f"body.cases[{n}]") for n, case in enumerate(body.cases))
    records = fields.read_all(rows, _case)
    first: dict[str, CaseRecord] = {}
    message = _("%(place)s.id: %(first)s has this id too.")
    fields.refuse_if_any(
        [
            message % {"place": record.place, "first": first[record.id].place}
            for record in records
            if first.setdefault(record.id, record) is not record
        ]
    )
    return records


@dataclass(frozen=True)
class _Target:
    rubric: Rubric
    entries: Sequence[RubricEntry]

    def record(self, place: str, text: str, verdicts: Sequence[VerdictRecord | None]) -> AnswerRecord:
        criteria, messages = versions.as_records(self.entries), self.rubric.case_version.messages
        case = CaseRecord(self.rubric.case.key, messages, criteria, place=place)
        return AnswerRecord(case, text, verdicts if any(verdicts) else ())


class Matcher:
    """Finds the rubric that each answer is judged on: the run's own, or for a new run the current one."""

    def __init__(self, member: Member, run: Run | None, keys: Collection[str]) -> None:
        rubrics = (
            Rubric.objects.filter(edition_entries__edition=run.edition_id)
            if run
            else versions.current_rubrics(member.project)
        )
        entries = versions.entries_by_rubric(rubrics)
        wanted = rubrics.select_related("case", "case_version").defer("case_version__search_text")
        self.targets = {
            r.case.key: _Target(r, entries[r.id]) for r in wanted.iterator() if r.case.key in keys
        }
        self.hidden = set(blinding.hidden_cases(member))
        self.member, self.problems = member, list[str]()

    def target(self, place: str, key: str, *, judged: bool) -> _Target | None:
        found = self.targets.get(key)
        if found and not (judged and found.rubric.case_id in self.hidden):
            return found
        if found:
            cause = _("your own unfinished work on this case hides its answers and verdicts from you.")
        elif (
            len(self.problems) > fields.MAX_PROBLEMS
            or Case.objects.filter(project=self.member.project, key=key).exists()
        ):
            cause = _("the case “%(id)s” has no rubric that this run can be scored on.") % {"id": key}
        else:
            cause = _("there is no case “%(id)s”. Push the cases first.") % {"id": key}
        self.problems.append(f"{place}.case: {cause}")
        return None

    def verdicts(
        self, place: str, target: _Target, given: Sequence[NewVerdict]
    ) -> list[VerdictRecord | None]:
        """In the rubric's order, with `None` for a criterion that has none."""
        found: list[VerdictRecord | None] = [None] * len(target.entries)
        for n, verdict in enumerate(given):
            named = verdict.criterion.strip() if isinstance(verdict.criterion, str) else verdict.criterion
            fitting = [i for i, entry in enumerate(target.entries) if named in (i + 1, entry.text.strip())]
            if len(fitting) == 1 and found[fitting[0]] is None:
                found[fitting[0]] = VerdictRecord(verdict.met, verdict.explanation)
                continue
            if not fitting:
                cause = _("the case's rubric has no such criterion.")
            elif len(fitting) > 1:
                cause = _("two criteria have this text. Give its position.")
            else:
                cause = _("this criterion has a verdict already, earlier in the list.")
            self.problems.append(f"{place}.verdicts[{n}].criterion: {cause}")
        return found

    def refuse_if_any(self) -> None:
        if self.problems:
            raise Refused(*fields.at_most(self.problems))


def answer_records(member: Member, run: Run | None, body: NewRun) -> list[AnswerRecord]:
    matcher, records = Matcher(member, run, {answer.case for answer in body.answers}), []
    for n, answer in enumerate(body.answers):
        place = f"body.answers[{n}]"
        if target := matcher.target(place, answer.case, judged=bool(answer.verdicts or run)):
            records.append(
                target.record(place, answer.text, matcher.verdicts(place, target, answer.verdicts))
            )
    matcher.refuse_if_any()
    return records


def verdict_records(member: Member, run: Run, body: NewVerdicts) -> tuple[list[AnswerRecord], list[Answer]]:
    """Records for every answer to the cases named, since an import numbers answers by their order.

    Also returns the answers on which a verdict is sent that the judge has given already.
    """
    matcher = Matcher(member, run, {answer.case for answer in body.answers})
    keys = {target.rubric.case_id: key for key, target in matcher.targets.items()}
    answers = {
        (keys[answer.case_id], answer.number): answer
        for answer in run.answers.order_by("case", "number").defer("sent").iterator()
        if answer.case_id in keys
    }
    stored: dict[UUID, dict[UUID, VerdictRecord]] = defaultdict(dict)
    earlier = Verdict.objects.filter(answer__run=run, judge__name=body.judge.strip())
    for id, criterion, met in earlier.values_list("answer", "criterion", "met"):
        stored[id][criterion] = VerdictRecord(met, "")

    given: dict[UUID, AnswerRecord] = {}
    repeated = []
    for n, sent in enumerate(body.answers):
        place, answer = f"body.answers[{n}]", answers.get((sent.case, sent.number))
        if not (target := matcher.target(place, sent.case, judged=True)):
            continue
        if answer is None or answer.id in given:
            cause = (
                _("this answer is listed twice.") if answer else _("the run has no such answer to this case.")
            )
            matcher.problems.append(f"{place}.number: {cause}")
            continue
        old = [stored[answer.id].get(entry.criterion_id) for entry in target.entries]
        pairs = list(zip(matcher.verdicts(place, target, sent.verdicts), old, strict=True))
        repeated += [answer] if any(map(all, pairs)) else []
        given[answer.id] = target.record(place, answer.text, [new or had for new, had in pairs])
    matcher.refuse_if_any()
    records = [
        given.get(answer.id) or matcher.targets[key].record("body", answer.text, ())
        for (key, _number), answer in answers.items()
    ]
    return records, repeated
