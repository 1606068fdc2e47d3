"""What the case page and the provenance file say of a model-written case."""

from collections.abc import Collection, Mapping
from uuid import UUID

from benchmark.formats.records import Json
from reviewer.rubrics.cases import origins
from reviewer.studies.synthesis.models import Origin, Vetting


def _told(cases: Collection[UUID], names: Mapping[UUID, str]) -> dict[UUID, Json]:
    checks = {
        vetting.case_id: {
            "author": names[vetting.author_id],
            "date": vetting.submitted_at.date(),
            **{
                name: getattr(vetting, name) for name in ("decision", "acuity", "reason", "comment", "waived")
            },
        }
        for vetting in Vetting.objects.filter(case__in=cases)
    }
    return {
        origin.case_id: {
            "batch": origin.batch.name,
            "settings": origin.batch.settings,
            "models_reported": origin.models_reported,
            "asked_for": {name: value for name, value in origin.labels.items() if name != "tags"},
            "brief": origin.scenario.get("brief", ""),
            "style": origin.scenario.get("style", ""),
            "prompts": origin.prompts,
            "check": checks.get(origin.case_id),
        }
        for origin in Origin.objects.filter(case__in=cases).select_related("batch")
    }


origins.SOURCES["synthesis"] = _told
