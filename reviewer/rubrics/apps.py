from importlib import import_module

from django.apps import AppConfig


class RubricsConfig(AppConfig):
    name = "reviewer.rubrics"

    def ready(self) -> None:
        import_module("reviewer.rubrics.kinds")  # makes them known to the router
