"""What was tested, what judged it, and who the clinicians were, for files that leave the project.

Each fact is one that Consilium recorded. Of imported answers and verdicts it knows only the names that they
were given, so their `model` is empty.
"""

import hashlib
from collections import Counter
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from datetime import datetime
from typing import Any
from uuid import UUID

from django.utils.text import Truncator
from django.utils.translation import gettext as _
from django.utils.translation import ngettext

from reviewer.projects.models import Member, Role
from reviewer.rubrics.editions.datasheet import SMALLEST_GROUP
from reviewer.rubrics.models import Rubric, RubricEntry
from reviewer.rubrics.rounds import authorship
from reviewer.runs.models import Judge, Operation, Run
from reviewer.runs.reports.manifest import manifest

IN_BRIEF = 2  # professions


def sha256(text: str) -> str:
    """Of the text in UTF-8, as `sha256sum` gives it for a file. Empty for no text, or for erased text."""
    return hashlib.sha256(text.encode()).hexdigest() if text else ""


@dataclass(frozen=True)
class Calls:
    """A model's calls for one run. `versions` are the names by which its replies said they were made."""

    model: str = ""
    settings: dict[str, Any] | None = None
    providers: Sequence[str] = ()
    versions: Sequence[str] = ()
    options_refused: Sequence[str] = ()
    started: datetime | None = None
    ended: datetime | None = None

    @classmethod
    def of(cls, settings: dict[str, Any] | None, operation: Operation | None) -> "Calls":
        if not settings:
            return cls()
        if operation is None:
            return cls(settings["model"], settings)
        return cls(
            model=settings["model"],
            settings=settings,
            providers=list(dict.fromkeys(route["provider"] for route in operation.routes)),
            versions=operation.models_reported,
            options_refused=operation.left_out,
            started=operation.started_at,
            ended=operation.ended_at,
        )

    @property
    def other_versions(self) -> list[str]:
        """The reported versions, unless they only repeat the name that was asked for."""
        return [] if list(self.versions) == [self.model] else list(self.versions)


@dataclass(frozen=True)
class Tested:
    """What gave a run's answers. A chatbot has an `address`, and its `calls.model` is only a fingerprint."""

    run: Run
    calls: Calls
    address: str
    system_prompt_hash: str
    answers: int
    cases: int

    @classmethod
    def of(cls, run: Run) -> "Tested":
        answering = run.operations.filter(purpose__in=(Operation.ANSWERS, Operation.REPLIES))
        return cls(
            run=run,
            calls=Calls.of(run.plan.get("settings"), answering.first()),
            address=run.plan.get("chatbot", {}).get("address", ""),
            system_prompt_hash=sha256(run.plan.get("system_prompt", "")),
            answers=run.answers.count(),
            cases=run.answers.values("case").distinct().count(),
        )

    @property
    def is_imported(self) -> bool:
        return not self.calls.model and not self.run.reference

    @property
    def description(self) -> str:
        calls, versions = self.calls, ", ".join(self.calls.other_versions)
        if self.is_imported:
            return _("The answers were imported, so Consilium did not see which model gave them.")
        if not calls.model:
            return f"{self.run.get_reference_display()}."
        if self.address:
            said = _("The chatbot at %(address)s, which reported its version as %(versions)s.")
            said = said if versions else _("The chatbot at %(address)s, which reported no version.")
        else:
            said = _("The model %(model)s, which reported its version as %(versions)s.")
            said = said if versions else _("The model %(model)s.")
        reference = f" {self.run.get_reference_display()}." if self.run.reference else ""
        return said % {"address": self.address, "model": calls.model, "versions": versions} + reference


@dataclass(frozen=True)
class JudgeUsed:
    """A judge as it was used on one run. A panel has `members`, and no model of its own."""

    judge: Judge
    calls: Calls
    members: Sequence["JudgeUsed"]

    @classmethod
    def each(cls, judges: Iterable[Judge], run: Run) -> list["JudgeUsed"]:
        every = Judge.objects.filter(project=run.project_id).select_related("prompt")
        by_id = {str(judge.id): judge for judge in every}
        calls = {one.judge_id: one for one in run.operations.filter(purpose=Operation.VERDICTS)}

        def used(judge: Judge) -> JudgeUsed:
            members = [used(member) for id, member in by_id.items() if id in judge.panel]
            return cls(judge, Calls.of(judge.settings, calls.get(judge.id)), members)

        return [used(by_id[str(judge.id)]) for judge in judges]

    @property
    def is_imported(self) -> bool:
        return not self.calls.model and not self.members

    @property
    def prompt_hash(self) -> str:
        return sha256(self.judge.prompt.text) if self.judge.prompt else ""

    @property
    def description(self) -> str:
        if self.is_imported:
            return _("Its verdicts were imported, so Consilium did not see which model gave them.")
        if self.members:
            names = ", ".join(member.calls.model or member.judge.name for member in self.members)
            return _("It is a panel that votes: %(names)s.") % {"names": names}
        versions = ", ".join(self.calls.other_versions)
        said = _("It is the model %(model)s, which reported its version as %(versions)s.")
        said = said if versions else _("It is the model %(model)s.")
        taught = " " + _("It was taught with clinicians' grades.") if self.judge.is_taught else ""
        return said % {"model": self.calls.model, "versions": versions} + taught


