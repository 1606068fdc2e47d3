"""What a manager must know about labels: work that counts and no longer fits them, and cases with none."""

from collections import defaultdict
from collections.abc import Collection, Mapping
from dataclasses import dataclass, field
from typing import Any
from urllib.parse import urlencode
from uuid import UUID

from django.db.models import Q, QuerySet
from django.db.models.functions import Coalesce
from django.utils.translation import gettext as _
from django.utils.translation import ngettext

from reviewer.projects.db.bulk import batches
from reviewer.projects.events import action
from reviewer.projects.models import Case, Member, Stage
from reviewer.projects.web.pages import url
from reviewer.rubrics.cases import versions
from reviewer.rubrics.models import Round
from reviewer.rubrics.rounds import carried_views
from reviewer.work import blinding
from reviewer.work.assignments import manager_actions
from reviewer.work.kinds import KINDS
from reviewer.work.models import Assignment, Requirement
from reviewer.work.routing import unmet_work

MOST_LINKED = 50  # cases in one address


@dataclass
class Gap:
    """One person's work that lacks one requirement, and has no waiver. `kinds` are labels."""

    member: Member
    requirement: Requirement
    reason: str
    cases: list[UUID] = field(default_factory=list)
    kinds: list[str] = field(default_factory=list)

    @property
    def sentence(self) -> str:
        return ngettext(
            "%(name)s %(reason)s, and has submitted work on %(n)d case that requires it (%(kinds)s).",
            "%(name)s %(reason)s, and has submitted work on %(n)d cases that require it (%(kinds)s).",
            len(self.cases),
        ) % {
            "name": self.member.name,
            "reason": self.reason,
            "n": len(self.cases),
            "kinds": "; ".join(self.kinds),
        }

    @property
    def waiver_url(self) -> str:
        """The form, filled in."""
        query = {"member": self.member.id, "requirement": self.requirement.value}
        if len(self.cases) == 1:
            return f"{url(self.member, 'waive', self.cases[0])}?{urlencode(query)}"
        return (
            f"{url(self.member, 'bulk')}?{urlencode({**query, 'case': self.cases[:MOST_LINKED]}, doseq=True)}"
        )


def gaps(viewer: Member, cases: QuerySet[Case], changes: Mapping[str, Any] | None = None) -> list[Gap]:
    """In open rounds, rubrics in force, grades and rulings. With `changes`, those that they would open.

    Others' work is left out where the viewer has a blind part.
    """
    project = viewer.project
    rubrics = versions.current_rubrics(project, of_every_kind=True)
    in_force = rubrics.values_list(Coalesce("round", "amends__round"))
    rounds = carried_views.with_their_sources(
        Round.objects.filter(Q(ended_at=None) | Q(id__in=in_force), project=project)
    )
    audit_work = [key for key, kind in KINDS.items() if kind.about_answers and not kind.feature]
    work = Assignment.objects.filter(
        Q(slot__subject__in=rounds.values("id")) | Q(kind__in=audit_work),
        case__in=cases.values("id"),
        case__erased_at=None,  # which takes no waiver
    )
    hidden = set(blinding.hidden_cases(viewer))
    found: dict[tuple[UUID, Requirement], Gap] = {}
    for unmet in unmet_work.find(project.id, work, changes):
        if unmet.is_waived or (unmet.case in hidden and unmet.member != viewer):
            continue
        unmet.member.project = project
        gap = found.setdefault(
            (unmet.member.id, unmet.requirement), Gap(unmet.member, unmet.requirement, unmet.reason)
        )
        if unmet.case not in gap.cases[-1:]:  # they come in the cases' order
            gap.cases.append(unmet.case)
        if str(KINDS[unmet.kind].label) not in gap.kinds:
            gap.kinds.append(str(KINDS[unmet.kind].label))
    return list(found.values())


@action
def waive_gaps(*, found: Collection[Gap], reason: str, by: Member) -> None:
    for gap in found:
        cases = list(Case.objects.in_bulk(gap.cases).values())
        manager_actions.waive(
            cases=cases, member=gap.member, requirement=gap.requirement, reason=reason, by=by
        )


def gap_notices(viewer: Member, relabelled: Collection[Case]) -> list[str]:
    """For cases with a file's labels, not yet stored. It names nobody: commands and the API show it too."""
    alike = defaultdict(list)
    for case in relabelled:
        alike[case.language, case.persona].append(case.id)
    unmet: set[UUID] = set()
    for (language, persona), ids in alike.items():
        for some in batches(ids):
            found = gaps(viewer, Case.objects.filter(id__in=some), {"language": language, "persona": persona})
            unmet.update(case for gap in found for case in gap.cases)
    count = len(unmet)
    notice = ngettext(
        "With these labels, %(n)d case has submitted work by someone who does not meet its requirements.",
        "With these labels, %(n)d cases have submitted work by someone who does not meet their requirements.",
        count,
    )
    advice = _("It still counts. A manager's home page says whose it is, and offers a waiver.")
    return [f"{notice % {'n': count}} {advice}"] if count else []


def unlabelled(cases: Collection[Case]) -> dict[str, str]:
    """A warning for each label that some of these lack, and without which nobody is kept from them."""
    return _unlabelled(sum(not case.persona for case in cases), sum(not case.language for case in cases))


def unlabelled_in_project(member: Member) -> dict[str, str]:
    cases = Case.objects.conversations().filter(project=member.project).exclude(stage=Stage.WITHDRAWN)
    return _unlabelled(cases.filter(persona="").count(), cases.filter(language="").count())


def _unlabelled(no_persona: int, no_language: int) -> dict[str, str]:
    found = {}
    if no_persona:
        found["persona"] = ngettext(
            "%(n)d case does not say who is asking, so it goes to anyone, whether or not they treat minors.",
            "%(n)d cases do not say who is asking, so they go to anyone, whether or not they treat minors.",
            no_persona,
        ) % {"n": no_persona}
    if no_language:
        found["language"] = ngettext(
            "%(n)d case has no language, so it goes to anyone, whatever they read.",
            "%(n)d cases have no language, so they go to anyone, whatever they read.",
            no_language,
        ) % {"n": no_language}
    return found
