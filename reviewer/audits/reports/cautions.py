"""What a reader must know beside an audit's findings. A gate's decision carries these too."""

from collections.abc import Iterator
from functools import partial

from django.utils.translation import gettext as _

from benchmark.audits import leniency
from benchmark.audits.breakdowns import is_in
from benchmark.notices import some_of
from benchmark.stats.intervals import Figure
from reviewer.audits.models import Grading
from reviewer.audits.reports.findings import Evidence
from reviewer.projects import taxonomy
from reviewer.projects.models import EMERGENT
from reviewer.projects.web.formatting import percent, shown
from reviewer.runs.reports.cautions import two_person_share
from reviewer.runs.reports.missing import NOT_IN_FILE, absent_answers, count_unanswered
from reviewer.work.models import Assignment
from reviewer.work.routing import unmet_work


def of_audit(evidence: Evidence) -> list[str]:
    rubrics = two_person_share(evidence.frame.run, evidence.frame.edition_id).cautions
    return [*rubrics, *_gaps(evidence), *_panel(evidence), *_frame(evidence), *_never_given(evidence)]


def _gaps(evidence: Evidence) -> Iterator[str]:
    found = evidence.analysis.main.findings

    def limits(bounds: tuple[float, float]) -> dict[str, str]:
        unit = "difference" if evidence.design.is_paired else "share"
        return {
            "low": shown(Figure(bounds[0]), unit)["value"],
            "high": shown(Figure(bounds[1]), unit)["value"],
        }

    if found.incomplete:
        yield _("Provisional: in at least one sampling group, under 90% of the planned gradings are in.")
    if found.ungraded_bounds:
        message = _(
            "Gradings that have not come in: %(n)d of %(all)d. If they were the worst or the best possible,"
            " the result could be %(low)s to %(high)s."
        )
        planned, received = sum(s.planned for s in found.strata), sum(s.received for s in found.strata)
        yield message % {"n": planned - received, "all": planned, **limits(found.ungraded_bounds)}
    if evidence.leans_on_kept:
        yield _(
            "Some grades were kept from earlier audits, and those are all of answers that did not change."
            " Until the rest are in, these figures lean towards those answers, and may hide what has"
            " changed."
        )
    if found.too_unsure:
        yield _("Provisional: clinicians could not tell on more than 5% of criteria.")
    if found.cannot_tell_bounds:
        message = (
            _(
                "“Cannot tell” was an estimated %(rate)s of grades. The judge's verdict stands in for those,"
                " which pulls the score towards the judge. If they all went against the run, or all for it,"
                " the result could be %(low)s to %(high)s."
            )
            if evidence.judges
            else _(
                "“Cannot tell” was an estimated %(rate)s of grades, and counts as half met. If they all went"
                " against the run, or all for it, the result could be %(low)s to %(high)s."
            )
        )
        yield message % {"rate": percent(found.cannot_tell_rate), **limits(found.cannot_tell_bounds)}


def _panel(evidence: Evidence) -> Iterator[str]:
    if len(evidence.graders) == 1:
        yield _("One clinician did all the grading, so the score reflects that person's strictness.")
    elif (few := _doing_most(evidence)) is not None:
        message = _(
            "%(few)d of the %(all)d clinicians did %(share)s of the grading, so the score leans on"
            " their strictness."
        )
        yield message % {"few": few[0], "all": len(evidence.graders), "share": percent(few[1], 0)}
    yield from _leniency(evidence)
    if waived := sum(bool(grading.waived) for grading in evidence.gradings):
        yield _("Answers graded under a manager's waiver: %(n)d.") % {"n": waived}
    if evidence.kept:
        message = _(
            "%(n)d of the %(all)d gradings were kept from another run, which gave the same answers word"
            " for word."
        )
        yield message % {"n": evidence.kept, "all": len(evidence.gradings)}
    yield from _unqualified(evidence)
    if imported := sum(bool(grading.imported_by_id) for grading in evidence.gradings):
        message = _("%(n)d of the %(all)d gradings were imported. Consilium did not see how they were made.")
        yield message % {"n": imported, "all": len(evidence.gradings)}


