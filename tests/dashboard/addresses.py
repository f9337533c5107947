"""Every address of the dashboard and the publisher API, whichever app added it."""

import uuid
from typing import NamedTuple

from django.urls import URLResolver, get_resolver, reverse
from django.urls.converters import IntConverter, UUIDConverter


class Route(NamedTuple):
    name: str  # such as dashboard:tasks
    converters: dict

    @property
    def is_api(self):
        return self.name.startswith("publisher:")

    def address(self, **ids):
        """An argument for which no id is given gets any value of its type."""
        any_value = {IntConverter: 1, UUIDConverter: uuid.UUID(int=0)}
        arguments = {
            name: ids.get(name, any_value.get(type(converter), "csv"))
            for name, converter in self.converters.items()
        }
        return reverse(self.name, kwargs=arguments)


def routes():
    def walk(resolver, converters):
        for entry in resolver.url_patterns:
            known = converters | entry.pattern.converters
            if isinstance(entry, URLResolver):
                yield from walk(entry, known)
            else:
                yield entry.name, known

    return [
        Route(f"{namespace}:{name}", converters)
        for namespace in ("dashboard", "publisher")
        for name, converters in walk(get_resolver().namespace_dict[namespace][1], {})
    ]


def campaign_routes():
    return [route for route in routes() if "campaign_id" in route.converters]


def text_of(response):
    return response.getvalue().decode(errors="replace")
