"""Lets any app add to a campaign's pages, menu and API without this one importing it.

A module named `publisher_urls`, anywhere in an installed Crowdveil app, may define three lists:
`pages` (paths under /campaigns/ID/), `menu` (`MenuItem`s) and `endpoints` (paths under
/api/v1/campaigns/ID/).
"""

from collections.abc import Iterator
from functools import cache
from importlib import import_module
from pathlib import Path
from typing import Any

from django.apps import apps


@cache
def contributed(name: str) -> list[Any]:
    return [item for module in modules() for item in getattr(import_module(module), name, [])]


def modules() -> Iterator[str]:
    for app in apps.get_app_configs():
        if app.name.startswith("crowdveil."):
            for file in sorted(Path(app.path).rglob("publisher_urls.py")):
                yield ".".join([app.name, *file.relative_to(app.path).with_suffix("").parts])