def _unqualified(evidence: Evidence) -> Iterator[str]:
    doubtful = [
        grading.id
        for item in evidence.items
        for grading in item.gradings
        if unmet_work.falls_short(grading.author, item.selection.case)
    ]
    if not doubtful:
        return
    work = Assignment.objects.filter(id__in=Grading.objects.filter(id__in=doubtful).values("assignment"))
    unmet = unmet_work.find(evidence.audit.project_id, work)
    gradings = {one.assignment for one in unmet}
    if gradings:
        message = _(
            "Gradings by someone who does not read the case's language, or does not treat minors and graded"
            " a teenager's case, by today's labels and profiles: %(n)d. Of those, a manager has since"
            " allowed: %(waived)d."
        )
        unwaived = {one.assignment for one in unmet if not one.is_waived}
        yield message % {"n": len(gradings), "waived": len(gradings - unwaived)}


def _leniency(evidence: Evidence) -> Iterator[str]:
    runs, project = evidence.analysis.runs, evidence.audit.project
    # Until the grading is in, one half of a pair may simply be ahead of the other.
    is_in_yet = not evidence.analysis.main.findings.incomplete
    if len(runs) == 2 and is_in_yet and not leniency.is_same_panel(runs[0].strata, runs[1].strata):
        yield _(
            "Different clinicians graded the two runs, so the difference may partly be one of strictness."
        )
    alone, mostly = list[str](), list[str]()
    for name, value in runs[0].labels():
        readers = leniency.readers_of(runs[0].strata, partial(is_in, attribute=name, value=value))
        if readers:
            is_alone = len(readers.graders) == 1 and readers.share > 0.999
            (alone if is_alone else mostly).append(taxonomy.label(project, name, value))
    if alone:
        message = _(
            "One clinician did all the grading of some groups of cases (%(slices)s), so their scores reflect"
            " that person's strictness."
        )
        yield message % {"slices": some_of(alone)}
    if mostly:
        message = _(
            "A few clinicians did most of the grading of some groups of cases (%(slices)s), so their scores"
            " lean on those people's strictness."
        )
        yield message % {"slices": some_of(mostly)}


def _frame(evidence: Evidence) -> Iterator[str]:
    frame = evidence.frame
    if evidence.design.skips_unchanged:
        yield _(
            "Only pairs whose answers changed were drawn. So this audit gives no clinicians' score for either"
            " run, and what it says of the judge and of single criteria is about those pairs alone."
        )
    if frame.other_prompts:
        message = _(
            "For %(n)d of the run's answers, the model was sent another prompt than the case's conversation."
            " Clinicians read the case's, so some disagreement may come from that and not from the judge."
        )
        yield message % {"n": frame.other_prompts}
    if frame.unscored:
        message = (
            _(
                "Answers with no scored answer in the other run to pair with, which none of these"
                " figures cover: %(n)d."
            )
            if frame.baseline_id
            else _("Unscored answers, which none of these figures cover: %(n)d.")
        )
        yield message % {"n": frame.unscored}
    if evidence.design.decision_points > 1:
        message = _(
            "The plan was to decide on the result %(n)d times. Tests and gates allow for that, and the 95%%"
            " intervals here do not."
        )
        yield message % {"n": evidence.design.decision_points}


def _never_given(evidence: Evidence) -> Iterator[str]:
    """An answer that does not exist is not even unscored, and filters strike the crisis cases first."""
    runs = [run for run in (evidence.frame.run, evidence.frame.baseline) if run and run.is_next_answers]
    for run in (run for run, count in count_unanswered(runs).items() if count):
        absent = absent_answers(run, [])
        message = (
            _(
                "The imported file of “%(run)s” lacks answers to part of its edition, which none of these"
                " figures cover: %(n)d. On emergency cases: %(emergent)d."
            )
            if absent[0].cause == NOT_IN_FILE
            else _(
                "Answers that “%(run)s” was asked for and did not give, which none of these figures cover:"
                " %(n)d. On emergency cases: %(emergent)d."
            )
        )
        emergent = sum(one.case.acuity == EMERGENT for one in absent)
        yield message % {"run": run.name, "n": len(absent), "emergent": emergent}


def _doing_most(evidence: Evidence) -> tuple[int, float] | None:
    """The busiest quarter and their share, if it is over half and over one and a half times their due."""
    counts = evidence.graders
    few = max(1, len(counts) // 4)
    share = sum(n for _grader, n in counts.most_common(few)) / counts.total() if counts else 0
    return (few, share) if share > 0.5 and share > 1.5 * few / len(counts) else None
