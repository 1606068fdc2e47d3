from importlib import import_module

from django.apps import AppConfig

# These declare kinds of work and of job.
DECLARING = [
    "onboarding.kinds",
    "own_answers.kinds",
    "lay.kinds",
    "calibration.rounds",
    "controls.disguise",
    "families.contrasts",
    "continuations.calls",
    "synthesis.calls",
    "synthesis.origins",
]


class StudiesConfig(AppConfig):
    name = "reviewer.studies"

    def ready(self) -> None:
        for module in DECLARING:
            import_module(f"{self.name}.{module}")
