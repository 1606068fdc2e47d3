from importlib import import_module

from django.apps import AppConfig

# Importing these is how a study enters the core: they declare kinds of work, job, case and run, and sources.
DECLARING = [
    "onboarding.kinds",
    "own_answers.kinds",
    "lay.kinds",
    "calibration.rounds",
    "controls.disguise",
    "families.contrasts",
    "continuations.kinds",
    "continuations.calls",
    "synthesis.calls",
    "synthesis.origins",
]


class StudiesConfig(AppConfig):
    name = "reviewer.studies"

    def ready(self) -> None:
        for module in DECLARING:
            import_module(f"{self.name}.{module}")
