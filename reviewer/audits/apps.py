from importlib import import_module

from django.apps import AppConfig


class AuditsConfig(AppConfig):
    name = "reviewer.audits"

    def ready(self) -> None:
        for declaring in (
            "kinds",
            "grades.sampled",
            "lessons.drafts",
        ):  # kinds of work, the first source of answers to grade, and a purpose of calls
            import_module(f"{self.name}.{declaring}")
