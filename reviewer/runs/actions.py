"""Actions on runs that call no model."""

from collections.abc import Mapping
from uuid import UUID

from django.utils.translation import gettext as _
from django.utils.translation import gettext_lazy

from benchmark.formats.json.healthbench import ideal_answer
from reviewer.projects.db import bulk
from reviewer.projects.errors import Refused
from reviewer.projects.events import EventType, action
from reviewer.projects.models import CaseVersion, Member, Role, Stage
from reviewer.projects.permissions import lock_project, require
from reviewer.rubrics.cases import versions
from reviewer.rubrics.editions.actions import freeze_edition
from reviewer.runs import panels
from reviewer.runs.imports.results import IMPORTED
from reviewer.runs.models import MAX_NAME, Answer, Judge, Operation, Run
from reviewer.runs.names import checked_name

REPINNED = EventType("run.repinned", gettext_lazy("Run moved to another edition"))
MAKERS_SET = EventType("makers.set", gettext_lazy("Models' makers corrected"))


def new_reference_run(name: str, reference: Run.Reference, by: Member) -> Run:
    """Inside an action. It has no answers yet, and is scored on the rubrics as they stand."""
    project = by.project = lock_project(by.project_id)
    require(by, Role.AUDITOR)
    if Run.objects.filter(project=project, name=checked_name(name)).exists():
        raise Refused(_("There is already a run “%(name)s”.") % {"name": name})
    return Run.objects.create(
        project=project,
        name=checked_name(name),
        edition=freeze_edition(by=by, for_a_run=True),
        reference=reference,
        created_by=by,
    )


@action
def add_physicians_run(*, name: str, by: Member) -> Run:
    """A reference run of the ideal answers that came with HealthBench's cases."""
    run = new_reference_run(name, Run.Reference.PHYSICIANS, by)
    edition = run.edition
    rows = CaseVersion.objects.filter(id__in=edition.entries.values("rubric__case_version")).values_list(
        "case", "id", "extra"
    )
    answers = [
        Answer.new(run, case, version, 1, text)
        for case, version, extra in rows
        if (text := ideal_answer(extra))
    ]
    if not answers:
        raise Refused(_("None of the cases came with a physician's answer."))
    bulk.insert(answers)
    IMPORTED.log(by, run.id, content=[[answer.id, answer.text] for answer in answers], answers=len(answers))
    return run


def corrected_rubrics(run: Run) -> dict[UUID, UUID]:
    """The newer rubric of each answered case that has one for the same conversation."""
    pinned = {
        case: (version, number)
        for case, version, number in run.edition.entries.values_list(
            "case", "rubric__case_version", "rubric__number"
        )
    }
    current = (
        versions.current_rubrics(run.project)
        .exclude(case__stage=Stage.WITHDRAWN)
        .filter(case__in=run.answers.values("case"))
    )
    rows = current.values_list("case", "id", "case_version", "number")
    return {
        case: id
        for case, id, version, number in rows
        if version == pinned[case][0] and number > pinned[case][1]
    }


def require_no_calls(run: Run) -> None:
    if run.operations.filter(state=Operation.State.RUNNING).exists():
        raise Refused(_("Wait for this run's generation and judging, or pause them."))


@action
def use_current_rubrics(*, run: Run, by: Member) -> int:
    """Return how many cases moved. Verdicts on unchanged criteria stay, and audits keep their frames."""
    lock_project(by.project_id)
    require(by, Role.AUDITOR, on=run)
    run.refresh_from_db()
    require_no_calls(run)
    if corrected := corrected_rubrics(run):
        run.edition = freeze_edition(
            by=by,
            for_a_run=True,
            including=dict(run.edition.entries.values_list("case", "rubric")) | corrected,
        )
        run.save(update_fields=["edition"])
        REPINNED.log(by, run.id, edition=run.edition.number)
        panels.count_afterwards(run)
    return len(corrected)


@action
def set_makers(*, makers: Mapping[str, str], by: Member) -> None:
    """`makers` is by the id of a run or a judge."""
    lock_project(by.project_id)
    require(by, Role.AUDITOR)
    rows: list[Run | Judge] = [
        *Run.objects.filter(project=by.project),
        *Judge.objects.filter(project=by.project),
    ]
    for row in rows:
        row.maker = "".join(filter(str.isprintable, makers.get(str(row.id), row.maker))).strip()[:MAX_NAME]
        row.save(update_fields=["maker"])
    MAKERS_SET.log(by, content=[[row.id, row.maker] for row in rows])
