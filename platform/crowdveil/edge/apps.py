from importlib import import_module

from django.apps import AppConfig


class EdgeConfig(AppConfig):
    name = "crowdveil.edge"

    def ready(self) -> None:
        import_module("crowdveil.edge.jobs")  # the services queue them by name
