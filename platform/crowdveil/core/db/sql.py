"""Runs SQL that is written out, for the few queries that the ORM is too slow to build.

Those are the ones behind phones' commonest requests, and writes of many rows. Each must run on
SQLite and on PostgreSQL, and tests/core/test_sql.py compares each with the ORM. Lists of columns
come from the models, so a new field needs no change to any of them.
"""

from collections.abc import Callable, Mapping, Sequence
from datetime import UTC, datetime
from functools import cached_property
from typing import Any, Generic, TypeVar

import psycopg
from django.db import DEFAULT_DB_ALIAS, connection, models
from django.db.models import Field, Model

Row = TypeVar("Row", bound=Model)
Converter = Callable[[Any], Any]

_DATETIME: Field = models.DateTimeField()


def fetch(sql: str, **parameters: Any) -> list[tuple[Any, ...]]:
    """Runs a query as a prepared statement, and returns its rows as the driver gives them."""
    with _binding_cursor() as cursor:
        cursor.execute(sql, _adapted(parameters))
        return cursor.fetchall()


def execute(sql: str, **parameters: Any) -> None:
    """Runs a change as a prepared statement."""
    with _binding_cursor() as cursor:
        cursor.execute(sql, _adapted(parameters))


def _adapted(parameters: dict[str, Any]) -> dict[str, Any]:
    """Writes times as the ORM does, since SQLite compares them as text."""
    return {
        name: _DATETIME.get_db_prep_value(value, connection)
        if isinstance(value, datetime)
        else value
        for name, value in parameters.items()
    }


def _binding_cursor() -> Any:
    """Opens a cursor that sends values apart from the SQL, so that PostgreSQL can keep the plan.

    Django's `server_side_binding` would do so for every query, and not all of the ORM's allow it.
    """
    cursor = connection.cursor()
    if not isinstance(driver := cursor.connection, psycopg.Connection):
        return cursor
    cursor.close()
    usual, driver.cursor_factory = driver.cursor_factory, psycopg.Cursor
    try:
        return connection.cursor()
    finally:
        driver.cursor_factory = usual


class Select(Generic[Row]):
    """A query that returns models, like `Manager.raw` with `select_related`.

    `{columns}` in the SQL stands for those of the model and of the `related` ones, whose tables
    take the model's name in lower case and the relations' names as aliases. `only` narrows the
    fields that are read under an alias. Further columns become the attributes named in `extra`.
    """

    def __init__(
        self,
        model: type[Row],
        sql: str,
        related: Sequence[str] = (),
        only: Mapping[str, Sequence[str]] = {},
        extra: Sequence[str] = (),
    ) -> None:
        root = model.__name__.lower()
        self.tables = [_Table(model, root, only.get(root), start=0)]
        self.parents: list[int] = []
        for path in related:
            *through, name = path.split("__")
            parent = 1 + related.index("__".join(through)) if through else 0
            joined: Any = self.tables[parent].model._meta.get_field(name).related_model
            self.tables.append(_Table(joined, name, only.get(name), start=self.tables[-1].stop))
            self.parents.append(parent)
        columns = (f'"{t.alias}".{_column(field)}' for t in self.tables for field in t.fields)
        self.sql, self.extra = sql.format(columns=", ".join(columns)), extra

    def __call__(self, **parameters: Any) -> list[Row]:
        return [self._build(row) for row in fetch(self.sql, **parameters)]

    def _build(self, row: tuple[Any, ...]) -> Any:
        found = [table.build(row) for table in self.tables]
        for parent, table, child in zip(self.parents, self.tables[1:], found[1:], strict=True):
            if found[parent] is not None:
                setattr(found[parent], table.alias, child)
        for name, value in zip(self.extra, row[self.tables[-1].stop :], strict=True):
            setattr(found[0], name, value)
        return found[0]


