"""From photos to the network's input."""

from dataclasses import dataclass
from pathlib import Path
from typing import IO

import numpy as np
from numpy.typing import NDArray
from PIL import Image, ImageOps

from offloading.split.card import check_labels

SUFFIXES = {".jpg", ".jpeg", ".jfif", ".png", ".webp", ".avif", ".bmp", ".gif", ".tif", ".tiff"}
LEAST_PER_LABEL = 5  # so that one is left for validation


@dataclass(frozen=True)
class LabelledPhotos:
    pixels: NDArray[np.uint8]  # (photos, 3, side, side)
    labels: NDArray[np.int64]  # positions in `names`
    names: list[str]


@dataclass(frozen=True)
class PhotoFolder:
    paths: list[Path]
    labels: NDArray[np.int64]  # positions in `names`
    names: list[str]
    left_out: list[Path]  # for their suffix


def read_photo(source: Path | IO[bytes], side: int) -> NDArray[np.uint8]:
    """Reads the upright photo's central square, as (3, side, side). No metadata survives."""
    try:
        with Image.open(source) as photo:
            photo.draft("RGB", (2 * side, 2 * side))  # a JPEG then decodes at a smaller size
            upright = ImageOps.exif_transpose(photo)
            if upright.mode.startswith("I;16"):  # converting would clip it to white
                upright = upright.convert("I").point(lambda level: level / 256)
            upright = upright.convert("RGB")
    except (OSError, SyntaxError, TypeError, ValueError, Image.DecompressionBombError) as error:
        name = source if isinstance(source, Path) else "the photo"
        raise ValueError(f"{name} cannot be read as an image") from error
    return np.asarray(ImageOps.fit(upright, (side, side))).transpose(2, 0, 1).copy()


def list_folder(folder: Path) -> PhotoFolder:
    """Lists FOLDER/LABEL/photo.jpg."""
    files = {
        label.name: [path for path in sorted(label.rglob("*")) if is_content(path, folder)]
        for label in sorted(folder.iterdir())
        if label.is_dir() and label.name[0] != "." and label.name != "__MACOSX"
    }
    if len(files) < 2:
        raise ValueError(f"{folder} must hold a folder of photos for each label, two at least")
    check_labels(list(files))
    label_of: dict[Path, int] = {}
    for label, (name, paths) in enumerate(files.items()):
        photos = [path for path in paths if path.suffix.lower() in SUFFIXES]
        if len(photos) < LEAST_PER_LABEL:
            raise ValueError(
                f"{folder / name} holds {len(photos)} photos (JPEG, PNG or WebP), "
                f"and a label needs at least {LEAST_PER_LABEL}"
            )
        label_of |= dict.fromkeys(photos, label)
    left_out = [path for paths in files.values() for path in paths if path not in label_of]
    return PhotoFolder(list(label_of), np.array(list(label_of.values())), list(files), left_out)


def is_content(path: Path, folder: Path) -> bool:
    return path.is_file() and not any(part[0] == "." for part in path.relative_to(folder).parts)
