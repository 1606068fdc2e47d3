"""Searching and filtering a project's cases."""

from collections.abc import Mapping, Sequence
from datetime import timedelta
from uuid import UUID

from django.db import connection
from django.db.models import Exists, F, OuterRef, Q, QuerySet
from django.db.models.expressions import RawSQL
from django.utils import timezone
from django.utils.translation import gettext as _

from benchmark.digests import digest
from benchmark.formats.labels import stored_name, stored_value
from benchmark.scores.scoring import UNKNOWN
from reviewer.projects import taxonomy
from reviewer.projects.errors import Refused
from reviewer.projects.models import Case, CaseVersion, Project, Stage
from reviewer.rubrics.cases import versions
from reviewer.rubrics.models import Round, Rubric

LABELS = ("acuity", "persona", "language", "theme")
UNFINISHED = (Stage.DRAFTING, Stage.ADJUDICATING, Stage.CONFIRMING)
LATELY = timedelta(days=14)
_TAGGED = "SELECT c.id FROM projects_case c, json_each(c.tags) WHERE json_each.value = %s"


def overdue() -> Q:
    return Q(stage__in=UNFINISHED, due__lt=timezone.now().date())


def lately_failed() -> Q:
    """A review or redraft kept nothing, so the old rubric stayed. Nothing else would tell the manager."""
    later = Round.objects.filter(case=OuterRef("case"), number__gt=OuterRef("number"))
    failed = Round.objects.filter(
        ~Exists(later), state=Round.State.FAILED, ended_at__gt=timezone.now() - LATELY
    )
    return Q(Exists(failed.filter(case=OuterRef("id"))), stage=Stage.FINAL)


def on_standing_alone() -> Q:
    """Its rubric has nothing of its own, and no expert has been over it."""
    rubrics = Rubric.objects.filter(~versions.has_own_entries(), round=None, amends=None)
    return Q(Exists(rubrics.filter(case=OuterRef("id"), number=OuterRef("rubric_number"))), stage=Stage.FINAL)


def matching(cases: QuerySet[Case], asked: Mapping[str, str]) -> QuerySet[Case]:
    """The search reads ids and conversations only, so it cannot be used to probe a draft or an answer."""
    asked = {
        stored_name(name): stored_value(name, value.replace("\0", "").strip())
        for name, value in asked.items()
    }
    cases = cases.filter(Case.IS_CONVERSATION)
    for name in ("stage", *LABELS):
        if value := asked.get(name):
            cases = cases.filter(**{name: "" if value == UNKNOWN else value})
    two_person = Rubric.objects.filter(
        case=OuterRef("id"), number=OuterRef("rubric_number"), is_two_person=True
    )
    only = {
        "holdout": Q(is_holdout=True),
        "overdue": overdue(),
        "lately_failed": lately_failed(),
        "two_person": Q(Exists(two_person)),
        "standing_alone": on_standing_alone(),
    }
    cases = cases.filter(only.get(asked.get("only", ""), Q()))
    if tag := asked.get("tag"):
        if connection.features.supports_json_field_contains:
            cases = cases.filter(tags__contains=[tag])
        else:
            cases = cases.filter(id__in=RawSQL(_TAGGED, [tag]))
    if text := asked.get("q"):
        found = CaseVersion.objects.filter(
            search_text__contains=text.casefold(), number=F("case__version_number")
        )
        cases = cases.filter(id__in=found.values("case"))
    return cases.order_by("position")


def filter_choices(project: Project) -> dict[str, list[tuple[str, str]]]:
    used = (
        Case.objects.filter(project=project)
        .exclude(language="")
        .values_list("language", flat=True)
        .distinct()
    )
    choices = {kind: taxonomy.choices(project, kind) for kind in ("acuity", "persona", "theme")}
    choices["language"] = sorted(
        ((code, taxonomy.language_name(code)) for code in used), key=lambda pair: pair[1]
    )
    unknown = (UNKNOWN, taxonomy.label(project, "", UNKNOWN))
    return {
        "stage": [(key, str(label)) for key, label in Stage.choices],
        **{kind: [*choices[kind], unknown] for kind in LABELS},
        "only": [
            ("holdout", _("Private holdouts")),
            ("overdue", _("Overdue")),
            ("lately_failed", _("Review or redraft failed lately")),
            ("standing_alone", _("Standing criteria alone")),
            ("two_person", _("Agreed by two clinicians")),
        ],
    }


def subset(
    project: Project, labels: Mapping[str, str], *, keys: Sequence[str] = (), limit: int | None = None
) -> list[UUID] | None:
    """Cases with a rubric, or `None` for all.

    A limit takes them by a hash of their ids: spread out, and repeatable.
    """
    if not (any(labels.values()) or keys or limit is not None):
        return None
    found = dict(
        matching(
            Case.objects.filter(project=project, rubric_number__gt=0).exclude(stage=Stage.WITHDRAWN), labels
        ).values_list("key", "id")
    )
    if unknown := [key for key in keys if key not in found]:
        raise Refused(_("There is no such case with a rubric: %(id)s.") % {"id": unknown[0]})
    return [
        found[key]
        for key in sorted(set(keys) or found, key=digest)[: None if limit is None else max(0, limit)]
    ]
