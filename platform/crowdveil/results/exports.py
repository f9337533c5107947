"""Complete exports, streamed in batches. None names a worker or links two readings by one."""

import json
import time
from collections.abc import Iterator, Mapping, Sequence
from datetime import datetime
from functools import lru_cache
from itertools import islice
from typing import Any

from django.http import FileResponse, HttpRequest, StreamingHttpResponse
from django.urls import reverse
from django.utils.http import content_disposition_header

from crowdveil.campaigns.attributes import names_of
from crowdveil.campaigns.models import Campaign, Site
from crowdveil.core.db.bulk import among
from crowdveil.core.http.links import public_link
from crowdveil.core.problems import Code, Problem
from crowdveil.pointfiles.writing import spreadsheet_csv
from crowdveil.results.downloads import file_name
from crowdveil.results.findings import BATCH, SITE_COLUMNS, TASK_COLUMNS, described, find
from crowdveil.results.reading_tables import TIMES, ReadingTables, Rows, Table, in_seconds
from crowdveil.results.workbooks import MAX_COLUMNS, write_workbook

ROW_OF = {"readings": "pk", "sites": "task__site", "tasks": "task"}  # as a reading names it
TABLES = tuple(ROW_OF)
CONTENT_TYPES = {
    "csv": "text/csv; charset=utf-8",
    "geojson": "application/geo+json",
    "xlsx": "application/vnd.openxmlformats-officedocument.spreadsheetml.sheet",
}
FEATURES_AT_ONCE = 200  # Each repeats the names of all the columns.
MAX_WORKBOOK_CELLS = 5_000_000  # A workbook cannot be streamed, so the request waits for all of it.


def export(
    request: HttpRequest, campaign: Campaign, table: str, suffix: str, photo_route: str
) -> StreamingHttpResponse:
    """Streams an export.

    The query chooses the values of sites and tasks. Readings are always all there: the query may
    name a repeat, to have its entries instead, and a workbook has a sheet for each.
    """
    if table not in TABLES or suffix not in CONTENT_TYPES:
        raise Problem(Code.NOT_FOUND, "Export readings, sites or tasks, as csv, geojson or xlsx.")
    if table == "readings":
        # Worked out once, since reversing an address takes longer than writing a whole row.
        example = public_link(request, reverse(photo_route, args=[campaign.pk, 0]))
        before, _, after = example.rpartition("0")
        source = ReadingTables(campaign, lambda photo: f"{before}{photo}{after}")
        tables = chosen_tables(source, request.GET.get("repeat"), with_repeats=suffix == "xlsx")
    else:
        tables = [value_table(campaign, table, request.GET)]
    tables = [finished(campaign, one) for one in tables]
    filename = file_name(campaign, f"{tables[0].name.replace(':', '_')}.{suffix}")
    if suffix == "xlsx":
        most_rows = campaign.readings.values(ROW_OF[table]).distinct().count()
        require_workbook_fits(most_rows, tables)
        file = write_workbook(tables)
        return FileResponse(
            file, as_attachment=True, filename=filename, content_type=CONTENT_TYPES[suffix]
        )
    write = spreadsheet_csv if suffix == "csv" else geojson
    return StreamingHttpResponse(
        write(tables[0].header, tables[0].rows),
        content_type=CONTENT_TYPES[suffix],
        headers={"Content-Disposition": content_disposition_header(True, filename) or ""},
    )


def chosen_tables(source: ReadingTables, repeat: str | None, with_repeats: bool) -> list[Table]:
    if not repeat:
        return [source.table(), *map(source.table, source.repeats.values() if with_repeats else [])]
    if repeat not in source.repeats:
        raise Problem(Code.NOT_FOUND, "The form has no such repeat.", field="repeat")
    return [source.table(source.repeats[repeat])]


def require_workbook_fits(rows: int, tables: list[Table]) -> None:
    """Refuses a workbook by the size of its first sheet, and the width of any."""
    too_wide = any(len(table.header) > MAX_COLUMNS for table in tables)
    if too_wide or rows * len(tables[0].header) > MAX_WORKBOOK_CELLS:
        cause = (
            f"A workbook has at most {MAX_WORKBOOK_CELLS:,} cells and {MAX_COLUMNS:,} columns. "
            "Export this as CSV."
        )
        raise Problem(Code.TOO_LARGE, cause)


def finished(campaign: Campaign, table: Table) -> Table:
    header, rows = with_attributes(campaign, *with_local_times(campaign, table.header, table.rows))
    times = {name: "datetime" for name in TIMES if name in table.header}
    return Table(table.name, header, rows, table.moments | times)


def value_table(campaign: Campaign, table: str, query: Mapping[str, Any]) -> Table:
    found = find(campaign, query)
    if table == "sites":
        columns, rows = SITE_COLUMNS, described(found.by_site, campaign.sites.all(), SITE_COLUMNS)
    else:
        columns = in_seconds(TASK_COLUMNS)
        rows = described(found.by_task, campaign.tasks.all(), columns)
    about = {
        "measure": found.measure.label,
        "statistic": found.statistic,
        "unit": found.measure.unit,
    }
    header = [*columns, "readings", "value", "lowest", "highest", *about]
    return Table(table, header, ([*row.values(), *about.values()] for row in rows), {})


def with_local_times(campaign: Campaign, header: list[str], rows: Rows) -> tuple[list[str], Rows]:
    """Rewrites the rows' times in the campaign's zone.

    Excel reads a time only without an offset. One more column keeps the exact instant.
    """
    zone, exact = campaign.zone, "taken_at" in header
    times = [header.index(name) for name in TIMES if name in header]

    @lru_cache(maxsize=BATCH)
    def local(seconds: float) -> str:
        return datetime.fromtimestamp(seconds, zone).isoformat(" ")[:19]

    def converted(cells: list[Any]) -> list[Any]:
        if exact:
            cells.append(time.strftime("%Y-%m-%dT%H:%M:%SZ", time.gmtime(cells[times[-1]])))
        for column in times:
            cells[column] = local(cells[column])
        return cells

    return header + ["taken_at_utc"] * exact, map(converted, rows)


def with_attributes(campaign: Campaign, header: list[str], rows: Rows) -> tuple[list[str], Rows]:
    """Ends each row with its site's attributes, so that no other column ever moves for them."""
    if not (names := names_of(campaign)):
        return header, rows
    site, labels = header.index("site"), list(header)
    for name in names:
        while name in labels:
            name += "__site"
        labels.append(name)

    def extended(rows: Iterator[list[Any]]) -> Rows:
        while batch := list(islice(rows, BATCH)):
            (sites,) = among(Site.objects.all(), {row[site] for row in batch}, size=BATCH)
            stored = dict(sites.values_list("pk", "attributes"))
            for row in batch:
                yield [*row, *map(stored[row[site]].get, names)]

    return labels, extended(iter(rows))


def geojson(header: Sequence[str], rows: Rows) -> Iterator[str]:
    """Writes RFC 7946 GeoJSON, with flat properties, which GIS programs show as columns."""
    lat, lon = header.index("lat"), header.index("lon")
    features = (
        {
            "type": "Feature",
            "geometry": {"type": "Point", "coordinates": [row[lon], row[lat]]},
            "properties": dict(zip(header, row, strict=True)),
        }
        for row in rows
    )
    encode = json.JSONEncoder(ensure_ascii=False, separators=(",", ":")).encode
    yield '{"type":"FeatureCollection","features":['
    comma = ""
    while batch := list(islice(features, FEATURES_AT_ONCE)):
        yield comma + "\n" + encode(batch)[1:-1]
        comma = ","
    yield "\n]}\n"
