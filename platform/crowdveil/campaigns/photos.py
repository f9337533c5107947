"""Re-encodes photos, so that no metadata is stored whatever the client did."""

from io import BytesIO

from PIL import Image, ImageOps

from crowdveil.problems import Code, Problem

MAX_PHOTO_BYTES = 12 * 2**20
MAX_PIXELS = 52_000_000
LONGEST_SIDE = 2048


def reencode(data: bytes, *, field: str) -> bytes:
    """An upright JPEG made from the pixels alone."""
    too_large = Problem(
        Code.TOO_LARGE,
        f"A photo may have {MAX_PHOTO_BYTES >> 20} MB and {MAX_PIXELS // 10**6} megapixels.",
        field=field,
    )
    if len(data) > MAX_PHOTO_BYTES:
        raise too_large
    try:
        image = Image.open(BytesIO(data), formats=("JPEG", "PNG", "WEBP"))
        if image.width * image.height > MAX_PIXELS:
            raise Image.DecompressionBombError
        image.thumbnail((LONGEST_SIDE, LONGEST_SIDE))
        pixels = ImageOps.exif_transpose(image).convert("RGB")
    except Image.DecompressionBombError:
        raise too_large from None
    except (OSError, SyntaxError, ValueError):
        cause = "This is not a whole JPEG, PNG or WebP image."
        raise Problem(Code.INVALID, cause, field=field) from None
    pixels.info.clear()  # or Pillow would carry comments over
    out = BytesIO()
    pixels.save(out, "JPEG", quality=85)
    return out.getvalue()
