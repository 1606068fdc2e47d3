"""Bringing in grades that were made elsewhere: all of them or none, and never twice."""

from django.db.models import Q
from django.utils.translation import gettext as _

from benchmark.formats.records import GradesFile
from reviewer.audits.grades import sources
from reviewer.audits.imports.conflicts import ImportedGrades, Merge, keep
from reviewer.audits.imports.matching import Graders, Items, Numbered, gather
from reviewer.audits.kinds import REGRADE
from reviewer.audits.models import Audit
from reviewer.audits.sampling import actions as sampling_actions
from reviewer.audits.sampling.choices import Choices
from reviewer.projects.db import bulk
from reviewer.projects.errors import Refused
from reviewer.projects.events import action
from reviewer.projects.models import Member, Role
from reviewer.projects.permissions import lock_project, require
from reviewer.runs.imports.results import import_results
from reviewer.runs.models import Run
from reviewer.runs.names import checked_name, named
from reviewer.runs.visibility import sees_results
from reviewer.work.models import Assignment


@action
def import_own_worksheet(*, file: GradesFile, by: Member) -> ImportedGrades:
    """Under the same checks as the grading screen. Unfinished and late answers are kept, and do not count."""
    require(by, Role.EXPERT)
    if not all(record.item for record in file.grades):
        raise Refused(_("This is not a worksheet from here: it has no column “item”."))
    theirs = Assignment.objects.filter(member=by, kind=REGRADE.key, opened_at__isnull=False)
    given = gather(file.grades, Items(sources.on_worksheets(by)), by)
    result = ImportedGrades()
    late = Merge(given, result, by).through_assignments()
    for one in late:
        same = Q(group=one.selection.answer_id) | Q(slot__subject=one.selection.id)
        keep(theirs.filter(same).latest("assigned_at"), one)
    result.note(
        len(late),
        _(
            "Answers that are no longer yours: %(n)d. Your grades are kept under My past work, and do"
            " not count."
        ),
    )
    return result


@action
def import_grades(
    *, file: GradesFile, audit: str, by: Member, run: str = "", judge: str = ""
) -> ImportedGrades:
    """With no audit of that name, one is made that describes the graded answers of `run`."""
    by.project = lock_project(by.project_id)
    require(by, Role.AUDITOR)
    if not sees_results(by):
        raise Refused(_("You have blind work of your own. Finish it before you load other people's grades."))
    result = ImportedGrades(notices=list(file.notices))
    found = result.audit = _audit(file, audit, run, judge, result, by)
    graders = Graders(by)
    if file.grades[0].item:
        given = gather(file.grades, Items(sources.on_worksheets(by, found)), graders)
    else:
        targets = Numbered(found, _graded_run(found, run))
        given = gather(file.grades, targets, graders)
        bulk.insert(targets.added)
        result.note(
            sum(not selection.stratum_id for selection in targets.added),
            _("Answers that are not in the sample: %(n)d. Their grades are kept, and enter no estimate.")
            if found.frame.design.is_sample
            else _(
                "Answers that the judge has not scored: %(n)d. Their grades are kept, and enter no figure."
            ),
        )
    merge = Merge(given, result, by)
    merge.store(merge.through_assignments())
    result.note(
        len(graders.added), _("Clinicians who are not members, and were added as outside graders: %(n)d.")
    )
    if not found.frame.design.is_sample:
        result.notices.append(_("These answers were not drawn here, so the figures describe them alone."))
    return result


def _audit(file: GradesFile, name: str, run: str, judge: str, result: ImportedGrades, by: Member) -> Audit:
    audits, runs = (
        Audit.objects.filter(project=by.project),
        Run.objects.next_answers().filter(project=by.project),
    )
    if found := audits.filter(name=checked_name(name)).first():
        design = found.frame.design
        for given, ids in ((run, design.runs), (judge, design.judges)):
            if given and given.strip() not in [design.names[id] for id in ids]:
                raise Refused(
                    _("“%(given)s” is no part of the audit “%(name)s”.")
                    % {"given": given, "name": found.name}
                )
        return found
    if not run:
        message = _(
            "There is no audit “%(name)s”. Choose one of %(names)s, or name the run that was graded, to"
            " make a new one."
        )
        raise Refused(
            message % {"name": name, "names": ", ".join(audits.values_list("name", flat=True)) or _("none")}
        )
    if file.answers and not runs.filter(name=checked_name(run)).exists():
        made = import_results(records=file.answers, run=run, by=by)
        result.notices += [made.summary, *made.notices]
        result.note(
            made.cases, _("The file gives no points, so the criteria of the %(n)d new cases weigh the same.")
        )
    graded = named(runs, run, "run")
    judges = (
        [named(graded.judges.all(), judge, "judge of this run")] if judge else list(graded.judges.all()[:2])
    )
    if len(judges) > 1:
        raise Refused(_("This run has several judges. Name the one to compare with."))
    return sampling_actions.freeze(
        name=name, run=graded, judges=judges, choices=Choices(is_sample=False), by=by
    )


def _graded_run(audit: Audit, name: str) -> Run:
    runs = Run.objects.filter(id__in=audit.frame.design.runs)
    if audit.frame.design.is_paired and not name:
        raise Refused(_("This audit has two runs. Name the one that was graded."))
    return named(runs, name, "run") if name else runs.get()
