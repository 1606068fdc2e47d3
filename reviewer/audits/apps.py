from importlib import import_module

from django.apps import AppConfig


class AuditsConfig(AppConfig):
    name = "reviewer.audits"

    def ready(self) -> None:
        # Kinds of work, the first source of answers to grade, a purpose of calls, and a kind of job.
        for declaring in ("kinds", "grades.sampled", "lessons.drafts", "releases.job"):
            import_module(f"{self.name}.{declaring}")
