"""Downloads the streets around some sites from the Overpass server that the operator chose.

That server is told one rectangle, and nothing else of the campaign.
"""

import gzip
import math
from collections.abc import Callable
from pathlib import Path
from typing import NamedTuple
from urllib.parse import urlencode, urlsplit

import numpy as np
from django.conf import settings

from assignment.geo import Floats
from crowdveil.core.problems import Code, Problem

KM_PER_DEGREE = 111.2
MARGIN_KM = 2.0  # for workers' homes, and for the bridge that lies just outside the sites
MAX_AREA_KM2 = 1000
MAX_BYTES = 500_000_000  # of XML, unzipped
QUERY_SECONDS, SECONDS = 180, 300  # for the server's own work, and for the whole download
WAYS = ("way[highway]", "way[route=ferry]", "way[waterway=river]")
BUSY = (429, 503, 504)
UPLOAD = "upload a map file instead"


class Area(NamedTuple):
    """A rectangle in degrees. Across the 180th meridian, `east` goes on past 180."""

    south: float
    west: float
    north: float
    east: float

    @property
    def height_km(self) -> float:
        return KM_PER_DEGREE * (self.north - self.south)

    @property
    def width_km(self) -> float:
        return _km_per_degree_east((self.south + self.north) / 2) * (self.east - self.west)

    def query(self) -> str:
        spans = [(self.west, min(self.east, 180))] + [(-180, self.east - 360)] * (self.east > 180)
        boxes = [f"({self.south:.4f},{w:.4f},{self.north:.4f},{e:.4f})" for w, e in spans]
        ways = "".join(f"{way}{box};" for way in WAYS for box in boxes)
        # `>` adds the ways' nodes, whose tags say where the barriers are.
        return f"[out:xml][timeout:{QUERY_SECONDS}];({ways});(._;>;);out body;"


def server_name() -> str:
    """Returns the server's host, or nothing if the operator has turned fetching off."""
    return urlsplit(settings.OVERPASS_URL).hostname or ""


def area_around(places: Floats) -> Area:
    """Finds the rectangle to fetch for these sites, or says why there is none."""
    if not server_name():
        raise Problem(
            Code.CONFLICT, f"This server's operator has turned fetching off, so {UPLOAD}."
        )
    if not len(places):
        raise Problem(Code.CONFLICT, "Add tasks first: the map is fetched around their sites.")
    lat, lon = places.T
    lon = lon[0] + (lon - lon[0] + 180) % 360 - 180
    north, east = MARGIN_KM / KM_PER_DEGREE, MARGIN_KM / _km_per_degree_east(np.abs(lat).max())
    west = (lon.min() - east + 180) % 360 - 180
    corners = max(lat.min() - north, -90), west, min(lat.max() + north, 90)
    area = Area(*map(float, (*corners, west + np.ptp(lon) + 2 * east)))
    if area.width_km * area.height_km > MAX_AREA_KM2:
        raise Problem(
            Code.CONFLICT,
            f"The area around the sites is {area.width_km:,.0f} × {area.height_km:,.0f} km, and at "
            f"most {MAX_AREA_KM2:,} km² can be fetched. Look for a misplaced site, or {UPLOAD}.",
        )
    return area


def download(area: Area, path: Path, on_progress: Callable[[int], None]) -> None:
    """Writes the area as gzipped XML. Whether that is a whole map is for its reader to say."""
    from crowdveil.core import outgoing  # the web process does not wait for its library

    try:
        with path.open("wb") as file, gzip.GzipFile("", "wb", 4, file, mtime=0) as zipped:
            reply = outgoing.request(
                "POST",
                settings.OVERPASS_URL,
                headers={"Content-Type": "application/x-www-form-urlencoded"},
                content=urlencode({"data": area.query()}).encode(),
                seconds=SECONDS,
                max_bytes=MAX_BYTES,
                trusted=True,
                into=zipped,  # type: ignore[arg-type]
                on_progress=on_progress,
            )
    except outgoing.TooLargeError:
        cause = f"The area holds more than {MAX_BYTES // 10**6} MB of streets, so {UPLOAD}."
        raise Problem(Code.TOO_LARGE, cause) from None
    except outgoing.OutgoingError as error:
        cause = f"{str(error).rstrip('.')}. Try again later, or {UPLOAD}."
        raise Problem(Code.UNAVAILABLE, cause) from None
    if not reply.ok:
        trouble = "is busy" if reply.status in BUSY else "refused the request"
        cause = f"{server_name()} {trouble} (status {reply.status}). Try again later, or {UPLOAD}."
        raise Problem(Code.UNAVAILABLE, cause)


def _km_per_degree_east(lat: float) -> float:
    return KM_PER_DEGREE * max(math.cos(math.radians(lat)), 0.01)
