"""Where a page warns a clinician, the API refuses until the call accepts what it will cost them."""

from collections.abc import Sequence

from django.utils.translation import gettext as _

from reviewer.api.errors import Failure
from reviewer.projects.models import Member
from reviewer.work import blinding
from reviewer.work.exposure_warnings import would_bar
from reviewer.work.models import Secret


def disclose(member: Member, exposures: Sequence[blinding.ExposureKey], *, accepted: bool) -> None:
    """Return once the exposures are on record and may be sent."""
    blinding.refuse_hidden(member, list(exposures))
    if not accepted and (secrets := would_bar(member, exposures)):
        costs = {
            Secret.VERDICTS: _("You could no longer grade these answers, or rule on them."),
            Secret.ANSWERS: _("You could no longer write or merge these cases' rubrics."),
            Secret.RUBRIC: _("You could no longer write answers to these cases, or calibrate on them."),
        }
        sentences = [
            _(
                "You also write rubrics or grade answers in this project, which must be done blind, so"
                " what you see is recorded."
            ),
            *(cost for secret, cost in costs.items() if secret in secrets),
            _("To go ahead, add accept_exposure=true."),
        ]
        raise Failure("would_bar", "query.accept_exposure", " ".join(sentences))
    blinding.show(exposures=exposures, to=member)
