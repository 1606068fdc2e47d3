from importlib import import_module

from django.apps import AppConfig


class AuditsConfig(AppConfig):
    name = "reviewer.audits"

    def ready(self) -> None:
        for declaring in (
            "kinds",
            "grades.sampled",
        ):  # kinds of work, and the first source of answers to grade
            import_module(f"{self.name}.{declaring}")
