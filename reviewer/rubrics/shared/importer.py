"""Bringing a table of criteria into the library: all of it or none."""

from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass, field, replace

from django.utils.translation import gettext as _
from django.utils.translation import gettext_lazy

from benchmark.formats.fields import at_most
from benchmark.formats.records import SharedRecord
from benchmark.rubrics import scopes
from benchmark.scores.scoring import UNKNOWN
from reviewer.projects.db.bulk import batches
from reviewer.projects.errors import refuse_if_any
from reviewer.projects.events import EventType
from reviewer.projects.long_actions import Changes
from reviewer.projects.models import Case, Member, Project, Stage
from reviewer.rubrics.cases import terms
from reviewer.rubrics.models import Round, SharedCriterion, StandingRule
from reviewer.rubrics.shared import actions, catching_up, following
from reviewer.rubrics.shared.library import Library

IMPORTED = EventType("shared.imported", gettext_lazy("Shared criteria loaded"))
OUTCOMES = {
    "standing": gettext_lazy("Standing criteria added: %(n)d."),
    "to_pick": gettext_lazy("Criteria added for drafters to pick: %(n)d."),
    "changed": gettext_lazy("Criteria changed: %(n)d."),
    "proposed": gettext_lazy("Changes to what the experts decided, which wait under Shared criteria: %(n)d."),
    "unchanged": gettext_lazy("Already here: %(n)d."),
}


@dataclass
class ImportedCriteria:
    outcomes: Counter[str] = field(default_factory=Counter)
    rubrics: int = 0
    notices: list[str] = field(default_factory=list)

    @property
    def summary(self) -> str:
        parts = [text % {"n": self.outcomes[key]} for key, text in OUTCOMES.items() if self.outcomes[key]]
        if self.rubrics:
            parts.append(_("Cases with a new rubric: %(n)d.") % {"n": self.rubrics})
        return " ".join(parts)


@dataclass(frozen=True)
class _Plan:
    """`library` is the one that the file would make. Its `changed` criteria and new `rules` are not saved."""

    records: Sequence[SharedRecord]
    library: Library
    changed: Sequence[SharedCriterion]
    rules: Sequence[StandingRule]
    new_terms: terms.NewTerms
    outcomes: Counter[str]


def add_criteria(
    changes: Changes, *, records: Sequence[SharedRecord], by: Member, as_rubrics: bool = False
) -> ImportedCriteria:
    """Put the loading of shared criteria among the changes. They are in force at once, with no consensus.

    What a round has agreed or dropped, a file can only propose to change. With `as_rubrics`, the project
    then uses standing criteria alone.
    """
    project = by.project
    plan, cases = _plan(Library(project.id), project, records, as_rubrics), _cases(project)
    remaker = following.Remaker(plan.library, fills_empty=as_rubrics or project.standing_alone)
    has_rubric = {id: bool(one.due) for some in batches(cases) for id, one in remaker.outdated(some).items()}
    without_rubric = sum(not has_rubric.get(case.id, case.rubric_number) for case in cases)
    notices = _notices(plan, project, cases, without_rubric, as_rubrics)
    changes.then(_store, plan, by, as_rubrics)
    return ImportedCriteria(plan.outcomes, len(has_rubric), notices)


def _store(plan: _Plan, by: Member, as_rubrics: bool) -> None:
    plan.new_terms.store(by.project)
    # A criterion and its rule point at each other, which the database checks only at the commit.
    for row in (*plan.changed, *plan.rules):
        row.save(force_insert=row._state.adding)
    if plan.changed:
        content = [vars(replace(record, place="")) for record in plan.records]
        IMPORTED.log(by, content=content, outcomes=dict(plan.outcomes))
    if as_rubrics:
        actions.use_standing_alone(is_on=True, by=by)
    else:
        catching_up.FOLLOW.begin(by, by.project_id)


def _plan(library: Library, project: Project, records: Sequence[SharedRecord], as_rubrics: bool) -> _Plan:
    records = _respelled(project, records)
    known = [actions.holder_of(library, record.text) for record in records]
    problems = _problems(project, records, known)
    new, changed, outcomes = list[SharedCriterion](), [], Counter[str]()
    last = actions.last_position(project.id)
    for record, shared in zip(records, known, strict=True):
        if shared and _is_unchanged(record, shared):
            outcomes["unchanged"] += 1
            continue
        if shared is None:
            shared = actions.unsaved_shared(
                project.id, record, SharedCriterion.Origin.FILE, last + len(new) + 1
            )
            new.append(shared)
        outcomes[_apply(record, shared)] += 1
        changed.append(shared)
    library = Library(project.id, [*library.criteria, *new])
    problems += actions.why_no_room(library)
    if as_rubrics and not any(rule.points > 0 for rule in library.rules):
        problems.append(_("A rubric needs a standing criterion with positive points, and there is none."))
    refuse_if_any(problems)
    rules = [rule for one in changed for rule in (one.standing, one.proposed) if rule and rule._state.adding]
    themes = (theme for record in records for theme in _wanted(record, "theme"))
    new_terms = terms.NewTerms.among(project, (record.axis for record in records), themes)
    return _Plan(records, library, changed, rules, new_terms, outcomes)


