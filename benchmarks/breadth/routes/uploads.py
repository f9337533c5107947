"""The files that requests send."""

import math
from io import BytesIO

import numpy as np
from django.core.files.uploadedfile import SimpleUploadedFile
from PIL import Image

from benchmarks.breadth.campaign import RunningCampaign
from benchmarks.files.reading import as_csv, places
from benchmarks.forms.long_form import long_xlsform

IMPORTED_ROWS = 5000  # at a scale of one


def sites_file(running: RunningCampaign) -> SimpleUploadedFile:
    return SimpleUploadedFile("sites.csv", as_csv(places(1, IMPORTED_ROWS * running.scale)))


def form_file() -> SimpleUploadedFile:
    return SimpleUploadedFile("form.xlsx", long_xlsform(seed=0, sections=25))


def picture_file() -> SimpleUploadedFile:
    return SimpleUploadedFile("sign.jpg", camera_photo(1))


def camera_photo(scale: int) -> bytes:
    """Makes a JPEG that, at the large scale, is as large as a camera's own."""
    side, file = round(800 * math.sqrt(scale)), BytesIO()
    grain = np.random.default_rng(0).integers(256, size=(side // 8, side // 8, 3), dtype=np.uint8)
    Image.fromarray(grain).resize((side, side * 3 // 4)).save(file, "JPEG")
    return file.getvalue()
