"""For the two queries behind every poll, which the ORM takes longer to build than to run."""

from copy import copy
from functools import cached_property
from typing import Any, Generic, TypeVar

from django.db import DEFAULT_DB_ALIAS, connections
from django.db.models import Model, QuerySet

Row = TypeVar("Row", bound=Model)


class Prepared(Generic[Row]):
    """A queryset with one parameter, compiled once and then run with any value in its place."""

    def __init__(self, example: QuerySet[Row]) -> None:
        self.example = example

    @cached_property
    def _compiled(self) -> tuple[Any, str]:
        compiler: Any = self.example.query.clone().get_compiler(DEFAULT_DB_ALIAS)
        sql, (_parameter,) = compiler.as_sql()
        converters = compiler.get_converters([column for column, _, _ in compiler.select])
        compiler.get_converters = lambda columns: converters
        return compiler, sql

    def __call__(self, value: str | int) -> list[Row]:
        shared, sql = self._compiled
        compiler, query = copy(shared), copy(shared.query)  # each thread has its own connection
        compiler.connection = connections[DEFAULT_DB_ALIAS]
        compiler.as_sql = lambda: (sql, (value,))
        query.get_compiler = lambda using: compiler
        return list(QuerySet(self.example.model, query))
