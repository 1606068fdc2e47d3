"""Bringing in grades that were made elsewhere: all of them or none, and never twice."""

from collections.abc import Sequence

from django.db.models import Q
from django.utils import timezone
from django.utils.translation import gettext as _

from benchmark.formats.records import GradesFile
from benchmark.notices import some_of
from reviewer.audits.grades import sources
from reviewer.audits.imports import held_work, unassigned
from reviewer.audits.imports.conflicts import Admitted, ImportedGrades, Merge
from reviewer.audits.imports.held_work import Filled
from reviewer.audits.imports.matching import Given, Graders, Items, Numbered, gather
from reviewer.audits.kinds import REGRADE
from reviewer.audits.models import Audit
from reviewer.audits.sampling import actions as sampling_actions
from reviewer.audits.sampling.actions import Designed
from reviewer.audits.sampling.choices import Choices
from reviewer.projects.errors import Refused, refuse_if_any
from reviewer.projects.events import action
from reviewer.projects.long_actions import Changes, Outdated, plan_then_store
from reviewer.projects.models import Case, Member, Role
from reviewer.projects.permissions import hold_cases, lock_cases, require
from reviewer.runs.imports.results import DEFAULT_JUDGE, add_results
from reviewer.runs.imports.results_plan import ResultsPlan
from reviewer.runs.models import Judge, Run
from reviewer.runs.names import checked_name, named
from reviewer.runs.visibility import sees_results
from reviewer.work.models import Assignment, Exposure


@action
def import_own_worksheet(*, file: GradesFile, by: Member) -> ImportedGrades:
    """Under the same checks as the grading screen. Unfinished and late answers are kept, and do not count."""
    require(by, Role.EXPERT)
    if not all(record.item for record in file.grades):
        raise Refused(_("This is not a worksheet from here: it has no column “item”."))
    theirs = Assignment.objects.filter(member=by, kind=REGRADE.key, opened_at__isnull=False)
    items, result, problems = Items(sources.on_worksheets(by)), ImportedGrades(), list[str]()
    given = gather(file.grades, items, by, problems)
    lock_cases(one.selection.case_id for one in given)
    merge = Merge(given, items, result, by, problems)
    refuse_if_any(problems)
    for form in merge.held:
        form.hand_in(by)
    for one in merge.unassigned:
        same = Q(group=one.selection.answer_id) | Q(slot__subject=one.selection.id)
        Filled.of(theirs.filter(same).latest("assigned_at"), one).keep()
    result.note(
        len(merge.unassigned),
        _(
            "Answers that are no longer yours: %(n)d. Your grades are kept under My past work, and do"
            " not count."
        ),
    )
    return result


def add_grades(
    changes: Changes, *, file: GradesFile, audit: str, by: Member, run: str = "", judge: str = ""
) -> ImportedGrades:
    """With no audit of that name, one is made that describes the graded answers of `run`."""
    brought = _brought_answers(file, audit, run, by)
    if brought:  # an audit is designed from stored answers
        changes.require_lock()
        plan_then_store(by, lambda own, by: add_results(own, brought))
    plan = _Plan(file, brought, by)
    plan.match_in_audit(audit, run, judge)
    work = _TheirWork(plan.given, is_locked=changes.is_locked)
    merge, admitted = plan.merge()

    if not changes.is_locked:
        changes.then(work.lock_unchanged)
    if plan.new_audit:
        sampling_actions.add_design(changes, plan.new_audit, by)
    changes.insert([*plan.graders.added, *plan.targets.added])
    held_work.hand_in_together(changes, [form for form in merge.held if form.is_plain], by)
    one_by_one = [form for form in merge.held if not form.is_plain]
    for form in one_by_one:
        changes.then(form.hand_in, by)
    # Those may count for other selections too, and must not find this file's other grades there yet.
    last = Changes() if one_by_one else changes
    unassigned.add(last, admitted, merge, work.cases)
    if one_by_one:
        changes.then(last.store)
    return plan.result


class _TheirWork:
    """What the file's clinicians have done on its cases, or been shown. That changes with no project lock."""

    def __init__(self, given: Sequence[Given], *, is_locked: bool) -> None:
        ids = {one.selection.case_id for one in given}
        self.cases = lock_cases(ids) if is_locked else Case.objects.in_bulk(ids)
        self.pairs = {(one.author.id, one.selection.case_id) for one in given}
        self.began = timezone.now()
        self.as_planned = self._now()

    def _now(self) -> tuple[set[tuple[object, ...]], int]:
        authors = {author for author, _case in self.pairs}
        # The file's own assignments are dated later than this, and are submitted with no lease.
        own = Q(assigned_at__gte=self.began, state=Assignment.State.SUBMITTED, opened_at=None)
        rows = Assignment.objects.filter(~own, member__in=authors).values_list(
            "member", "case", "id", "state", "revision", "opened_at"
        )
        seen = Exposure.objects.filter(member__in=authors, secret__in=REGRADE.barred_by)
        return {row for row in rows if row[:2] in self.pairs}, seen.count()

    def lock_unchanged(self) -> None:
        hold_cases(self.cases)
        if self._now() != self.as_planned:
            raise Outdated


