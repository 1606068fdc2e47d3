"""The pages of whoever merges a round's drafts."""

from django.contrib import messages
from django.http import HttpRequest, HttpResponseBase
from django.shortcuts import render
from django.utils.translation import gettext as _

from benchmark.rubrics.consensus import Outlook, Protocol
from benchmark.rubrics.diff import pieces
from reviewer.projects.models import Member, Role
from reviewer.projects.web.pages import posted, problems_shown_on
from reviewer.rubrics.forms import ReturnForm
from reviewer.rubrics.kinds import ADJUDICATE, MERGING, round_of
from reviewer.rubrics.models import DraftCriterion
from reviewer.rubrics.rounds import adjudication_actions, draft_actions, explanations
from reviewer.rubrics.rounds.adjudication_content import Desk
from reviewer.rubrics.rounds.adjudication_rows import Merge
from reviewer.rubrics.rounds.amendments import Amendment, amendments
from reviewer.rubrics.rounds.draft_content import drafts_that_count
from reviewer.rubrics.shared.in_rounds import OnTheCase
from reviewer.rubrics.views.screens import checked_revision, round_screen, standing_list
from reviewer.work.kinds import Json
from reviewer.work.models import Assignment
from reviewer.work.pages import after_submitting, on_to_next, work_page


def _as_shown(criterion: DraftCriterion, desk: Desk) -> Json:
    """A draft's line. In a review, `fix` and `was` say how it differs from the criterion in force."""
    shown = {
        "seat": criterion.draft.seat,
        "group": criterion.original_id or criterion.id,
        **{name: getattr(criterion, name) for name in ("text", "points", "axis", "rationale", "dropped")},
    }
    changed = amendments(criterion, desk.originals)
    if Amendment.WORDING in changed:
        shown["fix"] = pieces(desk.originals[criterion.original_id].text, criterion.text)
    if Amendment.POINTS in changed:
        shown["was"] = desk.originals[criterion.original_id].points
    return shown


@work_page(*MERGING)
def adjudicate(request: HttpRequest, assignment: Assignment) -> HttpResponseBase:
    desk = Desk(round_of(assignment), assignment.member)
    rows = desk.laid_out(Merge.read(assignment.content or {}))
    context = round_screen(assignment, desk.round, Merge.model_construct(rows=rows).stored())
    criteria = {id: _as_shown(criterion, desk) for id, criterion in desk.criteria.items()}
    context["setup"] = {"criteria": criteria, "feedback": ADJUDICATE.feedback(assignment)}
    standing = OnTheCase(desk.round, assignment.case).as_submitted(drafts_that_count(desk.round))
    context |= standing_list(assignment.member, standing)
    context["matcher"] = desk.matcher
    if desk.matcher:
        drafters = Member.objects.filter(id__in=[id for id in desk.round.drafter_ids.values() if id])
        context["is_alone"] = not all(drafter.has(Role.EXPERT) for drafter in drafters)
    return render(request, "rubrics/adjudicate.html", context)


@work_page(*MERGING)
def check_adjudication(request: HttpRequest, assignment: Assignment) -> HttpResponseBase:
    content = assignment.content or {}
    if request.method == "POST":
        revision = checked_revision(request)
        adjudication_actions.submit_adjudication(
            assignment=assignment, content=content, revision=revision, by=assignment.member
        )
        is_merge = assignment.kind == ADJUDICATE.key
        thanks = _("Your merge is in. Thank you.") if is_merge else _("Your views are in. Thank you.")
        return after_submitting(request, assignment, thanks)
    desk = Desk(round_of(assignment), assignment.member)
    rows = desk.laid_out(Merge.read(content))
    problems = list(desk.problems(rows))
    checked = []
    for row in rows:
        outlook, sentence = explanations.forecast(desk.proposal(row), Protocol(desk.round.protocol))
        own = [text for key, text in problems if key == row.key]
        checked.append(
            {
                "row": row,
                "text": desk.text(row),
                "points": desk.points(row),
                "outlook": outlook,
                "sentence": sentence,
                "problems": own,
            }
        )
    context = {
        "assignment": assignment,
        "rows": sorted(checked, key=lambda item: (not item["problems"], item["outlook"] is Outlook.DROPPED)),
        "general": [text for key, text in problems if not key],
        "is_ready": not problems,
        "will_fail": not OnTheCase(desk.round, assignment.case).can_be_scored(
            -1 if row.penalty else 1
            for row, item in zip(rows, checked, strict=True)
            if item["outlook"] is not Outlook.DROPPED
        ),
    }
    return render(request, "rubrics/check_adjudication.html", context)


@work_page(ADJUDICATE)
def return_draft(request: HttpRequest, assignment: Assignment) -> HttpResponseBase:
    form = ReturnForm(posted(request))
    if form.is_valid():
        with problems_shown_on(form):
            draft_actions.return_draft(assignment=assignment, **form.cleaned_data, by=assignment.member)
            messages.success(request, _("The draft has gone back. This case returns to you when it does."))
            return on_to_next(assignment.member)
    return render(request, "rubrics/return.html", {"form": form, "assignment": assignment})
