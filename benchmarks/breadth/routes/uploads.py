"""The files that requests send."""

import math
from functools import cache
from io import BytesIO
from pathlib import Path
from tempfile import TemporaryDirectory

import numpy as np
from django.core.files.uploadedfile import SimpleUploadedFile
from PIL import Image

from benchmarks import crowds
from benchmarks.breadth import inputs
from benchmarks.breadth.campaign import RunningCampaign, spread_km
from benchmarks.files.reading import as_csv, as_geopackage, places
from streets import write_city

IMPORTED_ROWS = 5000  # at a scale of one
MAP_WIDTH = 4  # in deviations of the sites, so that nine in ten are on the map


def sites_file(running: RunningCampaign) -> SimpleUploadedFile:
    return SimpleUploadedFile("sites.csv", as_csv(places(1, IMPORTED_ROWS * running.scale)))


def gis_file(running: RunningCampaign) -> SimpleUploadedFile:
    return SimpleUploadedFile("sites.gpkg", as_geopackage(places(1, IMPORTED_ROWS * running.scale)))


def form_file(running: RunningCampaign) -> SimpleUploadedFile:
    return SimpleUploadedFile("form.xlsx", inputs.xlsform(running.campaign.pk, running.scale))


def map_file(running: RunningCampaign) -> SimpleUploadedFile:
    return SimpleUploadedFile("city.osm.pbf", _city(running.scale, running.campaign.pk))


@cache
def _city(scale: int, seed: int) -> bytes:
    """Each campaign has its own, or the cache of maps would spare it the work."""
    with TemporaryDirectory() as folder:
        width_km = MAP_WIDTH * spread_km(scale)
        write_city(path := Path(folder, "city"), *crowds.CENTRE, width_km, seed)
        return path.read_bytes()


def picture_file() -> SimpleUploadedFile:
    return SimpleUploadedFile("sign.jpg", camera_photo(1))


def camera_photo(scale: int) -> bytes:
    """Makes a JPEG that, at the large scale, is as large as a camera's own."""
    side, file = round(800 * math.sqrt(scale)), BytesIO()
    grain = np.random.default_rng(0).integers(256, size=(side // 8, side // 8, 3), dtype=np.uint8)
    Image.fromarray(grain).resize((side, side * 3 // 4)).save(file, "JPEG")
    return file.getvalue()
