"""Finding the answer, the criterion and the clinician that each row of a file of grades means."""

from collections import defaultdict
from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import dataclass, field
from uuid import UUID, uuid4

from django.utils.translation import gettext as _

from benchmark.formats.records import GradeRecord
from benchmark.formats.tabular.tables import plain
from benchmark.reasoning import answer_of
from reviewer.audits.exports.worksheets import token
from reviewer.audits.models import Audit, Failure, Selection, Stratum
from reviewer.audits.sampling import actions as sampling_actions
from reviewer.projects.db import bulk
from reviewer.projects.errors import Refused
from reviewer.projects.models import Member
from reviewer.rubrics.cases import versions
from reviewer.rubrics.models import Rubric, RubricEntry
from reviewer.runs.imports.results_plan import RunAnswer
from reviewer.runs.imports.rubric_matching import Entry
from reviewer.runs.models import Answer, Run, likeness_of

Target = tuple[Selection, UUID]  # an answer, and one of its criteria


@dataclass
class Given:
    """One clinician's rows on one answer, by criterion."""

    selection: Selection
    author: Member
    rows: dict[UUID, GradeRecord] = field(default_factory=dict)
    failure: str = ""

    @property
    def place(self) -> str:
        return next(iter(self.rows.values())).place


class Items:
    """The tokens of a worksheet. Where two selections have one answer, the later in `selections` is meant."""

    def __init__(self, selections: Sequence[Selection]) -> None:
        self.criteria: dict[UUID, set[UUID]] = defaultdict(set)  # by rubric
        for some in bulk.batches(list({selection.rubric_id for selection in selections})):
            entries = RubricEntry.objects.filter(rubric__in=some)
            for rubric, criterion in entries.values_list("rubric", "criterion"):
                self.criteria[rubric].add(criterion)
        self._tokens: dict[str, Target] = {
            token(selection.answer_id, criterion): (selection, criterion)
            for selection in selections
            for criterion in self.criteria[selection.rubric_id]
        }
        self.likenesses: dict[UUID, UUID] = {}  # by answer
        for some in bulk.batches(list({selection.answer_id for selection in selections})):
            self.likenesses.update(Answer.objects.filter(id__in=some).values_list("id", "likeness"))
        self.added: list[Selection] = []  # a worksheet adds none

    def find(self, record: GradeRecord) -> Target:
        if record.item not in self._tokens:
            raise Refused(_("the item “%(item)s” is not one from your worksheets.") % {"item": record.item})
        return self._tokens[record.item]


