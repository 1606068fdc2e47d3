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
from reviewer.projects.errors import Refused
from reviewer.projects.events import EventType, action
from reviewer.projects.models import Case, Member, Project, Stage
from reviewer.rubrics.cases import terms
from reviewer.rubrics.models import Round, SharedCriterion
from reviewer.rubrics.shared import actions, following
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


@action
def import_criteria(
    *, records: Sequence[SharedRecord], by: Member, as_rubrics: bool = False
) -> ImportedCriteria:
    """Load shared criteria. They are in force at once, and claim no consensus.

    What a round has agreed or dropped, a file can only propose to change. With `as_rubrics`, the project
    then uses standing criteria alone.
    """
    library, project = actions.begin(by), by.project
    records = _respelled(project, records)
    known = [actions.holder_of(library, record.text) for record in records]
    _refuse_problems(project, records, known)
    result = ImportedCriteria()
    themes = (theme for record in records for theme in _wanted(record, "theme"))
    result.notices += terms.add(project, (record.axis for record in records), themes)
    for record, shared in zip(records, known, strict=True):
        result.outcomes[_store(project, record, shared)] += 1
    actions.require_room(project.id)
    if result.outcomes["unchanged"] < len(records):
        content = [vars(replace(record, place="")) for record in records]
        IMPORTED.log(by, content=content, outcomes=dict(result.outcomes))
    if as_rubrics:
        if not any(rule.points > 0 for rule in Library(project.id).rules):
            raise Refused(_("A rubric needs a standing criterion with positive points, and there is none."))
        result.rubrics = actions.use_standing_alone(is_on=True, by=by)
    else:
        result.rubrics = following.follow_all(project.id, by=by)
    result.notices += _notices(project, records, as_rubrics)
    return result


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


def _refuse_problems(
    project: Project, records: Sequence[SharedRecord], known: Sequence[SharedCriterion | None]
) -> None:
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
        seen.add(shared)
    if problems:
        raise Refused(*at_most(problems))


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


def _store(project: Project, record: SharedRecord, shared: SharedCriterion | None) -> str:
    """Return a key of `OUTCOMES`."""
    if shared and _is_unchanged(record, shared):
        return "unchanged"
    outcome = "changed" if shared else "to_pick" if record.applies_to is None else "standing"
    shared = shared or actions.new_shared(project.id, record, SharedCriterion.Origin.FILE)
    record, is_agreed = replace(record, text=shared.text), shared.standing and shared.standing.round_id
    was_dropped = not shared.standing and _went_through_a_round(shared)
    shared.retired_at = shared.proposed = None
    if record.applies_to is None:
        if is_agreed:
            message = _("%(place)s: a round agreed that this stands. Change that under Shared criteria.")
            raise Refused(message % vars(record))
        actions.take_terms(shared, record)
        shared.standing = None
    elif is_agreed or was_dropped:
        shared.proposed, outcome = actions.new_rule(shared, record), "proposed"
    else:
        actions.put_in_force(shared, actions.new_rule(shared, record))
    shared.save()
    return outcome


def _notices(project: Project, records: Sequence[SharedRecord], as_rubrics: bool) -> list[str]:
    cases = Case.objects.conversations().filter(project=project).exclude(stage=Stage.WITHDRAWN)
    labels = {case.labels for case in cases}
    standing = [(record.place, record.applies_to) for record in records if record.applies_to is not None]
    idle = [
        place for place, scope in standing if labels and not any(scopes.reaches(scope, x) for x in labels)
    ]
    notices = at_most([_("%(place)s: no case has these labels yet.") % {"place": place} for place in idle])
    if imported := standing and actions.imported_rubrics(project.id).count():
        message = _(
            "Imported rubrics, which stay as they came: %(n)d. To give them the standing criteria too, go to"
            " Shared criteria."
        )
        notices.append(message % {"n": imported})
    if as_rubrics:
        if left := cases.filter(rubric_number=0).count():
            message = _(
                "Cases that no standing criterion with positive points reaches, and have no rubric: %(n)d."
            )
            notices.append(message % {"n": left})
        notices.append(_("Cases that are added later will also take the standing criteria, with no round."))
    return notices
