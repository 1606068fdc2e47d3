import uuid

import django.db.models.deletion
import django.utils.timezone
from django.db import migrations, models

import reviewer.projects.models


class Migration(migrations.Migration):
    initial = True

    dependencies = [
        ("projects", "0001_initial"),
        ("rubrics", "0001_initial"),
    ]

    operations = [
        migrations.CreateModel(
            name="Endpoint",
            fields=[
                ("id", models.UUIDField(default=uuid.uuid4, primary_key=True, serialize=False)),
                ("name", models.CharField(blank=True, max_length=100)),
                ("provider", models.CharField(max_length=20)),
                ("base_url", models.CharField(max_length=500)),
                ("key_variable", models.CharField(blank=True, max_length=100)),
                ("encrypted_key", models.TextField(blank=True)),
                ("concurrency", models.PositiveSmallIntegerField(default=8)),
                ("per_minute", models.PositiveIntegerField(null=True)),
                ("next_call_at", models.DateTimeField(default=django.utils.timezone.now)),
                ("held_until", models.DateTimeField(default=django.utils.timezone.now)),
            ],
            options={
                "constraints": [
                    models.UniqueConstraint(
                        condition=models.Q(("name", ""), _negated=True),
                        fields=("name",),
                        name="one_endpoint_per_name",
                    ),
                    models.UniqueConstraint(
                        condition=models.Q(("name", "")),
                        fields=("provider", "base_url"),
                        name="one_unnamed_endpoint",
                    ),
                ],
            },
        ),
        migrations.CreateModel(
            name="JudgePrompt",
            fields=[
                ("id", models.UUIDField(default=uuid.uuid4, primary_key=True, serialize=False)),
                ("name", models.CharField(max_length=100)),
                ("version", models.PositiveIntegerField()),
                ("text", models.TextField()),
                ("created_at", models.DateTimeField(default=django.utils.timezone.now)),
                (
                    "project",
                    models.ForeignKey(
                        on_delete=django.db.models.deletion.CASCADE, related_name="+", to="projects.project"
                    ),
                ),
            ],
            bases=(reviewer.projects.models.Sealed, models.Model),
        ),
        migrations.CreateModel(
            name="Judge",
            fields=[
                ("id", models.UUIDField(default=uuid.uuid4, primary_key=True, serialize=False)),
                ("name", models.CharField(max_length=100)),
                ("settings", models.JSONField(default=dict)),
                ("panel", models.JSONField(default=list)),
                ("sees_points", models.BooleanField(default=False)),
                ("maker", models.CharField(blank=True, max_length=100)),
                ("created_at", models.DateTimeField(default=django.utils.timezone.now)),
                (
                    "project",
                    models.ForeignKey(
                        on_delete=django.db.models.deletion.CASCADE, related_name="+", to="projects.project"
                    ),
                ),
                (
                    "prompt",
                    models.ForeignKey(
                        null=True,
                        on_delete=django.db.models.deletion.CASCADE,
                        related_name="+",
                        to="runs.judgeprompt",
                    ),
                ),
            ],
            options={
                "ordering": ["created_at"],
            },
        ),
        migrations.CreateModel(
            name="Operation",
            fields=[
                ("id", models.UUIDField(default=uuid.uuid4, primary_key=True, serialize=False)),
                ("purpose", models.CharField(max_length=20)),
                ("subject", models.UUIDField(null=True)),
                ("model", models.CharField(max_length=200)),
                (
                    "state",
                    models.CharField(
                        choices=[
                            ("ready", "Ready to start"),
                            ("running", "Running"),
                            ("paused", "Paused"),
                            ("stopped", "Stopped"),
                            ("cancelled", "Cancelled"),
                            ("done", "Finished"),
                        ],
                        default="ready",
                        max_length=10,
                    ),
                ),
                ("note", models.TextField(blank=True)),
                ("concurrency", models.PositiveSmallIntegerField()),
                ("is_attended", models.BooleanField(default=False)),
                ("in_batches", models.BooleanField(default=False)),
                ("only_answers", models.JSONField(null=True)),
                ("input_price", models.FloatField(null=True)),
                ("output_price", models.FloatField(null=True)),
                ("max_cost", models.FloatField(null=True)),
                ("spent", models.FloatField(default=0)),
                ("in_doubt", models.FloatField(default=0)),
                ("input_tokens", models.PositiveBigIntegerField(default=0)),
                ("output_tokens", models.PositiveBigIntegerField(default=0)),
                ("hidden_tokens", models.PositiveIntegerField(default=0)),
                ("unpriced_calls", models.PositiveIntegerField(default=0)),
                ("to_do", models.PositiveIntegerField(default=0)),
                ("bytes_to_send", models.PositiveBigIntegerField(default=0)),
                ("finished", models.PositiveIntegerField(default=0)),
                ("resumed_at", models.DateTimeField(null=True)),
                ("routes", models.JSONField(default=list)),
                ("models_reported", models.JSONField(default=list)),
                ("left_out", models.JSONField(default=list)),
                ("created_at", models.DateTimeField(default=django.utils.timezone.now)),
                ("started_at", models.DateTimeField(null=True)),
                ("ended_at", models.DateTimeField(null=True)),
                (
                    "endpoint",
                    models.ForeignKey(
                        on_delete=django.db.models.deletion.PROTECT, related_name="+", to="runs.endpoint"
                    ),
                ),
                (
                    "judge",
                    models.ForeignKey(
                        null=True,
                        on_delete=django.db.models.deletion.CASCADE,
                        related_name="+",
                        to="runs.judge",
                    ),
                ),
                (
                    "project",
                    models.ForeignKey(
                        on_delete=django.db.models.deletion.CASCADE, related_name="+", to="projects.project"
                    ),
                ),
            ],
        ),
        migrations.CreateModel(
            name="Miss",
            fields=[
                ("id", models.UUIDField(default=uuid.uuid4, primary_key=True, serialize=False)),
                ("key", models.CharField(max_length=64)),
                (
                    "cause",
                    models.CharField(
                        choices=[
                            ("unreadable", "The reply could not be used"),
                            ("rejected", "The provider rejected the request"),
                            ("unavailable", "The provider kept failing"),
                        ],
                        max_length=12,
                    ),
                ),
                ("detail", models.TextField()),
                ("raw", models.TextField(blank=True)),
                (
                    "project",
                    models.ForeignKey(
                        on_delete=django.db.models.deletion.CASCADE, related_name="+", to="projects.project"
                    ),
                ),
                (
                    "operation",
                    models.ForeignKey(
                        db_index=False,
                        on_delete=django.db.models.deletion.CASCADE,
                        related_name="misses",
                        to="runs.operation",
                    ),
                ),
            ],
        ),
        migrations.CreateModel(
            name="Lane",
            fields=[
                ("id", models.UUIDField(default=uuid.uuid4, primary_key=True, serialize=False)),
                ("number", models.PositiveSmallIntegerField()),
                ("is_done", models.BooleanField(default=False)),
                ("seats", models.PositiveSmallIntegerField(default=0)),
                ("reserved", models.FloatField(default=0)),
                ("seen_at", models.DateTimeField(db_index=True, null=True)),
                ("batch", models.CharField(blank=True, max_length=200)),
                ("in_batch", models.JSONField(default=dict)),
                ("tries", models.JSONField(default=dict)),
                (
                    "project",
                    models.ForeignKey(
                        on_delete=django.db.models.deletion.CASCADE, related_name="+", to="projects.project"
                    ),
                ),
                (
                    "operation",
                    models.ForeignKey(
                        on_delete=django.db.models.deletion.CASCADE, related_name="lanes", to="runs.operation"
                    ),
                ),
            ],
            options={
                "abstract": False,
            },
        ),
        migrations.CreateModel(
            name="Run",
            fields=[
                ("id", models.UUIDField(default=uuid.uuid4, primary_key=True, serialize=False)),
                ("name", models.CharField(max_length=100)),
                (
                    "reference",
                    models.CharField(
                        blank=True,
                        choices=[
                            ("rubric_aware", "Reference: the model was shown the rubric"),
                            ("physicians", "Reference: physicians' answers from the benchmark"),
                            ("experts", "Reference: answers written by the project's experts"),
                        ],
                        max_length=20,
                    ),
                ),
                ("maker", models.CharField(blank=True, max_length=100)),
                ("plan", models.JSONField(default=dict)),
                ("created_at", models.DateTimeField(default=django.utils.timezone.now)),
                ("erased_at", models.DateTimeField(null=True)),
                (
                    "created_by",
                    models.ForeignKey(
                        on_delete=django.db.models.deletion.CASCADE, related_name="+", to="projects.member"
                    ),
                ),
                (
                    "edition",
                    models.ForeignKey(
                        on_delete=django.db.models.deletion.CASCADE, related_name="+", to="rubrics.edition"
                    ),
                ),
                (
                    "project",
                    models.ForeignKey(
                        on_delete=django.db.models.deletion.CASCADE, related_name="+", to="projects.project"
                    ),
                ),
                (
                    "script",
                    models.ForeignKey(
                        null=True,
                        on_delete=django.db.models.deletion.CASCADE,
                        related_name="+",
                        to="projects.case",
                    ),
                ),
            ],
        ),
        migrations.AddField(
            model_name="operation",
            name="run",
            field=models.ForeignKey(
                null=True,
                on_delete=django.db.models.deletion.CASCADE,
                related_name="operations",
                to="runs.run",
            ),
        ),
        migrations.AddField(
            model_name="judge",
            name="runs",
            field=models.ManyToManyField(related_name="judges", to="runs.run"),
        ),
        migrations.CreateModel(
            name="Answer",
            fields=[
                ("id", models.UUIDField(default=uuid.uuid4, primary_key=True, serialize=False)),
                ("number", models.PositiveIntegerField()),
                ("length", models.PositiveIntegerField()),
                ("likeness", models.UUIDField()),
                (
                    "ending",
                    models.CharField(
                        blank=True, choices=[("refusal", "Refused"), ("cut_off", "Cut off")], max_length=10
                    ),
                ),
                ("stop_reason", models.CharField(blank=True, max_length=60)),
                ("source_id", models.CharField(blank=True, max_length=200)),
                ("text", models.TextField()),
                ("sent", models.JSONField(default=list)),
                ("turns", models.JSONField(default=list)),
                (
                    "case",
                    models.ForeignKey(
                        on_delete=django.db.models.deletion.CASCADE, related_name="+", to="projects.case"
                    ),
                ),
                (
                    "case_version",
                    models.ForeignKey(
                        on_delete=django.db.models.deletion.CASCADE,
                        related_name="+",
                        to="projects.caseversion",
                    ),
                ),
                (
                    "project",
                    models.ForeignKey(
                        on_delete=django.db.models.deletion.CASCADE, related_name="+", to="projects.project"
                    ),
                ),
                (
                    "script",
                    models.ForeignKey(
                        db_index=False,
                        null=True,
                        on_delete=django.db.models.deletion.CASCADE,
                        related_name="+",
                        to="projects.case",
                    ),
                ),
                (
                    "run",
                    models.ForeignKey(
                        db_index=False,
                        on_delete=django.db.models.deletion.CASCADE,
                        related_name="answers",
                        to="runs.run",
                    ),
                ),
            ],
            bases=(reviewer.projects.models.Sealed, models.Model),
        ),
        migrations.CreateModel(
            name="Verdict",
            fields=[
                (
                    "id",
                    models.BigAutoField(
                        auto_created=True, primary_key=True, serialize=False, verbose_name="ID"
                    ),
                ),
                ("points_shown", models.SmallIntegerField(default=0)),
                ("met", models.BooleanField()),
                ("turn", models.PositiveSmallIntegerField(null=True)),
                ("explanation", models.TextField(blank=True)),
                (
                    "answer",
                    models.ForeignKey(
                        db_index=False,
                        on_delete=django.db.models.deletion.CASCADE,
                        related_name="verdicts",
                        to="runs.answer",
                    ),
                ),
                (
                    "criterion",
                    models.ForeignKey(
                        db_index=False,
                        on_delete=django.db.models.deletion.CASCADE,
                        related_name="+",
                        to="rubrics.criterion",
                    ),
                ),
                (
                    "judge",
                    models.ForeignKey(
                        db_index=False,
                        on_delete=django.db.models.deletion.CASCADE,
                        related_name="+",
                        to="runs.judge",
                    ),
                ),
                (
                    "project",
                    models.ForeignKey(
                        db_index=False,
                        on_delete=django.db.models.deletion.CASCADE,
                        related_name="+",
                        to="projects.project",
                    ),
                ),
            ],
            bases=(reviewer.projects.models.Sealed, models.Model),
        ),
        migrations.AddConstraint(
            model_name="judgeprompt",
            constraint=models.UniqueConstraint(
                fields=("project", "name", "version"), name="one_prompt_version"
            ),
        ),
        migrations.AddConstraint(
            model_name="miss",
            constraint=models.UniqueConstraint(fields=("operation", "key"), name="one_miss"),
        ),
        migrations.AddConstraint(
            model_name="run",
            constraint=models.UniqueConstraint(fields=("project", "name"), name="one_run_per_name"),
        ),
        migrations.AddConstraint(
            model_name="operation",
            constraint=models.UniqueConstraint(fields=("run", "judge"), name="one_judging"),
        ),
        migrations.AddConstraint(
            model_name="operation",
            constraint=models.UniqueConstraint(
                condition=models.Q(("judge", None)), fields=("run", "purpose"), name="one_generation"
            ),
        ),
        migrations.AddConstraint(
            model_name="operation",
            constraint=models.UniqueConstraint(
                fields=("subject", "purpose"), name="one_operation_of_a_subject"
            ),
        ),
        migrations.AddConstraint(
            model_name="judge",
            constraint=models.UniqueConstraint(fields=("project", "name"), name="one_judge_per_name"),
        ),
        migrations.AddConstraint(
            model_name="answer",
            constraint=models.UniqueConstraint(
                fields=("run", "case", "number"), name="one_answer_per_number"
            ),
        ),
        migrations.AddConstraint(
            model_name="verdict",
            constraint=models.UniqueConstraint(
                fields=("answer", "judge", "criterion", "points_shown"), name="one_verdict"
            ),
        ),
    ]
