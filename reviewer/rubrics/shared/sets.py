"""Agreeing standing criteria. A set of them is a case of its own kind, whose rubric a round reviews."""

from dataclasses import replace
from uuid import UUID

from django.db.models import QuerySet
from django.utils import timezone
from django.utils.translation import gettext as _
from django.utils.translation import gettext_lazy

from benchmark.formats.records import SharedRecord
from reviewer.projects.errors import Refused
from reviewer.projects.events import EventType, action
from reviewer.projects.models import TEEN, Case, Event, Member, Stage
from reviewer.projects.models.case_kinds import CaseKind
from reviewer.projects.permissions import lock_project
from reviewer.rubrics.cases import versions
from reviewer.rubrics.models import (
    Proposal,
    Round,
    RubricEntry,
    SharedCriterion,
    StandingRule,
)
from reviewer.rubrics.rounds import lifecycle, outcomes
from reviewer.rubrics.rounds.adjudication_content import Desk
from reviewer.rubrics.shared import actions, wording
from reviewer.rubrics.shared.catching_up import FOLLOW
from reviewer.rubrics.shared.library import Library
from reviewer.work.jobs import JobKind

SENT = EventType("standing.sent", gettext_lazy("Standing criteria sent to be agreed"))
DECIDED = EventType("standing.decided", gettext_lazy("Standing criteria decided by their round"))
FIRST = 2  # above any priority that a manager can give, since other cases may be waiting for these


class StandingSet(CaseKind):
    key = "standing"
    needs_reward = False

    list_route, list_label = "shared_criteria", gettext_lazy("Shared criteria")
    edit_route = ""
    reviewing_lead = gettext_lazy(
        "Keep, fix or drop each criterion. One that you add will apply to every case. A colleague is doing"
        " the same; neither of you sees the other's work."
    )

    why_not_reworded = gettext_lazy("These are standing criteria. Change them under Shared criteria.")
    why_not_answered = gettext_lazy("%(id)s is a set of standing criteria. Give the id of a case.")

    messages_template = "rubrics/shared/set.html"
    workbook_speaker = gettext_lazy("Applies to")
    workbook_preface = (
        gettext_lazy("Standing criteria"),
        gettext_lazy(
            "There is no conversation here. Each criterion will be in the rubric of every case that it"
            " applies to. One that you add will apply to every case."
        ),
    )

    def round_ended(self, project: UUID, round: UUID) -> None:
        # In the background, since it locks the project and every case, which must come first.
        ENACT.schedule(project, round)


STANDING_SET = StandingSet()


def sets_of(project: UUID) -> QuerySet[Case]:
    return Case.objects.filter(project=project, is_standing_set=True).order_by("-position")


def to_agree(library: Library, project: UUID) -> list[StandingRule]:
    """Proposals, and rules in force that claim no consensus, unless a round has them already."""
    busy = actions.with_experts(project)
    rules = (shared.proposed or shared.standing for shared in library.criteria if shared.id not in busy)
    return [rule for rule in rules if rule and rule.round_id is None]


@action
def send_for_agreement(*, by: Member) -> Case:
    rules = sorted(to_agree(actions.begin(by), by.project_id), key=lambda rule: rule.points < 0)
    if not rules:
        raise Refused(_("No standing criterion is waiting to be agreed."))
    case = Case(
        project=by.project,
        key=_free_key(by.project_id),
        position=versions.last_position(by.project_id) + 1,
        stage=Stage.DRAFTING,
        rubric_number=1,
        priority=FIRST,
        is_standing_set=True,
        persona=TEEN if any(rule.applies_to.get("persona") == [TEEN] for rule in rules) else "",
    )
    rows, groups = versions.NewRows(), dict[str, list[str]]()
    for rule in rules:
        groups.setdefault(wording.terms_in_words(by.project, rule), []).append(rule.text)
    messages = [
        {"role": STANDING_SET.key, "content": "\n\n".join([terms, *texts])} for terms, texts in groups.items()
    ]
    version = rows.add_version(case, messages)
    rows.add_rubric(case, version, [versions.Marked(r.text, r.points, r.axis, standing=r) for r in rules])
    case.sketch = ""  # it is nobody's near-duplicate
    case.save(force_insert=True)
    rows.save()
    SENT.log(by, case=case.id, rules=[rule.id for rule in rules])
    lifecycle.start([case], by=by, review=True)
    return case


def _free_key(project: UUID) -> str:
    taken = set(
        Case.objects.filter(project=project, key__startswith="standing-").values_list("key", flat=True)
    )
    return next(key for n in range(1, len(taken) + 2) if (key := f"standing-criteria-{n}") not in taken)


def _kept(round: Round, sent: dict[UUID | None, StandingRule]) -> list[tuple[Proposal, StandingRule | None]]:
    """Each kept proposal, and the rule that it came from or replaces."""
    rule_of = {id: sent[line.original_id] for id, line in Desk(round).criteria.items() if line.original_id}
    proposals = {p.id: p for p in outcomes.adjudication_of(round).proposals.select_related("outcome")}

    def rule_behind(proposal: Proposal) -> StandingRule | None:
        sources = proposals[proposal.replaces].sources if proposal.replaces else proposal.sources
        return next((rule_of[id] for id in sources if id in rule_of), None)

    return [(p, rule_behind(p)) for p in proposals.values() if p.outcome.kept and p.text]


@action
def enact(*, round: Round) -> None:
    """Put in force, once, what a set's round kept. A rule it dropped stops, and one it did not see stays."""
    project = lock_project(round.project_id).id
    if Event.objects.filter(case=round.case_id, subject=round.id, action=DECIDED.key).exists():
        return
    entries = RubricEntry.objects.filter(rubric=round.base_id).select_related("standing")
    sent: dict[UUID | None, StandingRule] = {e.criterion_id: e.standing for e in entries if e.standing}
    for field in ("proposed", "standing"):
        SharedCriterion.objects.filter(**{f"{field}__in": sent.values()}).update(**{field: None})
    agreed: dict[UUID, UUID] = {}  # rules, by shared criterion
    for proposal, rule in _kept(round, sent):
        terms = actions.record_of(rule) if rule else SharedRecord("", 0, applies_to={})
        terms = replace(terms, text=proposal.text, points=proposal.points, axis=proposal.axis)
        if rule and (rule.points < 0) != (proposal.points < 0):
            terms = replace(terms, is_never_event=False)  # it would now name the opposite act
        shared = actions.holder_of(Library(project), proposal.text)
        if shared is None and rule and not proposal.replaces and rule.shared_id not in agreed:
            shared = SharedCriterion.objects.get(id=rule.shared_id)
            shared = None if actions.is_reversed(shared, terms) else shared
        shared = shared or actions.new_shared(project, terms, SharedCriterion.Origin.WRITTEN)
        stands_already = shared.standing and shared.id != (rule and rule.shared_id)
        if shared.id not in agreed and not stands_already:
            shared.retired_at = None
            actions.put_in_force(shared, made := actions.new_rule(shared, terms, round))
            agreed[shared.id] = made.id
    # What the experts dropped must not go on being offered to drafters.
    dropped = SharedCriterion.objects.filter(rules__in=sent.values(), standing=None, proposed=None)
    dropped.update(retired_at=timezone.now())
    DECIDED.log(None, round.id, project=project, case=round.case_id, rules=list(agreed.values()))
    FOLLOW.begin(None, project)


ENACT = JobKind(actions.ENACTING, lambda job: enact(round=Round.objects.get(id=job.subject)))
