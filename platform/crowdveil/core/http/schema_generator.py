"""Makes OpenAPI schemas, for the published one and for the checks on requests."""

from threading import Lock
from typing import Any

from drf_spectacular import generators

_generating = Lock()


class SchemaGenerator(generators.SchemaGenerator):
    """Threads take turns, since drf-spectacular loads its extensions unguarded on first use."""

    def get_schema(self, request: Any = None, public: bool = False) -> dict[str, Any]:
        with _generating:
            return super().get_schema(request, public)
