"""A manager's actions on a batch."""

import random
from collections.abc import Sequence
from dataclasses import asdict, replace

from django.utils.translation import gettext as _
from django.utils.translation import gettext_lazy

from benchmark.providers.calls import Settings
from reviewer.projects import taxonomy
from reviewer.projects.db import bulk
from reviewer.projects.errors import Refused, refuse_if_any
from reviewer.projects.events import EventType, action
from reviewer.projects.models import Case, Feature, Member, Project, Role
from reviewer.projects.permissions import lock_project, require
from reviewer.runs import definitions
from reviewer.runs.execution import operations
from reviewer.runs.models import Operation
from reviewer.runs.names import checked_name
from reviewer.studies.features import require_feature
from reviewer.studies.synthesis import mixes
from reviewer.studies.synthesis.briefs import problem_with
from reviewer.studies.synthesis.calls import Writing
from reviewer.studies.synthesis.kinds import CHECK
from reviewer.studies.synthesis.models import Batch, Plot
from reviewer.work.routing.eligibility import active_clinicians, not_admitted, unmet

ORDERED = EventType("synthesis.ordered", gettext_lazy("Conversations ordered from a model"))
DISCARDED = EventType("synthesis.discarded", gettext_lazy("Unfinished conversations discarded"))
MAX_SIZE = 2000


def _brief_problems(place: str, briefs: Sequence[str]) -> list[str]:
    return [
        _("%(place)s, brief %(n)d: %(problem)s") % {"place": place, "n": number, "problem": problem}
        for number, brief in enumerate(briefs, 1)
        if (problem := problem_with(brief))
    ]


def _group_problems(project: Project, number: int, group: mixes.Group, has_shared: bool) -> list[str]:
    place = _("Group %(n)d") % {"n": number}
    known = {kind: list(dict(taxonomy.choices(project, kind))) for kind in ("acuity", "persona", "theme")}
    known |= {"length": list(mixes.LENGTHS), "prior_context": ["true", "false"]}
    problems = _brief_problems(place, group.briefs)
    if not group.language or any(getattr(group, name) not in ("", *keys) for name, keys in known.items()):
        problems.append(_("%(place)s: choose its labels from the project's own.") % {"place": place})
    if not (group.briefs or has_shared):
        problems.append(_("%(place)s has no brief. Give it one, or give some for all.") % {"place": place})
    return problems


@action
def order(
    *,
    name: str,
    groups: Sequence[mixes.Group],
    briefs: Sequence[str] = (),
    settings: Settings,
    terms: definitions.Terms,
    by: Member,
) -> Operation:
    """Nothing is called until the operation is started. `briefs` serve the groups that have none."""
    project = by.project = lock_project(by.project_id)
    require(by, Role.MANAGER)
    require_feature(by, Feature.SYNTHESIS)
    definitions.check_terms(settings, terms, by)
    wanted = {number: group for number, group in enumerate(groups, 1) if group.size > 0}
    size = sum(group.size for group in wanted.values())
    if not 1 <= size <= MAX_SIZE:
        raise Refused(_("Ask for 1 to %(n)d conversations in all.") % {"n": MAX_SIZE})
    problems = [p for n, group in wanted.items() for p in _group_problems(project, n, group, bool(briefs))]
    refuse_if_any(problems + _brief_problems(_("For all groups"), briefs))

    batch = Batch.objects.create(
        project=project, name=checked_name(name), settings=asdict(settings), size=size, created_by=by
    )
    chance = random.Random(batch.id.int)
    drawn = [
        one
        for group in wanted.values()
        for one in mixes.draw(project, replace(group, briefs=group.briefs or briefs), chance)
    ]
    chance.shuffle(drawn)  # so that a batch that stops early has some of every group
    plots = [
        Plot(project=project, batch=batch, number=number, labels=vars(labels), scenario=asdict(scenario))
        for number, (labels, scenario) in enumerate(drawn)
    ]
    bulk.insert(plots)
    operation = definitions.prepare(Writing.purpose, settings.model, terms, by, subject=batch.id)
    operations.measure(operation)
    ORDERED.log(by, batch.id, content=[batch.settings, [plot.scenario for plot in plots]], cases=size)
    return operation


def operation_of(batch: Batch) -> Operation:
    return Operation.objects.get(subject=batch.id, purpose=Writing.purpose)


@action
def discard_unfinished(*, batch: Batch, by: Member) -> None:
    """With their briefs, and all that the model wrote for them."""
    lock_project(by.project_id)
    require(by, Role.MANAGER, on=batch)
    operation = operation_of(batch)
    if operation.state == Operation.State.RUNNING:
        raise Refused(_("The model is still writing. Pause it first."))
    operations.pause(operation=operation, cancel=True, by=by)
    if batch.plots.exists():  # one that ended on failed calls would look finished once they are gone
        Operation.objects.filter(id=operation.id).update(state=Operation.State.CANCELLED)
    DISCARDED.log(by, batch.id, count=batch.plots.count())
    batch.plots.all().delete()
    operation.misses.all().delete()
    operations.measure(operation)


def beyond_the_team(batch: Batch) -> int:
    """How many of the unfinished conversations nobody in the project could check."""
    project = batch.project
    people = [member for member in active_clinicians(project) if not not_admitted(member, CHECK, project)]
    cases = (Case(**labels) for labels in batch.plots.values_list("labels", flat=True))
    return sum(all(unmet(member, case, CHECK, project) for member in people) for case in cases)
