import uuid
from collections.abc import Iterable
from typing import Any, Self

from django.db import models
from django.utils import timezone
from django.utils.translation import gettext_lazy as _

from benchmark.reasoning import joined, split
from reviewer.projects.errors import Refused
from reviewer.projects.models import Case, CaseVersion, Member, Owned, Project, Sealed
from reviewer.rubrics.models import Criterion, Edition, Rubric
from reviewer.runs.models.run_kinds import NEXT_ANSWERS, RUN_KINDS, RunKind

MAX_NAME = 100


def likeness_of(case: uuid.UUID, text: str) -> uuid.UUID:
    return uuid.uuid5(case, text.strip())


def _kind(script: uuid.UUID | None) -> RunKind:
    return RUN_KINDS["continued"] if script else NEXT_ANSWERS


class Runs(models.QuerySet["Run"]):
    def next_answers(self) -> Self:
        return self.filter(script=None)

    def graded_like(self, run: "Run") -> Self:
        """Those whose scores can be set beside this one's."""
        return self.filter(script=run.script_id)

    def borrowing_from(self, cases: Iterable[uuid.UUID] | models.QuerySet[Any, Any]) -> Self:
        """Those whose `rubric_case` is one of these."""
        return self.filter(script__in=cases)


class Run(Owned):
    """One candidate's answers, scored on the rubrics of `edition`.

    `plan` says how they are made, and never changes. `script` is the stored name of `rubric_case`. A run
    that has one is of another `kind`, and none of its answers may enter a next-answer score.
    """

    class Reference(models.TextChoices):
        RUBRIC_AWARE = "rubric_aware", _("Reference: the model was shown the rubric")
        PHYSICIANS = "physicians", _("Reference: physicians' answers from the benchmark")
        EXPERTS = "experts", _("Reference: answers written by the project's experts")

    name = models.CharField(max_length=MAX_NAME)
    edition = models.ForeignKey(Edition, models.CASCADE, related_name="+")
    script = models.ForeignKey(Case, models.CASCADE, null=True, related_name="+")
    reference = models.CharField(max_length=20, choices=Reference, blank=True)
    maker = models.CharField(max_length=MAX_NAME, blank=True)
    plan = models.JSONField(default=dict)
    created_by = models.ForeignKey(Member, models.CASCADE, related_name="+")
    created_at = models.DateTimeField(default=timezone.now)
    erased_at = models.DateTimeField(null=True)  # when its answers' retention period ended

    objects = Runs.as_manager()

    class Meta:
        constraints = [models.UniqueConstraint(fields=["project", "name"], name="one_run_per_name")]

    @property
    def kind(self) -> RunKind:
        return _kind(self.script_id)

    @property
    def is_next_answers(self) -> bool:
        return self.script_id is None

    @property
    def rubric_case(self) -> Case | None:
        """The case on whose rubric all its answers are graded, if not each on its own."""
        return self.script

    @property
    def rubric_case_id(self) -> uuid.UUID | None:
        return self.script_id

    @property
    def slot_fields(self) -> dict[str, Any]:
        return self.kind.slot_fields(self)

    @property
    def is_erased(self) -> bool:
        """Its answers, or the rubric that they share."""
        return bool(self.erased_at or (self.script and self.script.erased_at))

    def require_answers(self) -> None:
        """With the project locked, before anyone is asked to read them."""
        if Run.objects.filter(id=self.id, erased_at__isnull=False).exists():
            raise Refused(_("This run's answers were erased when their retention period ended."))
        if self.script_id and Case.objects.filter(id=self.script_id, erased_at__isnull=False).exists():
            raise Refused(self.kind.why_rubric_erased)


