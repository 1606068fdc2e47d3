"""Regrading and ruling, as kinds of work."""

from collections import defaultdict
from collections.abc import Collection, Iterable, Sequence
from uuid import UUID

from django.db.models import F
from django.utils.translation import gettext_lazy

from reviewer.audits.grades import sources
from reviewer.audits.lessons.taught import taught_words
from reviewer.audits.models import Counted, Frame, Selection
from reviewer.projects.models import Project, Role
from reviewer.projects.web.pages import url
from reviewer.rubrics.models import Round
from reviewer.work.content import FormKind
from reviewer.work.models import Assignment, Secret, Slot


class Regrading(FormKind):
    key = "regrade"
    label = gettext_lazy("Grade an answer")
    role = Role.EXPERT
    precedence = 3
    shows = frozenset({Secret.ANSWERS, Secret.RUBRIC})
    hides = frozenset({Secret.VERDICTS, Secret.POINTS})
    barred_by = frozenset({Secret.VERDICTS, Secret.GRADES})
    apart_from = frozenset({"rule", "own_answer"})
    about_answers = equal_shares = True

    def groups_by_case(self, project: Project) -> bool:
        """A disguised answer seldom shares its case with another, so among groups it would stand out."""
        return not any(source.is_disguised_in(project) for source in sources.SOURCES)

    def less_suited(self, slots: Sequence[Slot]) -> set[tuple[UUID, UUID]]:
        """Those who wrote a case's rubric know its points."""
        written_for = defaultdict(set)
        for slot in slots:
            written_for[slot.rubric_case_id or slot.case_id].add(slot.case_id)
        rounds = Round.objects.filter(case__in=written_for)
        rows: Iterable[tuple[UUID, ...]] = rounds.values_list("case", "drafter_a", "drafter_b", "adjudicator")
        return {(author, case) for own, *authors in rows for author in authors for case in written_for[own]}

    def repeaters(self, cases: Collection[UUID]) -> set[tuple[UUID, UUID]]:
        """Those whose kept grading counts for a selection, or whose grades of its words taught its judge."""
        selections = Selection.objects.filter(case__in=cases, audit__closed_at=None)
        kept = Counted.objects.filter(selection__in=selections).exclude(
            grading__answer=F("selection__answer")
        )
        found = set(kept.values_list("grading__author", "selection"))
        for frame in Frame.objects.filter(audit__in=selections.values("audit")).defer("summaries"):
            teachers = defaultdict(set)
            for likeness, author in taught_words(frame.design.judges):
                teachers[likeness].add(author)
            drawn = selections.filter(audit=frame.audit_id).values_list("id", "answer__likeness")
            for id, likeness in drawn if teachers else ():
                found |= {(author, id) for author in teachers[likeness]}
        return found

    def record_url(self, assignment: Assignment) -> str:
        return url(assignment.member, "graded", assignment.id)


class Ruling(FormKind):
    """Whoever has seen an answer's verdicts would know which opinion is the judge's."""

    key = "rule"
    label = gettext_lazy("Rule on an answer")
    role = Role.ADJUDICATOR
    who_is_needed = gettext_lazy("a qualified adjudicator who has not graded the answer or seen its verdicts")
    precedence = 5
    shows = frozenset({Secret.ANSWERS, Secret.RUBRIC})
    glimpses = frozenset({Secret.GRADES})
    hides = barred_by = frozenset({Secret.VERDICTS})
    apart_from = frozenset({Regrading.key, "own_answer"})
    about_answers = True

    def record_url(self, assignment: Assignment) -> str:
        return url(assignment.member, "ruled", assignment.id)


REGRADE, RULE = Regrading(), Ruling()