def check_grades(
    *, file: GradesFile, audit: str, by: Member, run: str = "", judge: str = ""
) -> ImportedGrades:
    """What `add_grades` would say. It only reads."""
    brought = _brought_answers(file, audit, run, by)
    plan = _Plan(file, brought, by)
    if brought and (answers := brought.run_answers()):
        if judge:  # the file has no verdicts, so its run will have no judge
            named(Judge.objects.none(), judge, "judge of this run")
        plan.match(Numbered.foreseen(answers))
    else:
        plan.match_in_audit(audit, run, judge)
    plan.merge()
    return plan.result


def _brought_answers(file: GradesFile, audit: str, run: str, by: Member) -> ResultsPlan | None:
    """The run that the file makes, if it has the answers that were graded and the project lacks them."""
    if not sees_results(by):
        raise Refused(_("You have blind work of your own. Finish it before you load other people's grades."))
    audits = Audit.objects.filter(project=by.project, name=checked_name(audit))
    if not (file.answers and run) or audits.exists():
        return None
    if Run.objects.next_answers().filter(project=by.project, name=checked_name(run)).exists():
        return None
    problems: list[str] = []
    plan = ResultsPlan(file.answers, by, problems, run=run, judge=DEFAULT_JUDGE)
    refuse_if_any(problems)
    return plan


class _Plan:
    """Made in two steps, `match` and `merge`, so that an import can lock the matched cases between them."""

    targets: Items | Numbered
    given: list[Given]

    def __init__(self, file: GradesFile, brought: ResultsPlan | None, by: Member) -> None:
        self.file, self.by, self.graders = file, by, Graders(by)
        self.result, self.problems = ImportedGrades(notices=list(file.notices)), list[str]()
        self.new_audit: Designed | None = None
        if brought:
            self.result.notices += [brought.outcome.summary, *brought.outcome.notices]
            self.result.note(
                brought.outcome.cases,
                _("The file gives no points, so the criteria of the %(n)d new cases weigh the same."),
            )

    def match_in_audit(self, name: str, run: str, judge: str) -> None:
        audit = _stored_audit(name, run, judge, self.by)
        if audit is None:
            self.new_audit = _new_audit(name, run, judge, self.by)
            audit = self.new_audit.audit
        self.result.audit = audit
        if self.file.grades[0].item:
            self.match(Items(sources.on_worksheets(self.by, audit)))
            return
        strata = self.new_audit.strata if self.new_audit else audit.strata.all()
        undrawn = () if audit.frame.design.is_sample else strata
        self.match(Numbered.in_audit(audit, undrawn, _graded_run(audit, run)))

    def match(self, targets: Items | Numbered) -> None:
        self.targets, self.given = targets, gather(self.file.grades, targets, self.graders, self.problems)

    def merge(self) -> tuple[Merge, Admitted]:
        """Refuses with every problem of both steps."""
        result = self.result
        is_sample = result.audit is not None and result.audit.frame.design.is_sample
        result.note(
            sum(not selection.stratum_id for selection in self.targets.added),
            _("Answers that are not in the sample: %(n)d. Their grades are kept, but count in no estimate.")
            if is_sample
            else _(
                "Answers that the judge has not scored: %(n)d. Their grades are kept, but count in no figure."
            ),
        )
        merge = Merge(self.given, self.targets, result, self.by, self.problems)
        admitted = merge.admit_unassigned()
        refuse_if_any(self.problems)
        result.note(
            len(self.graders.added),
            _("Clinicians who are not members, and were added as outside graders: %(n)d."),
        )
        if not is_sample:
            result.notices.append(_("These answers were not drawn here, so the figures describe them alone."))
        return merge, admitted


def _stored_audit(name: str, run: str, judge: str, by: Member) -> Audit | None:
    audit = Audit.objects.filter(project=by.project, name=checked_name(name)).first()
    if audit:
        design = audit.frame.design
        refuse_if_any(
            [
                _("“%(given)s” is not part of the audit “%(name)s”.") % {"given": given, "name": audit.name}
                for given, ids in ((run, design.runs), (judge, design.judges))
                if given and given.strip() not in [design.names[id] for id in ids]
            ]
        )
    return audit


def _new_audit(name: str, run: str, judge: str, by: Member) -> Designed:
    if not run:
        message = _(
            "There is no audit “%(name)s”. Choose one of %(names)s, or name the run that was graded, to"
            " make a new one."
        )
        names = Audit.objects.filter(project=by.project).values_list("name", flat=True)
        raise Refused(message % {"name": name, "names": some_of(names) or _("none")})
    graded = named(Run.objects.next_answers().filter(project=by.project), run, "run")
    judges = (
        [named(graded.judges.all(), judge, "judge of this run")] if judge else list(graded.judges.all()[:2])
    )
    if len(judges) > 1:
        raise Refused(_("This run has several judges. Name the one to compare with."))
    return sampling_actions.design_audit(by.project, name, graded, judges, Choices(is_sample=False))


def _graded_run(audit: Audit, name: str) -> Run:
    runs = Run.objects.filter(id__in=audit.frame.design.runs)
    if audit.frame.design.is_paired and not name:
        raise Refused(_("This audit has two runs. Name the one that was graded."))
    return named(runs, name, "run") if name else runs.get()
