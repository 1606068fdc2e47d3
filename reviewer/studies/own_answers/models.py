from django.db import models

from reviewer.projects.models import CaseVersion, Owned, Sealed
from reviewer.runs.models import Answer, Run
from reviewer.work.models import Submission


class Commission(Sealed, Owned):
    """A case that needs an answer for this run."""

    run = models.ForeignKey(Run, models.CASCADE, related_name="+")
    case_version = models.ForeignKey(CaseVersion, models.CASCADE, related_name="+")


class OwnAnswer(Submission):
    answer = models.OneToOneField(Answer, models.CASCADE, related_name="+")
