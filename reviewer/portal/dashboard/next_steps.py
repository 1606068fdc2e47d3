"""What a project needs next from someone who manages it, audits it or follows it."""

from collections.abc import Mapping
from dataclasses import dataclass

from django.utils.translation import gettext as _
from django.utils.translation import ngettext

from reviewer.audits.visibility import with_progress
from reviewer.inbox.models import Session
from reviewer.projects import members
from reviewer.projects.models import Member, Role, Stage
from reviewer.projects.permissions import RESULT_READERS
from reviewer.projects.web.pages import url
from reviewer.rubrics.editions import actions as edition_actions
from reviewer.rubrics.shared import actions as shared_actions
from reviewer.rubrics.shared import following
from reviewer.runs import visibility
from reviewer.runs.models import Run

TEAM = 3  # two experts and an adjudicator
PAIR = 2
UNDER_WAY = (Stage.CHECKING, Stage.DRAFTING, Stage.ADJUDICATING, Stage.CONFIRMING)


@dataclass(frozen=True)
class Step:
    sentence: str
    links: Mapping[str, str]  # addresses by their labels, the likeliest first


def next_steps(member: Member, stages: Mapping[Stage, int]) -> list[Step]:
    """`stages` counts the project's cases, and is empty if it has none."""
    found = [_to_manage(member, stages)] if member.is_manager else []
    if member.has(*RESULT_READERS) and not visibility.is_grading(member):
        found.append(_to_audit(member, stages) if member.is_auditor else _to_read(member))
    return [step for step in found if step]


def _to_manage(member: Member, stages: Mapping[Stage, int]) -> Step | None:
    if not stages and Session.objects.filter(project=member.project).exists():
        return Step(
            _("Choose the logged conversations that should become cases."),
            {_("Open the inbox"): url(member, "inbox")},
        )
    if not stages:
        return Step(
            _("Start with your conversations, or with a file of a model's results.")
            if member.is_auditor
            else _("Start with the conversations that need rubrics."),
            {_("Load a file"): url(member, "upload"), _("Paste a conversation"): url(member, "paste")},
        )
    library = {_("See the shared criteria"): url(member, "shared_criteria")}
    if shared_actions.waiting(member.project_id):
        return Step(
            _(
                "Some standing criteria are only proposed. Have the experts agree them, or use them without"
                " that."
            ),
            library,
        )
    under_way = sum(stages[stage] for stage in UNDER_WAY)
    team = PAIR if member.project.is_two_person else TEAM
    is_set_open = bool(shared_actions.with_experts(member.project_id))
    if staffing := _to_staff(member, team if under_way or is_set_open else 1):
        return staffing
    if is_set_open:
        return Step(_("The experts are deciding on the standing criteria."), library)
    if under_way:
        sentence = ngettext(
            "1 case still needs its rubric.", "%(n)d cases still need their rubrics.", under_way
        )
        links = {_("See progress and workloads"): url(member, "progress")}
        if not stages[Stage.FINAL] and not following.has_standing(member.project_id):
            links[_("Write criteria that apply to many cases")] = url(member, "shared_criteria")
        return Step(sentence % {"n": under_way}, links)
    if edition_actions.has_news(member.project):
        return Step(
            _(
                "No rubric is still being written. Freeze the finished ones as an edition: a fixed set"
                " of cases to test chatbots on, or to share."
            ),
            {_("Freeze an edition"): url(member, "editions")},
        )
    if member.is_auditor:
        return None
    return Step(
        _("Every rubric is in an edition. An auditor can now test models on it."),
        {_("See the editions"): url(member, "editions"), _("Invite someone"): url(member, "invite")},
    )


def _to_staff(member: Member, needed: int) -> Step | None:
    people = members.people(member.project).exclude(status=Member.Status.LEFT)
    clinicians = [person for person in people if {Role.EXPERT, Role.ADJUDICATOR} & set(person.roles)]
    if (missing := needed - len(clinicians)) > 0:
        links = {_("Invite someone"): url(member, "invite")}
        if needed == TEAM:
            sentence = _(
                "A rubric takes three clinicians: two write it, and a third merges their drafts."
                " Invite %(n)d more."
            )
            links[_("Work with two clinicians…")] = url(member, "team_size")
        elif needed == PAIR:
            sentence = _(
                "A rubric takes two clinicians, who each write a draft without seeing the other's."
                " Invite %(n)d more."
            )
        else:
            sentence = _("An audit takes at least one clinician, who grades answers.")
        return Step(sentence % {"n": missing}, links)
    if sum(person.is_clinician for person in clinicians) < needed:
        return Step(
            _("Work starts when your colleagues have opened their invitation links."),
            {_("See who has joined"): url(member, "people")},
        )
    return None


def _to_audit(member: Member, stages: Mapping[Stage, int]) -> Step | None:
    if run := visibility.visible_runs(member).filter(reference="").last():
        return _for_latest_audit(member, run) or _for_unaudited(member, run)
    if stages.get(Stage.FINAL):
        return Step(
            _("To test a model on the finished rubrics, have it answer here, or load its results."),
            {_("Generate answers"): url(member, "generate"), _("Load results"): url(member, "upload")},
        )
    if member.is_manager:
        return None
    return Step(
        _("No case has a rubric yet. A file of a model's results brings its own."),
        {_("Load results"): url(member, "upload")},
    )


def _for_unaudited(member: Member, run: Run) -> Step:
    name = {"run": run.name}
    if not run.judges.exists():
        return Step(
            _(
                "No judge has graded “%(run)s” yet. A judge is a model that checks each answer against"
                " its rubric."
            )
            % name,
            {_("Open the run"): url(member, "run", run.id)},
        )
    return Step(
        _("Have clinicians regrade a sample of “%(run)s”, to learn how far its judge can be trusted.") % name,
        {_("Draw an audit"): url(member, "draw", run.id)},
    )


def _for_latest_audit(member: Member, run: Run) -> Step | None:
    audit = with_progress(member).filter(frame__run=run).first()
    if audit is None:
        return None
    sampled, graded = vars(audit)["sampled"], vars(audit)["graded"]
    facts = {"audit": audit.name, "graded": graded, "sampled": sampled}
    links = {_("Read the findings"): url(member, "audit", audit.id)}
    if audit.closed_at:
        links[_("Get the report and bundle")] = url(member, "audit_files", audit.id)
        return Step(_("“%(audit)s” is closed.") % facts, links)
    if graded < sampled:
        sentence = _("Clinicians have graded %(graded)d of the %(sampled)d answers in “%(audit)s”.")
    elif vars(audit)["awaited"]:
        sentence = _("Some answers in “%(audit)s” still await their second clinician.")
    elif member.is_auditor:
        sentence = _(
            "Every answer in “%(audit)s” is graded. Read the findings, then close the audit to make its"
            " grades final."
        )
    else:
        sentence = _("Every answer in “%(audit)s” is graded.")
    return Step(sentence % facts, links)


def _to_read(member: Member) -> Step:
    if run := visibility.visible_runs(member).filter(reference="").last():
        return _for_latest_audit(member, run) or Step(
            _(
                "“%(run)s” has not been audited, so its scores rest on a model's grading, which no"
                " clinician has checked."
            )
            % {"run": run.name},
            {_("Open the run"): url(member, "run", run.id)},
        )
    return Step(
        _("There are no results yet. Each finished case shows how its rubric was agreed."),
        {_("Read the cases"): url(member, "cases")},
    )
