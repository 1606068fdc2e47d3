"""Switching studies on and off, without leaving work behind that nobody knows of."""

from collections.abc import Collection, Iterator

from django.db.models import Count, QuerySet
from django.utils.translation import gettext as _

from reviewer.projects import protocol
from reviewer.projects.errors import Refused
from reviewer.projects.events import action
from reviewer.projects.models import Case, Feature, Member, Project, Role, Stage
from reviewer.projects.permissions import lock_project, require
from reviewer.runs.execution.operations import HALTED
from reviewer.runs.models import Operation
from reviewer.studies.calibration import rounds
from reviewer.studies.calibration.models import CalibrationRound
from reviewer.studies.synthesis.calls import Writing
from reviewer.studies.synthesis.models import Plot
from reviewer.work.kinds import KINDS
from reviewer.work.models import Slot

CALLS_OF = {
    Feature.SYNTHESIS: [Writing.purpose],
    Feature.CONTINUATIONS: [Operation.REPLIES, Operation.USER_TURNS],
}


class HasUnfinishedWork(Refused):
    """Each problem says what would become of some of it."""


def _calls(project: Project, feature: Feature) -> QuerySet[Operation]:
    return Operation.objects.filter(project=project, purpose__in=CALLS_OF.get(feature, []))


def _open_rounds(project: Project) -> QuerySet[CalibrationRound]:
    return CalibrationRound.objects.filter(project=project, closed_at=None)


def on_hold(project: Project, feature: Feature) -> Iterator[str]:
    """What waits while this study is off, and goes on when it is switched on again."""
    slots = Slot.objects.filter(project=project).exclude(state__in=[Slot.State.DONE, Slot.State.CANCELLED])
    kinds = [key for key, kind in KINDS.items() if kind.feature == feature]
    if feature == Feature.CALIBRATION:
        kinds = []  # its round is closed instead
    counts = dict(slots.filter(kind__in=kinds).values_list("kind").annotate(Count("id")))
    for key, count in sorted(counts.items()):
        yield _("Unfinished pieces of “%(work)s”: %(n)d.") % {"work": KINDS[key].label, "n": count}
    if feature == Feature.SYNTHESIS and (count := Plot.objects.filter(project=project).count()):
        yield _("Conversations that the model has yet to write: %(n)d.") % {"n": count}
    if feature == Feature.CONTINUATIONS:
        if count := slots.filter(case__is_script=True).values("case").distinct().count():
            yield _("Scripts whose criteria are not agreed yet: %(n)d.") % {"n": count}
        begun = _calls(project, feature).exclude(state__in=[Operation.State.DONE, Operation.State.CANCELLED])
        if count := begun.values("run").distinct().count():
            yield _("Runs that are not finished: %(n)d.") % {"n": count}


def _consequences(project: Project, feature: Feature) -> Iterator[str]:
    if waiting := " ".join(on_hold(project, feature)):
        yield _("%(work)s This work is put on hold until you switch the study on again.") % {"work": waiting}
    if _calls(project, feature).filter(state=Operation.State.RUNNING).exists():
        yield _("The calls to the model are paused, so that nothing more is spent.")
    if feature == Feature.CALIBRATION and _open_rounds(project).exists():
        yield _("The open round is closed. Work that is in is kept, and the rest is no longer asked for.")
    if feature == Feature.SYNTHESIS and (
        count := Case.objects.filter(project=project, stage=Stage.CHECKING).count()
    ):
        yield _(
            "Conversations that wait for a clinician's check: %(n)d. Clinicians still check them. To stop"
            " that, withdraw them under Cases."
        ) % {"n": count}


@action
def switch(*, features: Collection[Feature], is_confirmed: bool = False, by: Member) -> None:
    """Leave these on, and the rest off. Raises `HasUnfinishedWork` until the manager has been told of any."""
    project = lock_project(by.project_id)
    require(by, Role.MANAGER)
    going = [feature for feature in Feature if project.uses(feature) and feature not in features]
    told = [f"{feature.label}: {one}" for feature in going for one in _consequences(project, feature)]
    if told and not is_confirmed:
        raise HasUnfinishedWork(*told)
    for feature in going:
        for operation in _calls(project, feature).filter(state=Operation.State.RUNNING):
            # Not by `operations.pause`, which for a run is an auditor's to do.
            running = Operation.objects.filter(id=operation.id, state=Operation.State.RUNNING)
            if running.update(state=Operation.State.PAUSED, note=_("Its study was switched off.")):
                HALTED.log(by, operation.id, state=Operation.State.PAUSED)
    if Feature.CALIBRATION in going:
        for round in _open_rounds(project):
            rounds.close_round(round=round, by=by)
    protocol.change_settings(features=[feature.value for feature in Feature if feature in features], by=by)
