"""A drafter's pages."""

from django.http import HttpRequest, HttpResponseBase
from django.shortcuts import render
from django.utils.translation import gettext as _

from reviewer.projects.web.pages import url
from reviewer.rubrics.cases import versions
from reviewer.rubrics.kinds import CONFIRM, DRAFT, REVIEW, round_of
from reviewer.rubrics.models import DraftReturn
from reviewer.rubrics.rounds import adjudication_actions, draft_actions, draft_content, writing_aids
from reviewer.rubrics.rounds.adjudication_content import Desk
from reviewer.rubrics.shared.in_rounds import OnTheCase
from reviewer.rubrics.views.screens import checked_revision, round_screen, standing_list
from reviewer.work.content import FormContent
from reviewer.work.models import Assignment
from reviewer.work.pages import after_submitting, posted_form, work_page


@work_page(DRAFT, REVIEW)
def write(request: HttpRequest, assignment: Assignment) -> HttpResponseBase:
    round = round_of(assignment)
    originals = [draft_content.line_for(entry) for entry in versions.own_entries(round.base_id)]
    sheet = (
        draft_content.Sheet.read(assignment.content)
        if assignment.content
        else draft_content.Sheet.model_construct(lines=originals)
    )
    returns = DraftReturn.objects.filter(draft__round=round, draft__author=assignment.member).order_by("at")
    context = round_screen(
        assignment, round, sheet.stored(), returned=returns.last() if assignment.slot.is_personal else None
    )
    library, member = OnTheCase(round, assignment.case), assignment.member
    context |= standing_list(member, library.as_drafted(sheet))
    context["check_url"] = url(assignment.member, "check_draft", assignment.id)
    context["setup"] = writing_aids.setup(
        sheet.lines,
        originals={line.key: line.stored() for line in originals},
        flagged=round.flagged,
        axes=writing_aids.axes(round.project),
        earlier=[
            *writing_aids.shared_lines(library.to_pick(member), member),
            *writing_aids.earlier_lines(assignment),
        ],
    )
    return render(request, "rubrics/write.html", context)


@work_page(DRAFT, REVIEW)
def check_draft(request: HttpRequest, assignment: Assignment) -> HttpResponseBase:
    member, content = assignment.member, assignment.content or {}
    if request.method == "POST":
        draft_actions.submit_draft(
            assignment=assignment, content=content, revision=checked_revision(request), by=member
        )
        return after_submitting(request, assignment, _("Your draft is in. Thank you."))
    round, sheet = round_of(assignment), draft_content.Sheet.read(content)
    base, library = versions.own_entries(round.base_id), OnTheCase(round, assignment.case)
    lines = draft_content.settled_lines(sheet, base)
    standing = standing_list(member, library.as_drafted(sheet))
    return check_page(request, assignment, lines, library.problems(sheet, lines, base), **standing)


def check_page(
    request: HttpRequest,
    assignment: Assignment,
    lines: list[draft_content.Line],
    problems: list[tuple[str, str]],
    **more: object,
) -> HttpResponseBase:
    hints = draft_content.hints_for(lines)
    rows = [
        (line, [text for key, text in problems if key == line.key], hints.get(line.key, [])) for line in lines
    ]
    context = {"assignment": assignment, "rows": rows, "is_ready": not problems, **more}
    return render(
        request,
        "rubrics/check_draft.html",
        {**context, "general": [text for key, text in problems if not key]},
    )


@work_page(CONFIRM)
def confirm(request: HttpRequest, assignment: Assignment) -> HttpResponseBase:
    if request.method == "POST":
        with posted_form(request, assignment) as fields:
            adjudication_actions.submit_confirmation(
                assignment=assignment, fields=fields, by=assignment.member
            )
        return after_submitting(request, assignment, _("Your views are in. Thank you."))
    round, saved = round_of(assignment), FormContent.read(assignment.content or {})
    asked = adjudication_actions.asked_of(round, str(round.seat_of(assignment.member)))
    rows = [(item, saved.fields.get(item.field), saved.fields.get(item.comment_field, "")) for item in asked]
    seat = round.seat_of(assignment.member)
    own = [line for line in Desk(round).criteria.values() if line.draft.seat == seat and not line.dropped]
    context = round_screen(assignment, round, saved.stored(), rows=rows, own=own)
    own_draft = draft_content.drafts_that_count(round).filter(author=assignment.member)
    context |= standing_list(assignment.member, OnTheCase(round, assignment.case).as_submitted(own_draft))
    return render(request, "rubrics/confirm.html", context)
