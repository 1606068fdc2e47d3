from importlib import import_module

from django.apps import AppConfig


class AuditsConfig(AppConfig):
    name = "reviewer.audits"

    def ready(self) -> None:
        import_module("reviewer.audits.kinds")  # makes them known to the router
