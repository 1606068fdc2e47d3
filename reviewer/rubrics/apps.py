from importlib import import_module

from django.apps import AppConfig


class RubricsConfig(AppConfig):
    name = "reviewer.rubrics"

    def ready(self) -> None:
        for registering in ("kinds", "rounds.suggestions", "shared.sets"):
            import_module(f"{self.name}.{registering}")
