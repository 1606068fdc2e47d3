"""Searching and filtering a project's cases."""

from collections.abc import Mapping

from django.db import connection
from django.db.models import F, Q, QuerySet
from django.db.models.expressions import RawSQL
from django.utils import timezone
from django.utils.translation import gettext as _

from benchmark.scoring import UNKNOWN
from reviewer.projects import taxonomy
from reviewer.projects.models import Case, CaseVersion, Project, Stage

LABELS = ("acuity", "persona", "language", "theme")
UNFINISHED = (Stage.DRAFTING, Stage.ADJUDICATING, Stage.CONFIRMING)
_TAGGED = "SELECT c.id FROM projects_case c, json_each(c.tags) WHERE json_each.value = %s"


def matching(cases: QuerySet[Case], asked: Mapping[str, str]) -> QuerySet[Case]:
    """The search reads ids and conversations only, so it cannot be used to probe a draft or an answer."""
    asked = {name: value.replace("\0", "").strip() for name, value in asked.items()}
    for name in ("stage", *LABELS):
        if value := asked.get(name):
            cases = cases.filter(**{name: "" if value == UNKNOWN else value})
    only = {"holdout": Q(is_holdout=True), "overdue": Q(stage__in=UNFINISHED, due__lt=timezone.now().date())}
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
        "only": [("holdout", _("Holdouts")), ("overdue", _("Overdue"))],
    }
