"""In rubrics that were imported before there was a library, what recurs becomes one shared criterion."""

from django.db import migrations
from django.db.models import F

from benchmark.rubrics import sharing


def share(apps, schema_editor):
    SharedCriterion = apps.get_model("rubrics", "SharedCriterion")
    imported = apps.get_model("rubrics", "RubricEntry").objects.filter(
        rubric__number=F("rubric__case__rubric_number"), rubric__round=None, rubric__case__is_script=False
    )
    for project in apps.get_model("projects", "Project").objects.values_list("id", flat=True):
        entries = imported.filter(project=project).order_by("rubric__case__position", "position")
        rows = entries.values_list("rubric__case", "criterion__text", "points", "axis", "extra")
        groups = sharing.recurring(
            sharing.Use(case, text, points, axis, sharing.cluster_of(extra))
            for case, text, points, axis, extra in rows
        )
        SharedCriterion.objects.bulk_create(
            SharedCriterion(
                project_id=project,
                text=group.wordings[0],
                other_wordings=group.wordings[1:],
                points=group.points,
                axis=group.axis,
                origin="benchmark",
                cluster=group.cluster,
                position=position,
            )
            for position, group in enumerate(groups, 1)
        )


class Migration(migrations.Migration):
    dependencies = [("rubrics", "0003_two_clinicians")]
    operations = [migrations.RunPython(share)]
