from importlib import import_module

from django.apps import AppConfig


class DispatchConfig(AppConfig):
    name = "crowdveil.dispatch"

    def ready(self) -> None:
        import_module("crowdveil.dispatch.receivers")