class _Table:
    """One model's stretch of the columns in a row."""

    def __init__(
        self, model: type[Model], alias: str, only: Sequence[str] | None, start: int
    ) -> None:
        self.model, self.alias = model, alias
        self.fields = [
            field
            for field in model._meta.concrete_fields
            if only is None or field.primary_key or field.name in only
        ]
        self.names = [field.attname for field in self.fields]
        self.start, self.stop = start, start + len(self.fields)
        self.key = start + [field.primary_key for field in self.fields].index(True)

    @cached_property
    def converters(self) -> list[tuple[int, Converter]]:
        return [(at, how) for at, field in enumerate(self.fields) if (how := _converter(field))]

    def build(self, row: tuple[Any, ...]) -> Model | None:
        if row[self.key] is None:  # an outer join found nothing
            return None
        values = list(row[self.start : self.stop])
        for at, convert in self.converters:
            if values[at] is not None:
                values[at] = convert(values[at])
        return self.model.from_db(DEFAULT_DB_ALIAS, self.names, values)


def _converter(field: Any) -> Converter | None:
    """Finds what turns the driver's value into the field's, if they differ."""
    if isinstance(field, models.GeneratedField):
        field = field.output_field
    if hasattr(field, "from_db_value"):
        return lambda value: field.from_db_value(value, None, connection)
    if connection.vendor == "postgresql":
        return None
    if isinstance(field, models.DateTimeField):
        return lambda value: value.replace(tzinfo=UTC)
    if isinstance(field, models.DecimalField):
        return lambda value: round(field.to_python(value), field.decimal_places)
    return field.to_python


def insert_columns(template: Model, **columns: tuple[Sequence[Any], Converter | None]) -> int:
    """Inserts rows as `bulk_create(ignore_conflicts=True)` does, without a model for each.

    A column is its values, with a function to the field's type or None if the database takes them
    as they are. Other fields get the database's default, or else the template's value. Returns how
    many rows went in.
    """
    count, values = len(next(iter(columns.values()))[0]), {}
    for field in template._meta.concrete_fields:
        if field.name in columns:
            cells, convert = columns[field.name]
            if convert:
                saved = {x: field.get_db_prep_save(convert(x), connection) for x in set(cells)}
                cells = list(map(saved.__getitem__, cells))
            values[field] = list(cells)
        elif not _filled_by_database(field):
            constant = getattr(template, field.attname)
            values[field] = [field.get_db_prep_save(constant, connection)] * count
    statement = f'INSERT INTO "{template._meta.db_table}" ({", ".join(map(_column, values))})'
    with connection.cursor() as cursor:
        if connection.vendor == "postgresql":  # where a statement for each row costs far more
            # With no length, since a cast would cut short what the column refuses.
            types = (str(field.db_type(connection)).partition("(")[0] for field in values)
            rows = f"SELECT * FROM unnest({', '.join(f'%s::{kind}[]' for kind in types)})"
            cursor.execute(f"{statement} {rows} ON CONFLICT DO NOTHING", list(values.values()))
        else:
            row = f"VALUES ({', '.join(['%s'] * len(values))}) ON CONFLICT DO NOTHING"
            cursor.executemany(f"{statement} {row}", list(zip(*values.values(), strict=True)))
        return cursor.rowcount


def update_each(rows: Sequence[Model], names: Sequence[str]) -> None:
    """Saves these fields, as `bulk_update` does. That builds an expression for every value."""
    if not rows:
        return
    meta: Any = rows[0]._meta
    *changed, key = fields = [*map(meta.get_field, names), meta.pk]
    changes = ", ".join(f"{_column(field)} = %s" for field in changed)
    with connection.cursor() as cursor:
        values = [
            [field.get_db_prep_save(getattr(row, field.attname), cursor.db) for field in fields]
            for row in rows
        ]
        statement = f'UPDATE "{meta.db_table}" SET {changes} WHERE {_column(key)} = %s'
        cursor.executemany(statement, values)


def _filled_by_database(field: Field) -> bool:
    computed = field.primary_key or isinstance(field, models.GeneratedField)
    return computed or field.db_default is not models.NOT_PROVIDED


def _column(field: Field) -> str:
    return f'"{field.db_column or field.attname}"'
