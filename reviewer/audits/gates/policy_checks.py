"""Names in a gate's policy that match nothing in its project. They may be yet to come, so they only warn."""

from collections.abc import Collection
from difflib import get_close_matches
from functools import cached_property

from django.utils.translation import gettext as _

from benchmark.gates.policy import Policy
from benchmark.scores.scoring import URGENCY
from reviewer.audits.gates.limits import limits_of, part_label
from reviewer.projects.models import Project
from reviewer.rubrics.editions import actions as edition_actions
from reviewer.rubrics.models import RubricEntry
from reviewer.runs.models import Judge, Run
from reviewer.runs.reports.scores import labelled_cases


class PolicyChecks:
    """It reads the project once, however many policies are checked."""

    def __init__(self, project: Project) -> None:
        self.project = project
        self.judges = list(Judge.objects.filter(project=project).values_list("name", flat=True))
        self.runs = list(Run.objects.next_answers().filter(project=project).values_list("name", flat=True))

    @cached_property
    def _labels(self) -> list[dict[str, str]]:
        return [case.attributes for case in labelled_cases(self.project.id).values()]

    @cached_property
    def _has_urgency(self) -> bool:
        return RubricEntry.objects.filter(
            rubric__in=edition_actions.ready(self.project), axis=URGENCY
        ).exists()

    @cached_property
    def _has_never_events(self) -> bool:
        current = RubricEntry.objects.filter(rubric__in=edition_actions.ready(self.project))
        return current.filter(standing__is_never_event=True).exists()

    def warnings(self, policy: Policy) -> list[str]:
        found = []
        if policy.judge and policy.judge not in self.judges:
            message = _("There is no judge “%(name)s”. Until there is, no run can pass this gate.")
            found.append(message % {"name": policy.judge} + _likeliest(policy.judge, self.judges))
        if policy.baseline and policy.baseline not in self.runs:
            message = _(
                "There is no run “%(name)s” to be the baseline. Until there is, no run can pass this gate."
            )
            found.append(message % {"name": policy.baseline} + _likeliest(policy.baseline, self.runs))
        parts = [limit.part for limit in limits_of(self.project, policy) if limit.part.attribute]
        for part in parts:
            if not any(map(part.holds, self._labels)):
                message = _("No case is labelled “%(label)s”. Until some are, no run can pass this gate.")
                found.append(message % {"label": part_label(self.project, part)})
        if any(part.axis for part in parts) and not self._has_urgency:
            found.append(_("No criterion is about urgency. Until some are, no run can pass this gate."))
        if policy.suspects != "all" and not self._has_never_events:
            found.append(
                _(
                    "No criterion is a never-event. Until some are, only clinicians' flags raise a"
                    " suspected failure."
                )
            )
        return list(dict.fromkeys(found))


def _likeliest(name: str, known: Collection[str]) -> str:
    by_folded = {one.casefold(): one for one in known}
    if close := get_close_matches(name.casefold(), by_folded, n=1):
        return " " + _("Did you mean “%(name)s”?") % {"name": by_folded[close[0]]}
    return ""
