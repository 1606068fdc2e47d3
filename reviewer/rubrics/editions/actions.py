"""Freezing a set of cases with their rubrics."""

from collections.abc import Callable, Mapping
from functools import cache
from uuid import UUID

from django.db.models import Exists, OuterRef, QuerySet
from django.utils.translation import gettext as _
from django.utils.translation import gettext_lazy

from benchmark.digests import digest
from reviewer.projects.db import bulk
from reviewer.projects.errors import Refused
from reviewer.projects.events import EventType
from reviewer.projects.long_actions import Changes, plan_then_store
from reviewer.projects.models import Case, Member, Project, Role, Stage
from reviewer.projects.permissions import require
from reviewer.rubrics.cases import versions
from reviewer.rubrics.cases.importer import ComingCases
from reviewer.rubrics.models import Edition, EditionEntry, Rubric
from reviewer.rubrics.shared import catching_up

FROZEN = EventType("edition.frozen", gettext_lazy("Edition frozen"))
# What later apps add to the changes, when an edition of the cases that are `ready` was asked for.
AFTER_FREEZING: dict[str, Callable[[Changes, Edition, Member], None]] = {}
_READ = ("key", "is_holdout", "family", "acuity", "persona", "language", "theme", "prior_context", "tags")
Rubrics = Mapping[UUID, UUID]  # by case


def ready(project: Project) -> QuerySet[Rubric]:
    """What an edition would hold."""
    return versions.current_rubrics(project).exclude(case__stage=Stage.WITHDRAWN)


def has_news(project: Project) -> bool:
    """Whether some case's rubric is in no edition."""
    return ready(project).filter(~Exists(EditionEntry.objects.filter(rubric=OuterRef("id")))).exists()


def freeze_edition(
    *, by: Member, name: str = "", including: Rubrics | None = None, for_a_run: bool = False
) -> Edition:
    """Freeze every case's current rubric, or return the edition that holds exactly those already.

    One that is frozen only `for_a_run` sets nothing else off, such as another run of the same name. It may
    be `including` other rubrics, as when results were judged on an older one.
    """

    def plan(changes: Changes, by: Member) -> Edition:
        require(by, Role.MANAGER, Role.AUDITOR)
        edition = Freezer(changes, by).edition(name, including)
        if not for_a_run:
            for follow in AFTER_FREEZING.values():
                follow(changes, edition, by)
        return edition

    catching_up.finish(by.project_id)
    return plan_then_store(by, plan)


class Freezer:
    """Adds editions to a plan's changes. They hold the `coming` cases too, which the same plan stores."""

    def __init__(self, changes: Changes, by: Member, coming: ComingCases | None = None) -> None:
        catching_up.require_finished(by.project_id)
        self.changes, self.by, project = changes, by, by.project
        coming = coming or ComingCases()
        self.cases = Case.objects.filter(project=project).order_by("position").only(*_READ).in_bulk()
        self.cases |= {case.id: case for case in coming.cases}
        coming.relations.give_to(list(self.cases.values()), project.id)
        self.digests = dict(Rubric.objects.filter(project=project).values_list("id", "digest"))
        self.digests |= {rubric.id: rubric.digest for rubric in coming.rows.rubrics}
        withdrawn = {case.id for case in coming.cases if case.stage == Stage.WITHDRAWN}
        self.current = dict(ready(project).values_list("case", "id"))
        self.current |= {r.case_id: r.id for r in coming.rows.rubrics if r.case_id not in withdrawn}
        self.number = Edition.objects.filter(project=project).count()
        self.planned: list[tuple[Rubrics, Edition]] = []

    def edition(self, name: str = "", including: Rubrics | None = None) -> Edition:
        chosen = {**self.current, **(including or {})}
        if not chosen:
            raise Refused(_("No case has a final rubric yet, so there is nothing to freeze."))
        for rubrics, edition in self.planned:
            if rubrics == chosen:
                return edition
        hash = self._hash(chosen)
        for edition in Edition.objects.filter(project=self.by.project, hash=hash).order_by("-number"):
            if dict(edition.entries.values_list("case", "rubric")) == chosen:
                return edition
        return self._new(chosen, name, hash)

    def _original_of(self, case: Case) -> str:
        return self.cases[case.family_id].key if case.family_id else ""

    def _hash(self, chosen: Rubrics) -> str:
        of_labels = cache(lambda labels: digest(vars(labels)))

        def content(case: Case) -> list[object]:
            family = [self._original_of(case)] if case.family_id else []
            return [case.key, self.digests[chosen[case.id]], of_labels(case.labels), case.is_holdout, *family]

        # Sorted by id, so that the hash does not depend on the order in which files were loaded.
        return digest(sorted(content(self.cases[id]) for id in chosen))

    def _new(self, chosen: Rubrics, name: str, hash: str) -> Edition:
        project, self.number = self.by.project, self.number + 1
        edition = Edition(
            project_id=project.id,
            number=self.number,
            name=name,
            hash=hash,
            canary=project.canary,
            size=len(chosen),
            frozen_by=self.by,
        )
        self.changes.insert([edition])
        self.changes.insert(
            bulk.new(
                EditionEntry,
                project_id=project.id,
                edition_id=edition.id,
                case_id=case.id,
                rubric_id=chosen[case.id],
                labels=vars(case.labels),
                is_holdout=case.is_holdout,
                variant_of=self._original_of(case),
            )
            for case in self.cases.values()
            if case.id in chosen
        )
        self.changes.log(FROZEN, self.by, edition.id, number=self.number, hash=hash, cases=len(chosen))
        self.planned.append((chosen, edition))
        return edition
