from importlib import import_module

from django.apps import AppConfig


class PortalConfig(AppConfig):
    name = "reviewer.portal"

    def ready(self) -> None:
        for module in ("uploads.job", "erasure.retention"):  # makes their jobs known
            import_module(f"reviewer.portal.{module}")
