"""Actions that start and stop a lay study."""

import secrets
from collections import defaultdict
from collections.abc import Mapping, Sequence
from uuid import UUID

from django.db.models import Q, QuerySet
from django.utils.translation import gettext as _
from django.utils.translation import gettext_lazy

from benchmark.digests import digest
from reviewer.celery import enqueue
from reviewer.projects.db import bulk
from reviewer.projects.errors import NotPermitted, Refused
from reviewer.projects.events import EventType, action
from reviewer.projects.models import Case, Feature, Member, Role, Stage
from reviewer.projects.permissions import lock_cases, lock_project, require
from reviewer.rubrics.cases import search, versions
from reviewer.rubrics.models import Rubric
from reviewer.runs.models import Answer, Run
from reviewer.runs.names import checked_name
from reviewer.runs.visibility import visible_runs
from reviewer.studies.exercises.models import Exercise, Sketch
from reviewer.studies.features import require_feature
from reviewer.studies.lay.kinds import RATE, WRITE
from reviewer.studies.lay.models import LayCase, LayStudy
from reviewer.work.assignments import leases
from reviewer.work.models import Ending, Slot

STARTED = EventType("lay.started", gettext_lazy("Lay study started"))
STOPPED = EventType("lay.stopped", gettext_lazy("Lay study asks for no more rubrics, or no more work"))
STARTERS = (Role.MANAGER, Role.AUDITOR)
MOST_EACH = 20


def slots_of(study: LayStudy) -> QuerySet[Slot]:
    exercises = Exercise.objects.filter(series=study.id).values("id")
    sketches = Sketch.objects.filter(exercise__series=study.id).values("id")
    return Slot.objects.filter(Q(subject__in=exercises) | Q(subject__in=sketches))


def suitable_cases(member: Member) -> QuerySet[Case]:
    """Holdouts stay inside the cohort."""
    cases = Case.objects.conversations().filter(Case.FOR_LAY_USERS, project=member.project)
    return cases.exclude(stage=Stage.WITHDRAWN).filter(is_holdout=False, rubric_number__gt=0)


def _chosen(by: Member, labels: Mapping[str, str], keys: Sequence[str]) -> list[Rubric]:
    cases = search.matching(suitable_cases(by), labels)
    rubrics = versions.current_rubrics(by.project).filter(case__in=cases).select_related("case")
    by_key = {rubric.case.key: rubric for rubric in rubrics}
    if unsuited := [key for key in keys if key not in by_key]:
        message = _(
            "“%(id)s” cannot be in the study. A case must have the urgency Everyday, have a rubric and fit"
            " your other choices. It must not be a teenager's, or a private holdout."
        )
        raise Refused(message % {"id": unsuited[0]})
    return [by_key[key] for key in set(keys) or by_key]


def _first_answers(runs: Sequence[Run], rubrics: Sequence[Rubric]) -> dict[UUID, list[Answer]]:
    """Each run's first answer to the present wording of each case."""
    wordings = {rubric.case_version_id for rubric in rubrics}
    first: dict[tuple[UUID, UUID], Answer] = {}
    rows = Answer.objects.filter(run__in=runs).order_by("number")
    for some in bulk.batches(list(wordings)):
        for answer in rows.filter(case_version__in=some).defer("sent"):
            first.setdefault((answer.case_id, answer.run_id), answer)
    by_case = defaultdict(list)
    for (case, _run), answer in first.items():
        by_case[case].append(answer)
    return by_case


