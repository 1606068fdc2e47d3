"""Clinicians' grades with their sampling weights, and adjudicators' rulings."""

from collections import Counter, defaultdict
from collections.abc import Iterable, Iterator, Sequence
from uuid import UUID

from django.db.models import Exists, OuterRef
from django.utils.translation import gettext as _

from reviewer.audits.models import Audit, Counted, Grading, Ruling, Selection
from reviewer.audits.visibility import visible_audits
from reviewer.portal.exports.plans import Row, TablePlan, Wanted, in_batches, people, without_private
from reviewer.projects.models import Member
from reviewer.rubrics.cases import versions
from reviewer.rubrics.reports import two_person
from reviewer.runs.models import Answer, Run
from reviewer.runs.repeats import with_repeats
from reviewer.runs.visibility import verdict_exposures
from reviewer.work import blinding
from reviewer.work.models import Secret


def _exposures(answers: Iterable[tuple[UUID, UUID]]) -> list[blinding.ExposureKey]:
    """Comments and reasons tell what an answer says."""
    seen = set(answers)
    cases = {case for _likeness, case in seen}
    return [
        *verdict_exposures(seen),
        *blinding.of_cases(Secret.ANSWERS, cases),
        *blinding.of_cases(Secret.RUBRIC, cases),
    ]


def _audits(wanted: Wanted, by: Member) -> list[Audit]:
    """One of another kind of run must be asked for by name, so that no file mixes the two kinds."""
    audits = visible_audits(by).order_by("number")
    return list(
        audits.filter(id=wanted.audit.id)
        if wanted.audit
        else audits.filter(frame__run__in=Run.objects.next_answers())
    )


def grades(wanted: Wanted, by: Member) -> TablePlan:
    audits = _audits(wanted, by)
    counted = Counted.objects.filter(selection__audit=OuterRef("audit"), selection__answer=OuterRef("answer"))
    # An answer that was picked by hand and drawn later is listed once, as drawn.
    drawn = Selection.objects.filter(
        audit=OuterRef("audit"), answer=OuterRef("answer"), stratum__isnull=False
    )
    graded = Selection.objects.filter(Exists(counted), audit__in=audits).exclude(Exists(drawn), stratum=None)
    graded, notices = without_private(
        graded.filter(answer__run=wanted.run) if wanted.run else graded, wanted, by
    )
    listed = list(
        graded.order_by("side", "case__position", "answer__number").values_list(
            "id", "audit", "answer__likeness", "case", "answer__run"
        )
    )
    if len({(audit, run) for _id, audit, _likeness, _case, run in listed}) > 1:
        notices.append(_("This file has several audits or runs. To import it again, export one of each."))
    rows = (row for audit in audits for row in _grades(audit, [s[0] for s in listed if s[1] == audit.id]))
    told = {row[1] for row in listed}
    notices += two_person.cautions_on(by.project_id, graded.values_list("rubric", flat=True).iterator())
    return TablePlan(
        rows,
        names=people(wanted, by),
        exposures=_exposures(row[2:4] for row in listed),
        notices=notices,
        audits=[a for a in audits if a.id in told],
    )


def _grades(audit: Audit, ids: Sequence[UUID]) -> Iterator[Row]:
    sampled = Counter(audit.drawn.filter(side=0).values_list("stratum", flat=True))
    strata: dict[UUID | None, Row] = {
        id: {"name": name, "size": size, "sampled": sampled[id], "weight": size / sampled[id]}
        for id, name, size in audit.strata.values_list("id", "name", "size")
        if sampled[id] and audit.frame.design.is_sample
    }
    for some in in_batches(ids):
        selections = Selection.objects.select_related("case", "answer__run")
        found = selections.defer("row", "answer__text", "answer__sent", "answer__run__plan").in_bulk(some)
        entries = versions.entries_by_rubric({selection.rubric_id for selection in found.values()})
        standing = _standing(audit, [selection.answer_id for selection in found.values()])
        for selection in (found[id] for id in some):
            about = {"audit": audit, "selection": selection, "stratum": strata.get(selection.stratum_id)}
            for grading in standing[selection.answer_id].values():
                given = {grade.criterion_id: grade for grade in grading.grades.all()}
                for entry in entries[selection.rubric_id]:
                    if grade := given.get(entry.criterion_id):
                        yield {**about, "grading": grading, "grade": grade, "entry": entry}


def _standing(audit: Audit, answers: Sequence[UUID]) -> dict[UUID, dict[UUID, Grading]]:
    """By answer and author, as the audit's figures count them: a correction replaces what it corrects."""
    counted = Counted.objects.filter(selection__audit=audit, selection__answer__in=answers)
    counted = counted.select_related("selection", "grading").defer("selection__row")
    standing: dict[UUID, dict[UUID, Grading]] = defaultdict(dict)
    for row in counted.order_by("grading__submitted_at", "grading").prefetch_related("grading__grades"):
        standing[row.selection.answer_id][row.grading.author_id] = row.grading
    return standing


def rulings(wanted: Wanted, by: Member) -> TablePlan:
    made = Ruling.objects.filter(project=by.project_id, successor=None)
    if wanted.audit:
        selected = Answer.objects.filter(id__in=wanted.audit.selections.values("answer"))
        made = made.filter(referral__answer__in=with_repeats(selected))
    else:
        made = made.filter(referral__answer__run__in=Run.objects.next_answers())
    if wanted.run:
        made = made.filter(referral__answer__in=with_repeats(wanted.run.answers.all()))
    made, notices = without_private(made, wanted, by, "referral__answer__case")
    listed = list(
        made.order_by("submitted_at", "id").values_list(
            "id", "referral__answer__likeness", "referral__answer__case", "referral__audit"
        )
    )
    notices += two_person.cautions_on(
        by.project_id, made.values_list("referral__rubric", flat=True).iterator()
    )
    rows = _rulings([row[0] for row in listed])
    told = {row[3] for row in listed}
    audits = [audit for audit in visible_audits(by) if audit.id in told]
    exposures = _exposures(row[1:3] for row in listed)
    return TablePlan(rows, names=people(wanted, by), exposures=exposures, notices=notices, audits=audits)


def _rulings(ids: Sequence[UUID]) -> Iterator[Row]:
    """One row for each criterion in dispute, or for a suspected failure."""
    made = Ruling.objects.select_related("referral__audit", "referral__answer__run", "referral__answer__case")
    for some in in_batches(ids):
        found = made.in_bulk(some)
        entries = versions.entries_by_rubric({ruling.referral.rubric_id for ruling in found.values()})
        for ruling in (found[id] for id in some):
            referral = ruling.referral
            about = {"ruling": ruling, "referral": referral}
            if not referral.audit:
                yield {**about, "outcome": ruling.failure or "dismissed"}
                continue
            for entry in entries[referral.rubric_id]:
                if value := ruling.values.get(str(entry.criterion_id)):
                    yes, no = referral.criteria[str(entry.criterion_id)] or (None, None)
                    yield {**about, "entry": entry, "said_yes": yes, "said_no": no, "outcome": value}