def _wanted(record: SharedRecord, label: str) -> list[str]:
    return [value for value in (record.applies_to or {}).get(label, ()) if value != UNKNOWN]


def _respelled(project: Project, records: Sequence[SharedRecord]) -> list[SharedRecord]:
    spell = {kind: terms.speller(project, kind) for kind in ("axis", "acuity", "persona", "theme")}

    def respelled(scope: scopes.Scope) -> scopes.Scope:
        return scopes.in_order({name: list(map(spell.get(name, str), scope[name])) for name in scope})

    return [
        replace(r, axis=spell["axis"](r.axis), applies_to=r.applies_to and respelled(r.applies_to))
        for r in records
    ]


def _problems(
    project: Project, records: Sequence[SharedRecord], known: Sequence[SharedCriterion | None]
) -> list[str]:
    busy, problems, seen = actions.with_experts(project.id), [], set[SharedCriterion]()
    for record, shared in zip(records, known, strict=True):
        problems += terms.unknown(
            project, record.place, _wanted(record, "acuity"), _wanted(record, "persona")
        )
        if shared is None:
            continue
        if shared in seen:
            problems.append(
                _("%(place)s: this is another wording of a criterion in a row above.") % vars(record)
            )
        elif shared.id in busy and not _is_unchanged(record, shared):
            problems.append(
                _(
                    "%(place)s: the experts are deciding on this criterion. Wait for them, or cancel "
                    "their round."
                )
                % vars(record)
            )
        elif record.applies_to is None and _is_agreed(shared):
            message = _(
                "%(place)s: the experts agreed that this is a standing criterion. Change that under"
                " Shared criteria."
            )
            problems.append(message % vars(record))
        seen.add(shared)
    return problems


def _is_agreed(shared: SharedCriterion) -> bool:
    return bool(shared.standing and shared.standing.round_id)


def _is_unchanged(record: SharedRecord, shared: SharedCriterion) -> bool:
    """A file finds a criterion by any of its wordings, and never rewords it."""
    if record.applies_to is None:
        is_picked_only = not (shared.standing or shared.proposed or shared.retired_at)
        return is_picked_only and (shared.points, shared.axis) == (record.points, record.axis)
    rules = filter(None, [shared.standing, shared.proposed])
    return any(replace(record, text=rule.text) == actions.record_of(rule) for rule in rules)


def _went_through_a_round(shared: SharedCriterion) -> bool:
    decided = Round.objects.filter(
        project=shared.project_id,
        case__is_standing_set=True,
        state__in=(Round.State.FINAL, Round.State.FAILED),
    )
    return decided.filter(base__entries__standing__shared=shared).exists()


def _apply(record: SharedRecord, shared: SharedCriterion) -> str:
    """Change the criterion, without saving it. Return a key of `OUTCOMES`."""
    record, is_new = replace(record, text=shared.text), shared._state.adding
    shared.retired_at = shared.proposed = None
    if record.applies_to is None:
        actions.take_terms(shared, record)
        shared.standing = None
        return "to_pick" if is_new else "changed"
    was_dropped = not (is_new or shared.standing) and _went_through_a_round(shared)
    if _is_agreed(shared) or was_dropped:
        shared.proposed = actions.unsaved_rule(shared, record)
        return "proposed"
    actions.take_terms(shared, record)
    shared.standing = actions.unsaved_rule(shared, record)
    return "standing" if is_new else "changed"


def _cases(project: Project) -> list[Case]:
    return list(Case.objects.conversations().filter(project=project).exclude(stage=Stage.WITHDRAWN))


def _notices(
    plan: _Plan, project: Project, cases: Sequence[Case], without_rubric: int, as_rubrics: bool
) -> list[str]:
    labels = {case.labels for case in cases}
    standing = [(record.place, record.applies_to) for record in plan.records if record.applies_to is not None]
    idle = [
        place for place, scope in standing if labels and not any(scopes.reaches(scope, x) for x in labels)
    ]
    notices = plan.new_terms.notices
    notices += at_most([_("%(place)s: no case has these labels yet.") % {"place": place} for place in idle])
    if imported := standing and catching_up.imported_rubrics(project.id).count():
        message = _(
            "Imported rubrics, which stay as they came: %(n)d. To give them the standing criteria too, go to"
            " Shared criteria."
        )
        notices.append(message % {"n": imported})
    if as_rubrics:
        if without_rubric:
            message = _(
                "Cases that have no rubric, because no standing criterion with positive points applies to"
                " them: %(n)d."
            )
            notices.append(message % {"n": without_rubric})
        notices.append(
            _(
                "Cases that are added later will also take the standing criteria as their rubric, without"
                " going to the experts."
            )
        )
    return notices