@action
def start(
    *,
    name: str,
    rubrics_each: int,
    ratings_each: int,
    by: Member,
    runs: Sequence[Run] = (),
    labels: Mapping[str, str] | None = None,
    keys: Sequence[str] = (),
    size: int | None = None,
) -> LayStudy:
    """On the suitable cases that every one of `runs` has answered, or a random `size` of them."""
    project = by.project = lock_project(by.project_id)
    require(by, *STARTERS)
    require_feature(by, Feature.LAY)
    if not set(runs) <= set(visible_runs(by)):
        raise NotPermitted
    for run in runs:
        run.require_answers()
    if LayStudy.objects.filter(project=project, name=checked_name(name)).exists():
        raise Refused(_("There is already a study “%(name)s”.") % {"name": name})
    if not (0 <= rubrics_each <= MOST_EACH and 0 <= ratings_each <= MOST_EACH):
        raise Refused(_("Ask for 0 to %(most)d rubrics and ratings.") % {"most": MOST_EACH})
    if runs and not ratings_each:
        raise Refused(_("Ask for at least one rating of each answer, or choose no run."))
    if not (runs or rubrics_each):
        raise Refused(_("Ask for rubrics, or choose a run whose answers are to be rated."))
    study = LayStudy.objects.create(
        project=project,
        name=checked_name(name),
        rubrics_each=rubrics_each,
        ratings_each=ratings_each if runs else 0,
        started_by=by,
    )
    rubrics = _chosen(by, labels or {}, keys)
    answers = _first_answers(runs, rubrics)
    unanswered = {rubric.case.key for rubric in rubrics if len(answers[rubric.case_id]) < len(set(runs))}
    if keys and unanswered:
        raise Refused(_("Not every chosen run has answered “%(id)s”.") % {"id": min(unanswered)})
    rubrics = [rubric for rubric in rubrics if rubric.case.key not in unanswered]
    rubrics = sorted(rubrics, key=lambda rubric: digest([study.id, rubric.case_id]))[:size]
    if not rubrics:
        raise Refused(_("No everyday case with a rubric fits these choices."))
    _offer(study, rubrics, answers)
    STARTED.log(by, study.id, cases=len(rubrics), rubrics=study.rubrics_each, ratings=study.ratings_each)
    return study


def _offer(study: LayStudy, rubrics: Sequence[Rubric], answers: Mapping[UUID, Sequence[Answer]]) -> None:
    cases = lock_cases(rubric.case_id for rubric in rubrics)
    exercises, pinned, slots = [], [], []
    state = Slot.State.WAITING if study.rubrics_each else Slot.State.OPEN
    for position, rubric in enumerate(rubrics):
        case = cases[rubric.case_id]
        common = {
            "project_id": study.project_id,
            "series": study.id,
            "position": position,
            "case_id": case.id,
            "case_version_id": rubric.case_version_id,
        }
        exercises.append(writing := Exercise(**common))
        pinned.append(LayCase(project_id=study.project_id, study=study, exercise=writing, rubric=rubric))
        slots += [
            leases.new_slot(WRITE, case, writing.id, group=writing.id, order=position)
            for _n in range(study.rubrics_each)
        ]
        for answer in answers[case.id]:
            exercises.append(rating := Exercise(**common, answer=answer, text=answer.text))
            # At random, so that an answer's place in a queue says nothing of its model.
            place = {"group": rating.id, "sight": answer.likeness, "order": secrets.randbelow(2**31)}
            slots += [
                leases.new_slot(RATE, case, rating.id, state=state, **place)
                for _n in range(study.ratings_each)
            ]
    bulk.insert(exercises)
    bulk.insert(pinned)
    leases.offer(slots)


@action
def stop(*, study: LayStudy, by: Member, rubrics_only: bool = False) -> None:
    """Ask contributors for no more. Rubrics that are in still go to an adjudicator."""
    lock_project(by.project_id)
    require(by, *STARTERS, on=study)
    lock_cases(slots_of(study).values_list("case", flat=True))
    kinds = [WRITE.key] if rubrics_only else [WRITE.key, RATE.key]
    leases.cancel(slots_of(study).filter(kind__in=kinds), Ending.NOT_NEEDED, by=by)
    slots_of(study).filter(state=Slot.State.WAITING).update(state=Slot.State.OPEN)
    enqueue("route", by.project_id)
    STOPPED.log(by, study.id, rubrics_only=rubrics_only)
