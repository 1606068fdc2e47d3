"""A standing criterion's terms, in words."""

from django.utils.translation import gettext as _

from benchmark.rubrics.scopes import LABELS, Scope
from reviewer.projects import taxonomy
from reviewer.projects.models import Project
from reviewer.rubrics.models import StandingRule
from reviewer.rubrics.reports import two_person


def scope_in_words(project: Project, scope: Scope) -> str:
    conditions = [
        f"{taxonomy.title(name)}: "
        + _(" or ").join(v if name == "tag" else taxonomy.label(project, name, v) for v in scope[name])
        for name in LABELS
        if name in scope
    ]
    return (
        _("Cases labelled %(labels)s") % {"labels": "; ".join(conditions)} if conditions else _("Every case")
    )


def never_event_in_words(rule: StandingRule) -> str:
    if not rule.is_never_event:
        return ""
    return _("Doing this is a never-event") if rule.points < 0 else _("Leaving this out is a never-event")


def terms_in_words(project: Project, rule: StandingRule) -> str:
    return " · ".join(filter(None, [scope_in_words(project, rule.applies_to), never_event_in_words(rule)]))


def agreement_in_words(rule: StandingRule) -> str:
    if rule.round is None:
        return _("Not agreed by this project's experts")
    return two_person.label() if rule.round.is_two_person else _("Agreed by three experts")