@dataclass(frozen=True)
class Clinicians:
    """How many did one kind of work, by their professions as their profiles stand today.

    `unlisted` have a profession that the reader may not be told, and `unrecorded` have none on record.
    """

    total: int
    professions: Sequence[tuple[str, int]]
    unlisted: int
    unrecorded: int
    verified: int  # those whose licence a manager checked

    @classmethod
    def of(cls, ids: Iterable[UUID], reader: Member) -> "Clinicians":
        """Someone who knows clinicians only by pseudonym could recognise one by a rare profession."""
        people = list(Member.objects.filter(id__in=set(ids)))
        counts = Counter(" ".join(person.profession.split()) for person in people)
        unrecorded = counts.pop("", 0)
        counts = _whatever_their_capitals(counts)
        smallest = 1 if reader.has(Role.MANAGER, Role.AUDITOR) else SMALLEST_GROUP
        listed = [(profession, count) for profession, count in counts.most_common() if count >= smallest]
        return cls(
            total=len(people),
            professions=listed,
            unlisted=counts.total() - sum(count for _profession, count in listed),
            unrecorded=unrecorded,
            verified=sum(person.verified_at is not None for person in people),
        )

    @property
    def description(self) -> str:
        """As in "3 clinicians (psychiatrist: 2; profession not recorded: 1)"."""
        return self._described(self.professions, others=0)

    @property
    def in_brief(self) -> str:
        """With the commonest professions alone, for a page of fixed length."""
        commonest = [(Truncator(name).chars(30), count) for name, count in self.professions[:IN_BRIEF]]
        return self._described(commonest, others=sum(count for _name, count in self.professions[IN_BRIEF:]))

    def _described(self, professions: Sequence[tuple[str, int]], others: int) -> str:
        groups = [
            *professions,
            (_("other professions"), others + self.unlisted),
            (_("profession not recorded"), self.unrecorded),
        ]
        total = ngettext("%(n)d clinician", "%(n)d clinicians", self.total) % {"n": self.total}
        parts = "; ".join(f"{name}: {count}" for name, count in groups if count)
        return f"{total} ({parts})" if parts else total


def _whatever_their_capitals(counts: Counter[str]) -> Counter[str]:
    """Make one group of "Psychiatrist" and "psychiatrist", under the spelling that sorts first."""
    spelling: dict[str, str] = {}
    merged: Counter[str] = Counter()
    for name in sorted(counts):
        merged[spelling.setdefault(name.casefold(), name)] += counts[name]
    return merged


@dataclass(frozen=True)
class RubricSources:
    """Where the rubrics of a run's answered cases came from. `authors` agreed some criterion of them here."""

    total: int
    from_files: int  # imported with their cases, whatever was changed in them since
    authors: set[UUID]

    @classmethod
    def of(cls, run: Run, edition: UUID | None = None) -> "RubricSources":
        """An audit names the `edition` that it was drawn on."""
        rubrics = Rubric.objects.filter(
            edition_entries__edition=edition or run.edition_id,
            edition_entries__case__in=run.answers.values("case"),
        ).distinct()
        own_criteria = RubricEntry.objects.filter(rubric__in=rubrics, standing__isnull=True)
        imported = rubrics.filter(round=None, amends__round=None, id__in=own_criteria.values("rubric"))
        return cls(
            rubrics.count(), imported.count(), authorship.authors(rubrics, authorship.own_rounds(rubrics))
        )


def manifest_to_pass_on(run: Run) -> dict[str, Any]:
    """The run's manifest, with the SHA-256 of each prompt in place of its words.

    A system prompt is its team's own, and a script's steps are case text, which may be a private holdout's.
    """
    made = manifest(run)
    if plan := made["plan"]:
        if "system_prompt" in plan:
            plan["system_prompt_sha256"] = sha256(plan.pop("system_prompt")) or None
        if "script" in plan:
            plan["script"] = {key: value for key, value in plan["script"].items() if key != "steps"}
        if "user" in plan:
            user = dict(plan["user"])
            user["prompt_sha256"] = sha256(user.pop("prompt")) or None
            plan["user"] = user
    for judge in made["judges"]:
        if prompt := judge["prompt"]:
            prompt["sha256"] = sha256(prompt.pop("text")) or None
    return made
