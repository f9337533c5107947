"""Finds out whether a campaign has had a photo before, in a time that hardly grows with its size.

A photo's hash and bands are columns of its own row, so they are erased with it.
"""

import logging

from django.db import connection

from crowdveil.campaigns.models import Campaign, Photo
from crowdveil.campaigns.readings.evidence.photo_hashes import (
    BAND_BITS,
    BANDS,
    appearance_of,
    bands_near,
    bands_of,
    is_copy,
)

BAND_COLUMNS = [f"band_{band}" for band in range(BANDS)]
MOST_COMPARED = 250  # from each index, so that a flood of copies does not slow the next one
HASHED_AT_ONCE = 2000  # stored photos in one purge, which must not hold up other jobs for long

# A reading that was sent back is left out for its own task. A redo that repeats its photo would
# otherwise be shown to have the same author.
FILED_NEAR = """
    SELECT * FROM (
        SELECT picture_hash FROM campaigns_photo photo
        WHERE {column} IN ({keys}) AND NOT COALESCE(
            (SELECT sent_back AND task_id = %s FROM campaigns_reading WHERE id = photo.reading_id),
            FALSE
        )
        LIMIT {limit}
    ) AS near_{column}
"""

log = logging.getLogger(__name__)


def hash_columns(campaign_id: int, photo_hash: bytes) -> dict[str, bytes | int]:
    """Gives the values that file a photo in its campaign's index."""
    bands = [_key(campaign_id, band) for band in bands_of(photo_hash)] if photo_hash else []
    return {"picture_hash": photo_hash, **dict(zip(BAND_COLUMNS, bands, strict=False))}


def seen_before(campaign_id: int, task_id: int, photo_hash: bytes) -> bool:
    searches = [
        FILED_NEAR.format(
            column=column,
            keys=",".join(str(_key(campaign_id, band)) for band in bands),
            limit=MOST_COMPARED,
        )
        for column, bands in zip(BAND_COLUMNS, bands_near(photo_hash), strict=True)
    ]
    with connection.cursor() as cursor:
        cursor.execute(" UNION ALL ".join(searches), [task_id] * BANDS)
        return is_copy(photo_hash, [stored for (stored,) in cursor.fetchall()])


def hash_stored_photos(campaign: Campaign) -> None:
    """Files the photos that an earlier release stored, so that their copies are flagged too."""
    unhashed = Photo.objects.filter(picture_hash=None, reading__campaign=campaign)
    for photo in unhashed.only("file").order_by("-pk")[:HASHED_AT_ONCE]:
        try:
            with photo.file.open() as file:
                photo_hash = appearance_of(file.read()).hash
        except FileNotFoundError:
            photo_hash = b""
        except OSError as error:  # the storage may be back by the next purge
            log.warning("Photo %s was not hashed: %s", photo.pk, error)
            continue
        Photo.objects.filter(pk=photo.pk).update(**hash_columns(campaign.pk, photo_hash))


def _key(campaign_id: int, band: int) -> int:
    """Keeps each campaign's photos apart within one index."""
    return campaign_id << BAND_BITS | band
