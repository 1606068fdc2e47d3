"""Django looks here for the models, which each package keeps beside its own code."""

from reviewer.studies.exercises import models as exercises  # noqa: F401
from reviewer.studies.own_answers import models as own_answers  # noqa: F401
