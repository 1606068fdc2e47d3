from importlib import import_module

from django.apps import AppConfig


class RunsConfig(AppConfig):
    name = "reviewer.runs"

    def ready(self) -> None:
        for declaring in ("worker", "purposes", "judging"):  # a kind of job, and what its calls are for
            import_module(f"{self.name}.execution.{declaring}")
        from reviewer.rubrics.editions.actions import AFTER_FREEZING
        from reviewer.runs.imports.waiting import deliver

        AFTER_FREEZING["waiting answers"] = deliver
