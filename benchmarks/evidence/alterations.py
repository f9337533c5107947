"""What people do to a photo before they send it again, and how a second photo differs from it."""

from collections.abc import Callable
from io import BytesIO

import numpy as np
from PIL import Image, ImageDraw, ImageEnhance, ImageOps

Alteration = Callable[[Image.Image], Image.Image]
VIEW = 0.8  # of a photo's width and height that a simulated camera takes in


def saved(image: Image.Image, kind: str = "JPEG", quality: int = 85) -> bytes:
    image.save(file := BytesIO(), kind, quality=quality)
    return file.getvalue()


def recoded(image: Image.Image, kind: str, quality: int) -> Image.Image:
    return Image.open(BytesIO(saved(image, kind, quality)))


def resized(image: Image.Image, across: float, down: float) -> Image.Image:
    return image.resize((round(image.width * across), round(image.height * down)))


def cropped(image: Image.Image, share: float) -> Image.Image:
    """Takes this share off the width and the height, half from each side."""
    across, down = (round(side * share / 2) for side in image.size)
    return ImageOps.crop(image, (across, down))


def captioned(image: Image.Image) -> Image.Image:
    copy, corner = image.copy(), (0.97 * image.width, 0.97 * image.height)
    size = image.height / 25
    ImageDraw.Draw(copy).text(corner, "2027-03-31 14:30", "orange", anchor="rb", font_size=size)
    return copy


RECODED: dict[str, Alteration] = {
    "JPEG at quality 30": lambda image: recoded(image, "JPEG", 30),
    "WebP at quality 50": lambda image: recoded(image, "WEBP", 50),
    "Half the size": lambda image: resized(image, 0.5, 0.5),
    "A quarter of the size, at quality 50": lambda image: recoded(
        resized(image, 0.25, 0.25), "JPEG", 50
    ),
    "Squeezed by a quarter": lambda image: resized(image, 0.75, 1),
}
EDITED: dict[str, Alteration] = {
    "Turned by 90°": lambda image: image.transpose(Image.Transpose.ROTATE_90),
    "Mirrored": ImageOps.mirror,
    "Grey": ImageOps.grayscale,
    "20% brighter": lambda image: ImageEnhance.Brightness(image).enhance(1.2),
    "30% less contrast": lambda image: ImageEnhance.Contrast(image).enhance(0.7),
    "A date in the corner": captioned,
}
REFRAMED: dict[str, Alteration] = {
    "Cropped by 2%": lambda image: cropped(image, 0.02),
    "Cropped by 5%": lambda image: cropped(image, 0.05),
    "Cropped by 10%": lambda image: cropped(image, 0.1),
    "Tilted by 2°": lambda image: image.rotate(2, Image.Resampling.BILINEAR),
}


def retaken(scene: Image.Image, rng: np.random.Generator, spread: float) -> Image.Image:
    """Photographs the middle of a scene by hand, with nothing changed but the aim.

    The aim and the distance vary by `spread` of the frame, and the tilt by half as many radians.
    """
    shift, zoom, tilt = rng.normal(0, spread, 2), rng.normal(1, spread), rng.normal(0, spread / 2)
    frame = VIEW * np.array(scene.size)
    turn = zoom * np.array([[np.cos(tilt), -np.sin(tilt)], [np.sin(tilt), np.cos(tilt)]])
    corner = np.array(scene.size) / 2 + shift * frame - turn @ frame / 2
    matrix = np.c_[turn, corner].ravel().tolist()
    size = int(frame[0]), int(frame[1])
    return scene.transform(size, Image.Transform.AFFINE, matrix, Image.Resampling.BILINEAR)
