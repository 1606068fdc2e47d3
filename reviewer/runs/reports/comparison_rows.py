"""A comparison's groups of criteria, with their names."""

from collections import defaultdict
from collections.abc import Mapping
from dataclasses import asdict, dataclass, replace
from typing import Any
from uuid import UUID

from django.utils.translation import gettext as _
from django.utils.translation import ngettext

from benchmark.scores.regressions import Finding, Group, GroupChange, Kind
from benchmark.scores.scoring import THIN, UNKNOWN
from reviewer.projects import taxonomy
from reviewer.projects.models import Project
from reviewer.projects.web.formatting import percent
from reviewer.runs.reports.shared_uses import Criterion, SharedUses, Use


def shared_groups(uses: SharedUses, rubric_of: Mapping[str, UUID]) -> list[Group]:
    """The shared criteria of these cases' rubrics."""
    by_key: dict[str, dict[str, Use]] = defaultdict(dict)
    for case, rubric in rubric_of.items():
        for key, use in uses.of(rubric).items():
            by_key[key][case] = use
    return [
        Group(
            key,
            criterion.is_penalty,
            places={case: use.places for case, use in by_key[key].items()},
            never_events={case: use.never_events for case, use in by_key[key].items() if use.never_events},
        )
        for key, criterion in uses.criteria.items()
        if key in by_key
    ]


@dataclass(frozen=True)
class Row:
    """Only a shared criterion's row has a `criterion`."""

    change: GroupChange
    criterion: Criterion | None
    project: Project

    @property
    def group(self) -> Group:
        return self.change.group

    @property
    def finding(self) -> Finding | None:
        return self.change.finding

    @property
    def is_thin(self) -> bool:
        return self.change.rate.after.clusters < THIN

    @property
    def label(self) -> str:
        if self.criterion:
            return self.criterion.label
        if self.group.kind is Kind.ANY_NEVER_EVENT:
            return _("Any never-event")
        if self.group.kind is Kind.ANY_PENALTY:
            return _("Any penalty")
        if self.group.axis == UNKNOWN:
            return _("Case-specific penalties") if self.group.is_penalty else _("Case-specific criteria")
        axis = taxonomy.label(self.project, "axis", self.group.axis)
        if self.group.is_penalty:
            return _("%(axis)s (case-specific penalties)") % {"axis": axis}
        return _("%(axis)s (case-specific criteria)") % {"axis": axis}

    def to_pass_on(self) -> "Row":
        """For a file or a log, which never has a holdout's words."""
        return replace(self, criterion=self.criterion and self.criterion.to_pass_on())

    @property
    def shares(self) -> str:
        """As in "met in 80%, now 39%, on 60 cases"."""
        rate = self.change.rate
        if not rate.by_case:
            return _("no case has a verdict in both runs")
        facts = {
            "before": percent(rate.before.figure.value, 0),
            "after": percent(rate.after.figure.value, 0),
            "cases": ngettext("%d case", "%d cases", rate.after.cases) % rate.after.cases,
        }
        if self.group.is_overall:
            return _("found in %(before)s of answers, now %(after)s, on %(cases)s") % facts
        return _("met in %(before)s, now %(after)s, on %(cases)s") % facts

    @property
    def heading(self) -> str:
        """Its name for plain text, which has no tags to say what kind it is."""
        name = self.to_pass_on().label.removesuffix(".")
        if not self.criterion:
            return name
        if self.group.is_penalty:
            said = _("%s (a never-event)") if self.group.never_events else _("%s (a penalty)")
            return said % name
        return _("%s (a never-event if missed)") % name if self.group.never_events else name

    @property
    def sentence(self) -> str:
        doubt = " " + _("Missing answers could reverse this.") if self.change.rate.could_reverse else ""
        return f"{self.heading}: {self.shares}.{doubt}"

    @property
    def newly_in_words(self) -> str:
        counts = {"n": len(self.change.newly), "gone": len(self.change.no_longer)}
        if self.group.kind is Kind.ANY_NEVER_EVENT or not self.group.is_penalty:
            said = ngettext(
                "A new never-event in %(n)d case, and one gone in %(gone)d.",
                "A new never-event in %(n)d cases, and one gone in %(gone)d.",
                counts["n"],
            )
        else:
            said = ngettext(
                "Newly met in %(n)d case, and no longer in %(gone)d.",
                "Newly met in %(n)d cases, and no longer in %(gone)d.",
                counts["n"],
            )
        return said % counts

    def as_json(self) -> dict[str, Any]:
        public, group, rate = self.to_pass_on(), self.group, self.change.rate
        return {
            "text": (public.criterion and public.criterion.text) or public.label,
            "cases": rate.after.cases,
            "before": rate.before.figure.value,
            "after": rate.after.figure.value,
            "change": asdict(self.change.points),
            "key": group.key,
            "kind": group.kind.value,
            "label": public.label,
            "axis": group.axis or None,
            "is_penalty": group.is_penalty,
            "is_never_event": bool(group.never_events),
            "share_change": asdict(rate.figure),
            "adjusted_p": rate.p_value,
            "finding": self.finding and self.finding.value,
            "newly": len(self.change.newly),
            "no_longer": len(self.change.no_longer),
            "missing": rate.missing,
            "bounds": rate.bounds._asdict() if rate.bounds else None,
            "could_reverse": rate.could_reverse,
        }
