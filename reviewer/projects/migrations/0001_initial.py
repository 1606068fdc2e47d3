import uuid

import django.db.models.deletion
import django.utils.timezone
from django.conf import settings
from django.db import migrations, models

import reviewer.projects.models


class Migration(migrations.Migration):
    initial = True

    dependencies = []

    operations = [
        migrations.CreateModel(
            name="User",
            fields=[
                ("password", models.CharField(max_length=128, verbose_name="password")),
                ("last_login", models.DateTimeField(blank=True, null=True, verbose_name="last login")),
                ("id", models.UUIDField(default=uuid.uuid4, primary_key=True, serialize=False)),
                ("email", models.EmailField(max_length=254, unique=True)),
                ("name", models.CharField(max_length=150)),
                ("is_active", models.BooleanField(default=True)),
                ("is_admin", models.BooleanField(default=False)),
            ],
            options={
                "abstract": False,
            },
        ),
        migrations.CreateModel(
            name="ChainHead",
            fields=[
                ("id", models.UUIDField(primary_key=True, serialize=False)),
                ("number", models.PositiveBigIntegerField(default=0)),
                ("hash", models.CharField(blank=True, max_length=64)),
            ],
        ),
        migrations.CreateModel(
            name="Project",
            fields=[
                ("id", models.UUIDField(default=uuid.uuid4, primary_key=True, serialize=False)),
                ("slug", models.SlugField(max_length=60, unique=True)),
                ("name", models.CharField(max_length=120)),
                ("taxonomy", models.JSONField()),
                ("scoring", models.CharField(default="mentalhealthbench", max_length=20)),
                ("protocol", models.CharField(default="confirmed", max_length=20)),
                ("lease_days", models.PositiveSmallIntegerField(default=7)),
                ("confirmation_days", models.PositiveSmallIntegerField(default=5)),
                ("queue_length", models.PositiveSmallIntegerField(default=5)),
                ("requires_licence", models.BooleanField(default=False)),
                ("requires_entry", models.BooleanField(default=False)),
                ("terms_number", models.PositiveIntegerField(default=0)),
                ("length_penalty", models.FloatField(blank=True, null=True)),
                ("length_reference", models.PositiveIntegerField(default=2000)),
                ("budget", models.JSONField(blank=True, default=dict)),
                ("canary", models.CharField(default=reviewer.projects.models.new_canary, max_length=100)),
                ("features", models.JSONField(blank=True, default=list)),
                ("support_contact", models.TextField(blank=True, default="")),
                ("break_after", models.PositiveSmallIntegerField(default=3)),
                ("retention_days", models.PositiveSmallIntegerField(blank=True, null=True)),
                ("is_example", models.BooleanField(default=False)),
                ("marked_for_erasure", models.BooleanField(default=False)),
                ("created_at", models.DateTimeField(default=django.utils.timezone.now)),
            ],
        ),
        migrations.CreateModel(
            name="Case",
            fields=[
                ("id", models.UUIDField(default=uuid.uuid4, primary_key=True, serialize=False)),
                ("key", models.CharField(max_length=200)),
                ("position", models.PositiveIntegerField()),
                (
                    "stage",
                    models.CharField(
                        choices=[
                            ("drafting", "Drafting"),
                            ("adjudicating", "Adjudicating"),
                            ("confirming", "Confirming"),
                            ("final", "Final"),
                            ("checking", "Awaiting a check"),
                            ("failed", "Needs a decision"),
                            ("withdrawn", "Withdrawn"),
                        ],
                        max_length=15,
                    ),
                ),
                ("version_number", models.PositiveIntegerField(default=1)),
                ("rubric_number", models.PositiveIntegerField(default=0)),
                ("preview", models.CharField(max_length=200)),
                ("sketch", models.CharField(blank=True, default="", max_length=96)),
                ("imported_digest", models.CharField(max_length=64)),
                ("is_unchecked", models.BooleanField(default=False)),
                ("is_provisional", models.BooleanField(default=False)),
                ("is_holdout", models.BooleanField(default=False)),
                ("is_script", models.BooleanField(default=False)),
                ("withdrawn_because", models.TextField(blank=True)),
                ("erased_at", models.DateTimeField(null=True)),
                ("priority", models.SmallIntegerField(default=0)),
                ("due", models.DateField(null=True)),
                ("acuity", models.CharField(blank=True, max_length=100)),
                ("persona", models.CharField(blank=True, max_length=100)),
                ("language", models.CharField(blank=True, max_length=100)),
                ("theme", models.CharField(blank=True, max_length=100)),
                ("prior_context", models.BooleanField(null=True)),
                ("tags", models.JSONField(default=list)),
                (
                    "family",
                    models.ForeignKey(
                        null=True,
                        on_delete=django.db.models.deletion.CASCADE,
                        related_name="variants",
                        to="projects.case",
                    ),
                ),
                (
                    "translated_from",
                    models.ForeignKey(
                        null=True,
                        on_delete=django.db.models.deletion.SET_NULL,
                        related_name="+",
                        to="projects.case",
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
            name="Member",
            fields=[
                ("id", models.UUIDField(default=uuid.uuid4, primary_key=True, serialize=False)),
                ("email", models.EmailField(blank=True, max_length=254)),
                ("invited_name", models.CharField(blank=True, max_length=150)),
                (
                    "pseudonym",
                    models.CharField(default=reviewer.projects.models.new_pseudonym, max_length=20),
                ),
                (
                    "status",
                    models.CharField(
                        choices=[
                            ("invited", "Invited"),
                            ("active", "Active"),
                            ("left", "Left"),
                            ("outside", "Outside grader"),
                        ],
                        default="invited",
                        max_length=10,
                    ),
                ),
                ("is_operator", models.BooleanField(default=False)),
                ("roles", models.JSONField(default=list)),
                ("languages", models.JSONField(blank=True, default=list)),
                ("treats_minors", models.BooleanField(default=False)),
                ("profession", models.CharField(blank=True, max_length=100)),
                ("country", models.CharField(blank=True, max_length=100)),
                ("subspecialties", models.JSONField(blank=True, default=list)),
                ("licence_issuer", models.CharField(blank=True, max_length=150)),
                ("licence_number", models.CharField(blank=True, max_length=100)),
                ("licence_expires", models.DateField(blank=True, null=True)),
                ("verified_at", models.DateTimeField(null=True)),
                ("terms_number", models.PositiveIntegerField(default=0)),
                (
                    "entry",
                    models.CharField(
                        blank=True,
                        choices=[("passed", "Passed"), ("waived", "Waived")],
                        default="",
                        max_length=6,
                    ),
                ),
                ("avoided_acuities", models.JSONField(blank=True, default=list)),
                ("avoided_themes", models.JSONField(blank=True, default=list)),
                ("emergent_per_day", models.PositiveSmallIntegerField(blank=True, null=True)),
                ("wants_digest", models.BooleanField(default=True)),
                ("paused", models.BooleanField(default=False)),
                ("absent", models.BooleanField(default=False)),
                ("timed_until", models.DateTimeField(null=True)),
                (
                    "user",
                    models.ForeignKey(
                        null=True,
                        on_delete=django.db.models.deletion.SET_NULL,
                        related_name="memberships",
                        to=settings.AUTH_USER_MODEL,
                    ),
                ),
                (
                    "verified_by",
                    models.ForeignKey(
                        null=True,
                        on_delete=django.db.models.deletion.CASCADE,
                        related_name="+",
                        to="projects.member",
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
            name="Link",
            fields=[
                (
                    "id",
                    models.BigAutoField(
                        auto_created=True, primary_key=True, serialize=False, verbose_name="ID"
                    ),
                ),
                ("token_hash", models.CharField(max_length=64, unique=True)),
                (
                    "purpose",
                    models.CharField(
                        choices=[("setup", "Setup"), ("invitation", "Invitation"), ("password", "Password")],
                        max_length=12,
                    ),
                ),
                ("expires_at", models.DateTimeField()),
                (
                    "user",
                    models.ForeignKey(
                        null=True,
                        on_delete=django.db.models.deletion.CASCADE,
                        related_name="+",
                        to=settings.AUTH_USER_MODEL,
                    ),
                ),
                (
                    "member",
                    models.ForeignKey(
                        null=True,
                        on_delete=django.db.models.deletion.CASCADE,
                        related_name="+",
                        to="projects.member",
                    ),
                ),
            ],
        ),
        migrations.CreateModel(
            name="Notice",
            fields=[
                ("id", models.UUIDField(default=uuid.uuid4, primary_key=True, serialize=False)),
                ("text", models.TextField()),
                ("created_at", models.DateTimeField(default=django.utils.timezone.now)),
                (
                    "user",
                    models.ForeignKey(
                        on_delete=django.db.models.deletion.CASCADE,
                        related_name="notices",
                        to=settings.AUTH_USER_MODEL,
                    ),
                ),
            ],
        ),
        migrations.CreateModel(
            name="Guidelines",
            fields=[
                ("id", models.UUIDField(default=uuid.uuid4, primary_key=True, serialize=False)),
                ("number", models.PositiveIntegerField()),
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
            name="Event",
            fields=[
                (
                    "id",
                    models.BigAutoField(
                        auto_created=True, primary_key=True, serialize=False, verbose_name="ID"
                    ),
                ),
                ("number", models.PositiveBigIntegerField()),
                ("at", models.DateTimeField()),
                ("actor", models.UUIDField(null=True)),
                ("action", models.CharField(max_length=40)),
                ("subject", models.UUIDField(null=True)),
                ("case", models.UUIDField(db_index=True, null=True)),
                ("details", models.JSONField(default=dict)),
                ("content_digest", models.CharField(blank=True, max_length=64)),
                ("salt", models.CharField(blank=True, max_length=32)),
                ("previous", models.CharField(blank=True, max_length=64)),
                ("hash", models.CharField(max_length=64)),
                (
                    "project",
                    models.ForeignKey(
                        null=True,
                        on_delete=django.db.models.deletion.CASCADE,
                        related_name="+",
                        to="projects.project",
                    ),
                ),
            ],
            bases=(reviewer.projects.models.Sealed, models.Model),
        ),
        migrations.CreateModel(
            name="CaseVersion",
            fields=[
                ("id", models.UUIDField(default=uuid.uuid4, primary_key=True, serialize=False)),
                ("number", models.PositiveIntegerField()),
                ("messages", models.JSONField(default=list)),
                ("search_text", models.TextField()),
                ("origin", models.CharField(blank=True, max_length=30)),
                ("extra", models.JSONField(default=dict)),
                ("canary", models.TextField(blank=True)),
                (
                    "case",
                    models.ForeignKey(
                        on_delete=django.db.models.deletion.CASCADE,
                        related_name="versions",
                        to="projects.case",
                    ),
                ),
                (
                    "project",
                    models.ForeignKey(
                        on_delete=django.db.models.deletion.CASCADE, related_name="+", to="projects.project"
                    ),
                ),
            ],
            bases=(reviewer.projects.models.Sealed, models.Model),
        ),
        migrations.AddConstraint(
            model_name="member",
            constraint=models.UniqueConstraint(fields=("project", "user"), name="one_membership"),
        ),
        migrations.AddConstraint(
            model_name="member",
            constraint=models.UniqueConstraint(
                condition=models.Q(("email", ""), _negated=True),
                fields=("project", "email"),
                name="one_invitation",
            ),
        ),
        migrations.AddConstraint(
            model_name="member",
            constraint=models.UniqueConstraint(fields=("project", "pseudonym"), name="one_pseudonym"),
        ),
        migrations.AddConstraint(
            model_name="member",
            constraint=models.UniqueConstraint(
                condition=models.Q(("is_operator", True)), fields=("project",), name="one_operator"
            ),
        ),
        migrations.AddConstraint(
            model_name="guidelines",
            constraint=models.UniqueConstraint(fields=("project", "number"), name="one_guidelines_version"),
        ),
        migrations.AddIndex(
            model_name="event",
            index=models.Index(fields=["project", "action"], name="projects_ev_project_0ee56b_idx"),
        ),
        migrations.AddConstraint(
            model_name="event",
            constraint=models.UniqueConstraint(fields=("project", "number"), name="one_event_per_number"),
        ),
        migrations.AddConstraint(
            model_name="event",
            constraint=models.UniqueConstraint(
                condition=models.Q(("project", None)), fields=("number",), name="one_site_event_per_number"
            ),
        ),
        migrations.AddConstraint(
            model_name="caseversion",
            constraint=models.UniqueConstraint(fields=("case", "number"), name="one_case_version"),
        ),
        migrations.AddIndex(
            model_name="case",
            index=models.Index(fields=["project", "position"], name="projects_ca_project_22aa31_idx"),
        ),
        migrations.AddIndex(
            model_name="case",
            index=models.Index(
                fields=["project", "stage", "position"], name="projects_ca_project_e14e17_idx"
            ),
        ),
        migrations.AddIndex(
            model_name="case",
            index=models.Index(
                condition=models.Q(("family__isnull", False)), fields=["project", "family"], name="variants"
            ),
        ),
        migrations.AddConstraint(
            model_name="case",
            constraint=models.UniqueConstraint(fields=("project", "key"), name="one_case_per_id"),
        ),
    ]