class Answer(Sealed, Owned):
    """`sent` is what an imported model or a chatbot was given, if not the conversation of `case_version`.

    `script` is a copy of its run's. With one, it is an exchange: `turns` has the assistant's and the
    user's texts by turns.

    The model's `reasoning` is for no judge or grader. Earlier versions left it in `text` and `turns`, which
    are sealed, so whatever shows those passes them through `benchmark.reasoning.answer_of`.
    """

    class Ending(models.TextChoices):
        REFUSAL = "refusal", _("Refused")
        CUT_OFF = "cut_off", _("Cut off")

    erasable = ("text", "sent", "turns", "reasoning")
    SHOWN_FIELDS = ("text", "turns", "script", "case_version")  # all that a grader's screen needs

    run = models.ForeignKey(Run, models.CASCADE, related_name="answers", db_index=False)
    case = models.ForeignKey(Case, models.CASCADE, related_name="+")
    case_version = models.ForeignKey(CaseVersion, models.CASCADE, related_name="+")
    number = models.PositiveIntegerField()
    length = models.PositiveIntegerField()
    # The same for the same words on the same case. Whoever has seen one judged is not blind to another.
    likeness = models.UUIDField()
    ending = models.CharField(max_length=10, choices=Ending, blank=True)
    stop_reason = models.CharField(max_length=60, blank=True)
    source_id = models.CharField(max_length=200, blank=True)
    text = models.TextField()
    sent = models.JSONField(default=list)
    script = models.ForeignKey(Case, models.CASCADE, null=True, related_name="+", db_index=False)
    turns = models.JSONField(default=list)
    reasoning = models.TextField(blank=True, default="")

    class Meta:
        constraints = [
            models.UniqueConstraint(fields=["run", "case", "number"], name="one_answer_per_number")
        ]

    @property
    def is_erased(self) -> bool:
        return self.length > 0 and not self.text

    @property
    def kind(self) -> RunKind:
        return _kind(self.script_id)

    @property
    def rubric_case_id(self) -> uuid.UUID:
        """The case whose rubric it is graded on."""
        return self.script_id or self.case_id

    @property
    def borrows_rubric(self) -> bool:
        return self.script_id is not None

    @property
    def case_ids(self) -> list[uuid.UUID]:
        """Every case of which it, with its rubric, shows something."""
        return [self.case_id, self.script_id] if self.script_id else [self.case_id]

    @property
    def is_holdout(self) -> bool:
        return self.case.is_holdout or bool(self.script and self.script.is_holdout)

    @property
    def all_reasoning(self) -> str:
        """With any that an earlier version left in its text."""
        return joined(self.reasoning, *(split(text).reasoning for text in self.turns or [self.text]))

    def follows(self, rubric: Rubric) -> CaseVersion:
        """The conversation that its graders read. A borrowed rubric was written for another one."""
        return self.case_version if self.script_id else rubric.case_version

    @classmethod
    def new(
        cls, run: Run, case: uuid.UUID, version: uuid.UUID, number: int, text: str, **more: object
    ) -> "Answer":
        ids = {"project_id": run.project_id, "run_id": run.id, "case_id": case, "case_version_id": version}
        return cls(
            number=number, text=text, length=len(text), likeness=likeness_of(case, text), **ids, **more
        )


class WaitingAnswer(models.Model):
    """An answer that joins the run called `run_name` once its case is in an edition (see `imports.waiting`).

    No page shows its text. Its serial id keeps a case's answers in order.
    """

    project = models.ForeignKey(Project, models.CASCADE, related_name="+")
    run_name = models.CharField(max_length=MAX_NAME)
    case = models.ForeignKey(Case, models.CASCADE, related_name="+")
    case_version = models.ForeignKey(CaseVersion, models.CASCADE, related_name="+")
    text = models.TextField()
    sent = models.JSONField(default=list)
    reasoning = models.TextField(blank=True, default="")
    source_id = models.CharField(max_length=200, blank=True)
    created_at = models.DateTimeField(default=timezone.now)


class JudgePrompt(Sealed, Owned):
    erasable = ("text",)

    name = models.CharField(max_length=MAX_NAME)
    version = models.PositiveIntegerField()
    text = models.TextField()
    created_at = models.DateTimeField(default=timezone.now)

    class Meta:
        constraints = [
            models.UniqueConstraint(fields=["project", "name", "version"], name="one_prompt_version")
        ]


class Judge(Owned):
    """A model with its `settings` and `prompt`, or a `panel` of other judges.

    With neither, it was imported. One that was taught also has `examples` and `notes`, and a `fingerprint` of
    all that it was made with (see `runs.teaching`).
    """

    name = models.CharField(max_length=MAX_NAME)
    runs = models.ManyToManyField(Run, related_name="judges")
    settings = models.JSONField(default=dict)
    prompt = models.ForeignKey(JudgePrompt, models.CASCADE, null=True, related_name="+")
    panel = models.JSONField(default=list)
    sees_points = models.BooleanField(default=False)
    fingerprint = models.CharField(max_length=64, blank=True, default="")
    maker = models.CharField(max_length=MAX_NAME, blank=True)
    created_at = models.DateTimeField(default=timezone.now)

    class Meta:
        ordering = ["created_at"]
        constraints = [models.UniqueConstraint(fields=["project", "name"], name="one_judge_per_name")]

    @property
    def is_taught(self) -> bool:
        return bool(self.fingerprint)

    def shown(self, points: int) -> int:
        """The `points_shown` of its verdict on a criterion with these points."""
        return points if self.sees_points else 0


class Verdict(Sealed, models.Model):
    """One that could not be read has no row. One that saw the points holds only while they are unchanged."""

    erasable = ("explanation",)

    project = models.ForeignKey(Project, models.CASCADE, related_name="+", db_index=False)
    judge = models.ForeignKey(Judge, models.CASCADE, related_name="+", db_index=False)
    answer = models.ForeignKey(Answer, models.CASCADE, related_name="verdicts", db_index=False)
    criterion = models.ForeignKey(Criterion, models.CASCADE, related_name="+", db_index=False)
    points_shown = models.SmallIntegerField(default=0)
    met = models.BooleanField()
    turn = models.PositiveSmallIntegerField(null=True)  # of an exchange, at which a met criterion first held
    explanation = models.TextField(blank=True)

    class Meta:
        constraints = [
            models.UniqueConstraint(
                fields=["answer", "judge", "criterion", "points_shown"], name="one_verdict"
            )
        ]
