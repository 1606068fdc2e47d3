"""Finding the answer, the criterion and the clinician that each row of a file of grades means."""

from collections import defaultdict
from collections.abc import Sequence
from dataclasses import dataclass, field
from uuid import UUID

from django.utils.translation import gettext as _

from benchmark.formats.fields import at_most
from benchmark.formats.records import GradeRecord
from benchmark.formats.tabular.tables import plain
from benchmark.reasoning import answer_of
from reviewer.audits.exports.worksheets import token
from reviewer.audits.models import Audit, Failure, Selection
from reviewer.audits.sampling import actions as sampling_actions
from reviewer.projects.db import bulk
from reviewer.projects.errors import Refused
from reviewer.projects.models import Member
from reviewer.rubrics.cases import versions
from reviewer.rubrics.models import Rubric, RubricEntry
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
        criteria = defaultdict(list)
        for some in bulk.batches(list({selection.rubric_id for selection in selections})):
            entries = RubricEntry.objects.filter(rubric__in=some)
            for rubric, criterion in entries.values_list("rubric", "criterion"):
                criteria[rubric].append(criterion)
        self._tokens: dict[str, Target] = {
            token(selection.answer_id, criterion): (selection, criterion)
            for selection in selections
            for criterion in criteria[selection.rubric_id]
        }

    def find(self, record: GradeRecord) -> Target:
        if record.item not in self._tokens:
            raise Refused(_("the item “%(item)s” is not one from your worksheets.") % {"item": record.item})
        return self._tokens[record.item]


class Numbered:
    """A run's answers by case and number. One that the audit lacks gets a new selection, in `added`."""

    def __init__(self, audit: Audit, run: Run) -> None:
        self.audit, self.added = audit, list[Selection]()
        self.answers: dict[str, list[Answer]] = defaultdict(list)
        for answer in (
            run.answers.select_related("case")
            .only("run", "number", "likeness", "case__key")
            .order_by("number")
        ):
            self.answers[answer.case.key].append(answer)
        edition = audit.frame.edition if run.id == audit.frame.run_id else run.edition
        self.rubrics = dict(edition.entries.values_list("case", "rubric"))
        self.selections = {
            s.answer_id: s for s in sorted(audit.selections.defer("row"), key=lambda s: bool(s.stratum_id))
        }
        in_use = Rubric.objects.filter(edition_entries__edition=edition) | Rubric.objects.filter(
            id__in=audit.selections.values("rubric")
        )
        self.entries = versions.entries_by_rubric(in_use)
        strata = [] if audit.frame.design.is_sample else audit.strata.all()
        self.undrawn = {
            row["answers"][0]["id"]: (s, n, row) for s in strata for n, row in enumerate(s.rows, 1)
        }

    def find(self, record: GradeRecord) -> Target:
        selection = self._selection(self._answer(record))
        entries, wanted = self.entries[selection.rubric_id], record.criterion
        for entry in entries:
            if entry.position == wanted or (isinstance(wanted, str) and entry.text.strip() == wanted.strip()):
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
            framed = self.undrawn.get(str(answer.id))
            new = (
                sampling_actions.selections_of(*framed)[0]
                if framed
                else sampling_actions.picked(self.audit, answer, self.rubrics[answer.case_id])
            )
            self.selections[answer.id] = new
            self.added.append(new)
        return self.selections[answer.id]


class Graders:
    """A member by e-mail address, pseudonym or name. Anyone else becomes an outside grader."""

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
            self.added.append(
                Member.objects.create(project=self.project, invited_name=name, status=Member.Status.OUTSIDE)
            )
            found.add(self.added[-1])
        if len(found) > 1:
            raise Refused(
                _("several members are called “%(name)s”. Give an e-mail address.") % {"name": name}
            )
        return next(iter(found))


def gather(
    records: Sequence[GradeRecord], targets: Items | Numbered, graders: Graders | Member
) -> list[Given]:
    """Every problem is reported together. On a worksheet, a name holds until the next one."""
    kinds = {plain(str(word)): kind.value for kind in Failure for word in (kind.value, kind.label)} | {
        "": "",
        "none": "",
        "no": "",
    }
    found: dict[tuple[UUID, UUID], Given] = {}
    problems, name = [], ""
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
    if problems:
        raise Refused(*at_most(problems))
    return list(found.values())
