"""The choice between three clinicians and two."""

from django.contrib import messages
from django.db.models import Count, Q
from django.http import HttpRequest, HttpResponseBase
from django.shortcuts import render
from django.utils.translation import gettext as _

from reviewer.projects.errors import Refused
from reviewer.projects.models import Member, Role
from reviewer.projects.web.pages import go, member_page
from reviewer.rubrics.rounds import team_size as sizes
from reviewer.rubrics.rounds import third_reviews
from reviewer.work import blinding


@member_page(Role.MANAGER)
def team_size(request: HttpRequest, member: Member) -> HttpResponseBase:
    if "third" in request.POST:
        cases = third_reviews.awaiting(member.project).values_list("case", flat=True)
        sent = third_reviews.send_to_third(cases=list(cases), by=member)
        messages.success(request, _("Sent to a third clinician: %(n)d.") % {"n": sent})
        return go(member, "home")
    if request.method == "POST":
        return _choose(request, member)
    project = member.project
    to_move = sizes.rounds_under_other(project, two_person=not project.is_two_person)
    # Where they have a blind part, even a count would tell how far their colleague has got.
    in_view = to_move.exclude(case__in=blinding.hidden_cases(member))
    context = {
        "effect": sizes.Effect.on(in_view),
        "blind": to_move.count() - in_view.count(),
        "left_behind": sizes.rounds_under_other(project, two_person=project.is_two_person).count(),
        "awaiting": third_reviews.awaiting(project).aggregate(
            cases=Count("id", filter=Q(case__is_standing_set=False)),
            sets=Count("id", filter=Q(case__is_standing_set=True)),
        ),
    }
    return render(request, "rubrics/team_size.html", context)


def _choose(request: HttpRequest, member: Member) -> HttpResponseBase:
    clinicians, restart = request.POST.get("clinicians"), "restart" in request.POST
    if clinicians not in ("2", "3"):
        raise Refused(_("Choose two clinicians or three."))
    sizes.choose_team_size(two_person=clinicians == "2", restart=restart, by=member)
    if clinicians == "2":
        messages.success(request, _("Two clinicians now agree each rubric."))
    else:
        messages.success(request, _("Three clinicians now agree each rubric."))
    if left := sizes.rounds_under_other(member.project, two_person=clinicians == "2").count():
        kept = _("Rounds that had begun, and keep their number of clinicians: %(n)d. No draft was lost.")
        messages.warning(request, kept % {"n": left})
    return go(member, "home")
