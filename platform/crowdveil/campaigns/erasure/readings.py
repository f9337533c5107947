"""Deletes readings and photos. Deleting is no verdict: slots stay filled, and rewards owed."""

from contextlib import suppress
from datetime import timedelta
from decimal import Decimal
from uuid import UUID

from django.core.files.storage import default_storage
from django.db.models import F, QuerySet
from django.db.models.functions import Greatest

from crowdveil.accounts import audit
from crowdveil.campaigns.erasure.files import discard_files
from crowdveil.campaigns.erasure.links import shuffle_workers, unlink
from crowdveil.campaigns.locks import locked
from crowdveil.campaigns.models import Campaign, DeletedReading, Photo, Reading, ReadingBytes
from crowdveil.campaigns.outlets import Event, announce_readings, note_deletion
from crowdveil.campaigns.quota import counted_bytes
from crowdveil.campaigns.readings.evidence.flags import drop_flags
from crowdveil.campaigns.readings.review import pay_awaiting_review, pay_unreviewed
from crowdveil.campaigns.scrubbing import scrub_deleted_rows
from crowdveil.core.db.bulk import among
from crowdveil.core.db.sql import insert_columns
from crowdveil.core.problems import Code, Problem

READINGS_AT_ONCE = 2000  # in one transaction, so that other writers can slip between
FILLING = (Reading.State.SUBMITTED, Reading.State.APPROVED)


def delete_readings(*, campaign: Campaign, readings: QuerySet[Reading]) -> int:
    """Deletes readings with their photos and offers. No reading is deleted in any other way.

    One that awaits review is paid, even if its author is blocked. Otherwise an owner could learn
    from the totals which readings are that author's.
    """
    deleted = 0
    chosen = readings.filter(campaign=campaign).values_list("pk", flat=True)
    for part in among(Reading.objects.all(), chosen, size=READINGS_AT_ONCE):
        with locked(campaign) as current:
            pay_awaiting_review(campaign=current, readings=part)
            if unlink(current, current.offers.filter(reading__in=part)):
                shuffle_workers(current)
            files = discard_files(Photo.objects.filter(reading__in=part))
            if not current.deleted_at:
                _keep_the_books(current, part, files)
            note_deletion(current, part)
            deleted += part.only("pk").delete()[1].get(Reading._meta.label, 0)
    if deleted:
        scrub_deleted_rows()
    return deleted


def delete_reading(*, campaign: Campaign, reading_id: int) -> None:
    with locked(campaign):
        if not delete_readings(campaign=campaign, readings=Reading.objects.filter(pk=reading_id)):
            raise Problem(Code.NOT_FOUND, "There is no such reading, or it is already deleted.")
        audit.record(f"Deleted reading {reading_id}.")


def older_than(campaign: Campaign, days: int) -> QuerySet[Reading]:
    return campaign.readings.filter(received_at__lt=campaign.now() - timedelta(days=days))


def delete_expired_readings(campaign: Campaign) -> None:
    if days := campaign.keep_readings_days:
        pay_unreviewed(campaign=campaign, before=campaign.now() - timedelta(days=days))
        delete_readings(campaign=campaign, readings=older_than(campaign, days))


def delete_photo(*, campaign: Campaign, photo_id: int) -> None:
    """Deletes a photo, with the hash, label and flags that came from it. Its reading stays."""
    with locked(campaign):
        photos = Photo.objects.filter(reading__campaign=campaign, pk=photo_id)
        if (photo := photos.select_related("reading").first()) is None:
            raise Problem(Code.NOT_FOUND, "There is no such photo, or it is already deleted.")
        _give_room_back(campaign, discard_files(photos))
        photos.delete()
        campaign.readings.filter(pk=photo.reading_id).touch()
        if photo.reading.labels.pop(photo.field, None) is not None:
            photo.reading.save(update_fields=["labels"])
        if photo.reading.flags:
            drop_flags(photo.reading, [photo.field])
            photo.reading.save(update_fields=["flags"])
        announce_readings(campaign, [photo.reading_id], Event.PHOTO_DELETED)
        audit.record(f"Deleted the photo “{photo.field}” of reading {photo.reading_id}.")
        scrub_deleted_rows()


def _keep_the_books(campaign: Campaign, readings: QuerySet[Reading], files: list[str]) -> None:
    fields = "id", "uuid", "task", "state", "reward", "credited", "answers", "original_answers"
    rows = list(readings.values_list(*fields, named=True))
    insert_columns(
        DeletedReading(campaign=campaign),
        id=([row.id for row in rows], None),
        uuid=([row.uuid.hex for row in rows], UUID),
        task=([row.task for row in rows], None),
        filled=([row.state in FILLING for row in rows], None),
        credited=([row.reward * row.credited for row in rows], Decimal),
    )
    texts = (side or {} for row in rows for side in (row.answers, row.original_answers))
    _give_room_back(campaign, files, sum(map(counted_bytes, texts)))


def _give_room_back(campaign: Campaign, files: list[str], size: int = 0) -> None:
    for name in files:
        with suppress(OSError):  # the storage has lost it
            size += default_storage.size(name)
    ReadingBytes.objects.filter(campaign=campaign).update(total=Greatest(F("total") - size, 0))
