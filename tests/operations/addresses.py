"""Every address that the server answers, named or not."""

import re
import uuid
from typing import NamedTuple

from django.urls import URLResolver, get_resolver

ANY_VALUE = {"int": 1, "uuid": uuid.UUID(int=0)}


class Route(NamedTuple):
    pattern: str  # such as api/v1/phone/forms/<int:version>

    def address(self, **ids):
        def fill(match):
            return str(ids.get(match["name"], ANY_VALUE.get(match["kind"], "csv")))

        return "/" + re.sub(r"<(?:(?P<kind>\w+):)?(?P<name>\w+)>", fill, self.pattern)


def every_route(resolver=None, prefix=""):
    for entry in (resolver or get_resolver()).url_patterns:
        if isinstance(entry, URLResolver):
            yield from every_route(entry, prefix + str(entry.pattern))
        else:
            yield Route(prefix + str(entry.pattern))
