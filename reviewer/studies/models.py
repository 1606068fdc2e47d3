"""Django looks here for the models, which each package keeps beside its own code."""

from reviewer.studies.calibration import models as calibration  # noqa: F401
from reviewer.studies.continuations import models as continuations  # noqa: F401
from reviewer.studies.controls import models as controls  # noqa: F401
from reviewer.studies.exercises import models as exercises  # noqa: F401
from reviewer.studies.families import models as families  # noqa: F401
from reviewer.studies.lay import models as lay  # noqa: F401
from reviewer.studies.onboarding import models as onboarding  # noqa: F401
from reviewer.studies.own_answers import models as own_answers  # noqa: F401
from reviewer.studies.synthesis import models as synthesis  # noqa: F401