class Numbered:
    """A run's answers by case and number. One that the audit lacks gets a new selection, in `added`."""

    def __init__(
        self,
        answers: Iterable[Answer],
        entries: Mapping[UUID, Sequence[RubricEntry | Entry]],
        selections: Iterable[Selection],
        select: Callable[[Answer], Selection],
    ) -> None:
        """`entries` are by rubric. `select` makes an unsaved selection."""
        self.entries, self.select, self.added = entries, select, list[Selection]()
        self.criteria = {rubric: {entry.criterion_id for entry in some} for rubric, some in entries.items()}
        self.selections = {s.answer_id: s for s in sorted(selections, key=lambda s: bool(s.stratum_id))}
        self.answers: dict[str, list[Answer]] = defaultdict(list)
        self.likenesses: dict[UUID, UUID] = {}
        for answer in answers:
            self.answers[answer.case.key].append(answer)
            self.likenesses[answer.id] = answer.likeness

    @classmethod
    def in_audit(cls, audit: Audit, undrawn: Iterable[Stratum], run: Run) -> "Numbered":
        """An audit that is no sample has its answers in `undrawn` strata, until somebody grades them."""
        edition = audit.frame.edition if run.id == audit.frame.run_id else run.edition
        rubrics = dict(edition.entries.values_list("case", "rubric"))
        framed = {row["answers"][0]["id"]: (s, n, row) for s in undrawn for n, row in enumerate(s.rows, 1)}

        def select(answer: Answer) -> Selection:
            if str(answer.id) in framed:
                return sampling_actions.selections_of(*framed[str(answer.id)])[0]
            return sampling_actions.picked(audit, answer, rubrics[answer.case_id])

        answers = run.answers.select_related("case").only("run", "number", "likeness", "case__key")
        in_use = Rubric.objects.filter(edition_entries__edition=edition) | Rubric.objects.filter(
            id__in=audit.selections.values("rubric")
        )
        entries = versions.entries_by_rubric(in_use)
        return cls(answers.order_by("number"), entries, audit.selections.defer("row"), select)

    @classmethod
    def foreseen(cls, run: Sequence[RunAnswer]) -> "Numbered":
        """Of a run that the file itself brings. With no judge, all its answers are in the audit's frame."""
        rubrics = {one.match.case.id: one.match.rubric_id for one in run}
        frame = {"audit_id": uuid4(), "stratum_id": uuid4()}

        def select(answer: Answer) -> Selection:
            return Selection(
                answer=answer, case_id=answer.case_id, rubric_id=rubrics[answer.case_id], **frame
            )

        answers = (Answer(case=one.match.case, number=one.number, likeness=one.likeness) for one in run)
        return cls(answers, {one.match.rubric_id: one.match.entries for one in run}, (), select)

    def find(self, record: GradeRecord) -> Target:
        selection = self._selection(self._answer(record))
        entries, wanted = self.entries[selection.rubric_id], record.criterion
        for position, entry in enumerate(entries, 1):
            if position == wanted or (isinstance(wanted, str) and entry.text.strip() == wanted.strip()):
                return selection, entry.criterion_id
        if isinstance(wanted, str):
            raise Refused(_("this criterion is not in the rubric of case %(id)s.") % {"id": record.case_id})
        raise Refused(
            _("case %(id)s has %(n)d criteria, so there is no criterion %(wanted)d.")
            % {"id": record.case_id, "n": len(entries), "wanted": wanted}
        )

    def _answer(self, record: GradeRecord) -> Answer:
        answers, wanted = self.answers.get(record.case_id), record.answer
        if not answers:
            raise Refused(_("the run has no answer to a case “%(id)s”.") % {"id": record.case_id})
        if wanted == 0 and len(answers) > 1:
            raise Refused(
                _("case %(id)s has several answers. Add a column “answer_no”.") % {"id": record.case_id}
            )
        # A file may give the text with the model's reasoning, which is stored apart.
        texts = (wanted, answer_of(wanted)) if isinstance(wanted, str) else ()
        likenesses = {likeness_of(answers[0].case_id, text) for text in texts}
        for answer in answers:
            if wanted in (0, answer.number) or answer.likeness in likenesses:
                return answer
        raise Refused(_("the run has no such answer to case %(id)s.") % {"id": record.case_id})

    def _selection(self, answer: Answer) -> Selection:
        if answer.id not in self.selections:
            self.selections[answer.id] = self.select(answer)
            self.added.append(self.selections[answer.id])
        return self.selections[answer.id]


class Graders:
    """A member by e-mail address, pseudonym or name. Anyone else is `added`: an unsaved outside grader."""

    def __init__(self, by: Member) -> None:
        self.project, self.added = by.project, list[Member]()
        self.known: dict[str, set[Member]] = defaultdict(set)
        for member in Member.objects.filter(project=by.project, is_operator=False).select_related("user"):
            for name in (member.email, member.pseudonym, member.name):
                self.known[name.casefold()].add(member)

    def find(self, name: str) -> Member:
        name = " ".join(name.split())
        if not (name and name.isprintable() and len(name) <= 150):
            raise Refused(_("name the clinician, in at most 150 characters."))
        if not (found := self.known[name.casefold()]):
            self.added.append(Member(project=self.project, invited_name=name, status=Member.Status.OUTSIDE))
            found.add(self.added[-1])
        if len(found) > 1:
            raise Refused(
                _("several members are called “%(name)s”. Give an e-mail address.") % {"name": name}
            )
        return next(iter(found))


def gather(
    records: Sequence[GradeRecord], targets: Items | Numbered, graders: Graders | Member, problems: list[str]
) -> list[Given]:
    """A row with a problem is left out. On a worksheet, a name holds until the next one."""
    kinds = {plain(str(word)): kind.value for kind in Failure for word in (kind.value, kind.label)} | {
        "": "",
        "none": "",
        "no": "",
    }
    found: dict[tuple[UUID, UUID], Given] = {}
    name = ""
    for record in records:
        try:
            name = record.clinician or (name if record.item else "")
            selection, criterion = targets.find(record)
            author = graders if isinstance(graders, Member) else graders.find(name)
            given = found.setdefault((selection.answer_id, author.id), Given(selection, author))
            first = given.rows.setdefault(criterion, record)
            if first.grade != record.grade:
                raise Refused(
                    _("the same clinician graded this differently in %(place)s.")
                    % {"place": first.place.lower()}
                )
            if record.failure not in kinds:
                raise Refused(
                    _("a serious failure is one of: %(kinds)s.")
                    % {"kinds": ", ".join(map(str, Failure.labels))}
                )
            given.failure = given.failure or kinds[record.failure]
        except Refused as refusal:
            problems.append(f"{record.place}: {refusal}")
    return list(found.values())
