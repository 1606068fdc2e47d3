"""Actions that ask experts for answers, and that take one in."""

from collections.abc import Mapping

from django.db.models import QuerySet
from django.utils.translation import gettext as _
from django.utils.translation import gettext_lazy

from benchmark.digests import digest
from reviewer.projects.db import bulk
from reviewer.projects.errors import Refused
from reviewer.projects.events import EventType, action
from reviewer.projects.models import Feature, Member, Role
from reviewer.projects.permissions import lock_cases, lock_project, require
from reviewer.runs.actions import new_reference_run
from reviewer.runs.models import Answer, Run
from reviewer.studies.features import require_feature
from reviewer.studies.own_answers.kinds import ANSWER
from reviewer.studies.own_answers.models import Commission, OwnAnswer
from reviewer.work import blinding
from reviewer.work.assignments import leases
from reviewer.work.content import FormContent
from reviewer.work.models import Assignment, Ending, Secret, Slot

ASKED = EventType("answers.commissioned", gettext_lazy("Experts asked to write answers"))
STOPPED = EventType("answers.stopped", gettext_lazy("Experts no longer asked to write answers"))
WRITTEN = EventType("answer.written", gettext_lazy("Answer written by an expert"))


def slots_of(run: Run) -> QuerySet[Slot]:
    return Slot.objects.filter(subject__in=Commission.objects.filter(run=run).values("id"))


@action
def commission(*, name: str, size: int | None, by: Member) -> Run:
    """For every case with a rubric, or a random `size` of them."""
    run = new_reference_run(name, Run.Reference.EXPERTS, by)
    require_feature(by, Feature.OWN_ANSWERS)
    # In a random order, so that the answers which are in so far are not all from one part of the file.
    rows = run.edition.entries.values_list("case", "rubric__case_version")
    chosen = dict(sorted(rows, key=lambda row: digest([run.id, row[0]]))[:size])
    cases = lock_cases(chosen)
    asked = {case: Commission(project=by.project, run=run, case_version_id=v) for case, v in chosen.items()}
    bulk.insert(list(asked.values()))
    leases.offer(
        [leases.new_slot(ANSWER, cases[c], one.id, order=n) for n, (c, one) in enumerate(asked.items())]
    )
    ASKED.log(by, run.id, cases=len(asked))
    return run


@action
def stop(*, run: Run, by: Member) -> None:
    lock_project(by.project_id)
    require(by, Role.AUDITOR, on=run)
    lock_cases(slots_of(run).values_list("case", flat=True))
    leases.cancel(slots_of(run), Ending.NOT_NEEDED, by=by)
    STOPPED.log(by, run.id)


@action
def submit_answer(*, assignment: Assignment, fields: Mapping[str, str], by: Member) -> OwnAnswer:
    """The answer is the field `comment`."""
    held = leases.lock(assignment, by, ANSWER)
    content = FormContent.read({"fields": fields})
    if leases.is_repeat(held, content.stored()):
        return OwnAnswer.objects.get(assignment=held)
    leases.require_held(held)
    if not (text := content.fields.get("comment", "").strip()):
        raise Refused(_("Write your answer."))
    asked = Commission.objects.select_related("run").get(id=held.slot.subject)
    answer = Answer.new(asked.run, held.case_id, asked.case_version_id, 1, text)
    answer.save(force_insert=True)
    own = OwnAnswer.objects.create(answer=answer, **leases.finish(held, content.stored()))
    # By this, the router keeps them from grading it or ruling on it.
    Slot.objects.filter(id=held.slot_id).update(sight=answer.likeness)
    blinding.record(by, blinding.of_cases(Secret.ANSWERS, [held.case_id]))
    WRITTEN.log(by, own.id, case=held.case_id, content=text)
    return own
