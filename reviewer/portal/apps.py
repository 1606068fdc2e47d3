from importlib import import_module

from django.apps import AppConfig


class PortalConfig(AppConfig):
    name = "reviewer.portal"

    def ready(self) -> None:
        import_module("reviewer.portal.uploads.working")  # makes its job known
