"""Reads numbers from very many rows. The database joins each column into one text, which is
several times faster than handing over its rows.
"""

import json
from typing import Any

import numpy as np
from django.db.models import Aggregate, F, FloatField, Func, IntegerField, QuerySet, TextField

from crowdveil.core.db.columns import Arrays, Epoch

WORDS = {"null": "nan", "true": "1", "false": "0"}


class Joined(Aggregate):
    template = "STRING_AGG(COALESCE((%(expressions)s)::text, 'null'), ',')"
    output_field = TextField()

    def as_sqlite(self, compiler: Any, connection: Any, **context: Any) -> Any:
        template = "GROUP_CONCAT(COALESCE(%(expressions)s, 'null'))"
        return self.as_sql(compiler, connection, template=template, **context)


class WholeSeconds(Func):
    """Seconds since 1970, rounded down."""

    template = "FLOOR(%(expressions)s)::bigint"
    output_field = IntegerField()

    def __init__(self, field: str) -> None:
        super().__init__(Epoch(field))

    def as_sqlite(self, compiler: Any, connection: Any, **context: Any) -> Any:
        return self.as_sql(compiler, connection, template="CAST(%(expressions)s AS INTEGER)")


class NumberAt(Func):
    """The number, or the truth as 1 or 0, under some keys of a JSON field."""

    output_field = FloatField()

    def __init__(self, field: str, *keys: str) -> None:
        super().__init__(field)
        self.keys = keys
        self.path = ".".join(["$", *map(json.dumps, keys)])

    def as_postgresql(self, compiler: Any, connection: Any) -> Any:
        field, _ = compiler.compile(self.get_source_expressions()[0])
        return field + " -> %s::text" * len(self.keys), self.keys

    def as_sqlite(self, compiler: Any, connection: Any, **context: Any) -> Any:
        """Takes the number's own digits. Given one path, SQLite would round it to fifteen."""
        field, _ = compiler.compile(self.get_source_expressions()[0])
        if connection.get_database_version() >= (3, 38):
            return f"{field} -> %s", [self.path]
        return f"REPLACE(TRIM(JSON_EXTRACT({field}, %s, '$.\"\"'), '[]'), ',null', '')", [self.path]


class Includes(NumberAt):
    """1 if a key of a JSON field holds a text, alone or in a list, and 0 if it holds others."""

    def __init__(self, field: str, key: str, text: str) -> None:
        super().__init__(field, key)
        self.text = text

    def as_postgresql(self, compiler: Any, connection: Any) -> Any:
        value, keys = super().as_postgresql(compiler, connection)
        return f"NULLIF({value}, 'null') ? %s::text", [*keys, self.text]

    def as_sqlite(self, compiler: Any, connection: Any, **context: Any) -> Any:
        field, _ = compiler.compile(self.get_source_expressions()[0])
        return f"(SELECT MAX(value = %s) FROM JSON_EACH({field}, %s))", [self.text, self.path]


def read_numbers(rows: QuerySet[Any], **columns: Any) -> Arrays:
    """Returns an array for each column, with the rows in no set order.

    Ids, by their field's name, and `WholeSeconds` give integers. Others give floats, or NaN.
    """
    sources = {name: F(one) if isinstance(one, str) else one for name, one in columns.items()}
    texts = rows.aggregate(**{f"all_{name}": Joined(one) for name, one in sources.items()})
    return {
        name: _parsed(texts[f"all_{name}"] or "", isinstance(one, F | WholeSeconds))
        for name, one in sources.items()
    }


def _parsed(text: str, whole: bool) -> Any:
    for word, number in () if whole else WORDS.items():
        text = text.replace(word, number)
    return np.fromstring(text, np.int64 if whole else float, sep=",")
