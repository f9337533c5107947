"""Reads a few lines of text the way an import does."""

import io
from datetime import UTC, datetime

import openpyxl

from crowdveil.pointfiles import tasks
from crowdveil.pointfiles.formats import read_table
from crowdveil.pointfiles.records import Records


def read(content, zone=UTC, **answers):
    """The rows that could be read, and the records, which hold the problems and notes."""
    data = content.encode() if isinstance(content, str) else content
    records = Records(read_table(data, tasks.FIELDS, answers), answers, zone)
    return tasks.read_tasks(records), records


def clean(content, **options):
    rows, records = read(content, **options)
    assert records.problems() == []
    return rows


def places(content, **options):
    rows = clean(content, **options)
    return list(zip(rows.lat.round(5).tolist(), rows.lon.round(5).tolist(), strict=True))


def problems(content, **options):
    return read(content, **options)[1].problems()


def with_column(heading, *cells, separator="\t"):
    lines = [("lat", "lon", heading), *(("48.87071", "2.33184", cell) for cell in cells)]
    return "\n".join(separator.join(line) for line in lines)


def seconds(text):
    return datetime.fromisoformat(text).timestamp()


def workbook(**sheets):
    book = openpyxl.Workbook()
    book.remove(book.active)
    for name, rows in sheets.items():
        sheet = book.create_sheet(name)
        for row in rows:
            sheet.append(row)
    book.save(out := io.BytesIO())
    return out.getvalue()
