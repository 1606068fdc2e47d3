"""What each feature is for, and where its pages are."""

import functools
from collections.abc import Callable
from dataclasses import dataclass

from django.http import HttpRequest, HttpResponseBase
from django.utils.translation import gettext_lazy as _
from django_stubs_ext import StrOrPromise

from reviewer.projects.errors import NotPermitted
from reviewer.projects.models import WORKERS, Feature, Member, Role
from reviewer.projects.permissions import READERS
from reviewer.projects.web.pages import View, member_page

ABOUT = {
    Feature.ONBOARDING: _("Terms, guidelines and a practice case on a first visit, and an entry assessment."),
    Feature.CALIBRATION: _("Everyone does the same few cases alone, and then meets to discuss differences."),
    Feature.CONTROLS: _("Answers whose grades are known are mixed in with real ones, to check the graders."),
    Feature.CARE: _("A break is suggested after distressing cases, and a support contact is always at hand."),
    Feature.PAY: _("Time spent on each piece of work, rates of pay, and statements."),
    Feature.OWN_ANSWERS: _("Experts write the answers that they would give, to set beside a model's."),
    Feature.LAY: _("People with no clinical training rate answers, and write rubrics of their own."),
    Feature.SYNTHESIS: _("A model writes the conversations that you lack, and a clinician checks each."),
    Feature.FAMILIES: _("Copies of a case with one fact changed show whether the answer changes with it."),
    Feature.CONTINUATIONS: _(
        "A model plays the user for several more turns, and the whole exchange is graded."
    ),
}


@dataclass(frozen=True)
class Page:
    feature: Feature
    route: str
    label: StrOrPromise
    roles: tuple[Role, ...]


PAGES: list[Page] = [
    # Onboarding
    Page(
        Feature.ONBOARDING,
        "first_visit",
        _("Getting started"),
        (Role.EXPERT, Role.ADJUDICATOR, Role.CONTRIBUTOR),
    ),
    Page(Feature.ONBOARDING, "onboarding", _("Terms, assessment and people"), (Role.MANAGER,)),
    Page(Feature.ONBOARDING, "references", _("Reference answers"), (Role.MANAGER, Role.AUDITOR)),
    Page(Feature.CONTROLS, "references", _("Reference answers"), (Role.MANAGER, Role.AUDITOR)),
    # Calibration
    Page(Feature.CALIBRATION, "calibration", _("Rounds and meetings"), (Role.MANAGER, Role.EXPERT)),
    Page(Feature.CONTROLS, "controls", _("Graders' agreement and speed"), (Role.MANAGER,)),
    # Care, pay and own answers
    Page(Feature.CARE, "care", _("Support contact and breaks"), (Role.MANAGER,)),
    Page(Feature.PAY, "payroll", _("Rates and statements"), (Role.MANAGER,)),
    Page(Feature.PAY, "own_statement", _("My time and pay"), WORKERS),
    Page(Feature.OWN_ANSWERS, "own_answers", _("Ask for answers"), (Role.AUDITOR,)),
    # Lay study
    Page(Feature.LAY, "lay_studies", _("Lay studies"), READERS),
    # Synthetic cases
    Page(Feature.SYNTHESIS, "synthetic_batches", _("Order and follow conversations"), (Role.MANAGER,)),
    # Case families
    Page(Feature.FAMILIES, "families", _("Families and reports"), READERS),
    # Continued conversations
    Page(Feature.CONTINUATIONS, "continuations", _("Scripts and runs"), READERS),
]


def pages_for(member: Member) -> list[Page]:
    return [page for page in PAGES if member.project.uses(page.feature) and member.has(*page.roles)]


def feature_page(feature: Feature, *roles: Role) -> Callable[[View], View]:
    """As `member_page`, and a 404 while the feature is off."""

    def decorate(view: View) -> View:
        @member_page(*roles)
        @functools.wraps(view)
        def page(request: HttpRequest, member: Member, **arguments: object) -> HttpResponseBase:
            require_feature(member, feature)
            return view(request, member, **arguments)

        return page

    return decorate


def require_feature(member: Member, feature: Feature) -> None:
    if not member.project.uses(feature):
        raise NotPermitted
