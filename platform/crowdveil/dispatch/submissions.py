"""Stores a reading exactly once, however often and however late it arrives."""

import hashlib
import json
from datetime import datetime, timedelta
from typing import Any
from uuid import UUID

from django.core.files.base import ContentFile

from crowdveil.campaigns.form_schema import clean_answers
from crowdveil.campaigns.holdings import affords, locked, move_money, move_slots
from crowdveil.campaigns.models import Campaign, Photo, Reading
from crowdveil.campaigns.photos import reencode
from crowdveil.campaigns.review import approve_readings
from crowdveil.dispatch.models import Offer, Worker
from crowdveil.dispatch.offering import LATENESS
from crowdveil.dispatch.offers import own_offer
from crowdveil.dispatch.workers import require_standing
from crowdveil.problems import Code, Problem

CLOCK_SKEW = timedelta(minutes=1)
LONGEST_FORM_SECONDS = 7 * 86400


def submit_reading(
    *,
    worker: Worker,
    offer_id: int,
    reading_id: UUID,
    form_version: int,
    answers: dict[str, Any],
    photos: dict[str, bytes],
    taken_at: datetime | None = None,
    form_seconds: float | None = None,
) -> tuple[Reading, bool]:
    """The reading, and whether this call stored it. It must fit the form it was filled in with."""
    digest = _digest(offer_id, form_version, answers, photos, taken_at, form_seconds)
    if stored := _stored(worker, reading_id, digest):
        return stored, False
    require_standing(worker)
    form = worker.campaign.forms.filter(version=form_version).first()
    if form is None:
        raise Problem(Code.INVALID, "The form has no such version.", field="form_version")
    if form_seconds is not None and not 0 <= form_seconds <= LONGEST_FORM_SECONDS:
        raise Problem(Code.INVALID, "Give from zero seconds to a week.", field="form_seconds")
    reading = Reading(
        uuid=reading_id,
        digest=digest,
        campaign=worker.campaign,
        form=form,
        answers=clean_answers(fields=form.fields, answers=answers, photos=photos),
        form_seconds=form_seconds,
    )
    # Images are slow, so they are encoded and written before the campaign is locked.
    images = {key: reencode(data, field=f"photos.{key}") for key, data in photos.items()}
    files = [Photo(reading=reading, field=key) for key in images]
    kept = False
    try:
        for photo in files:
            photo.file.save("photo.jpg", ContentFile(images[photo.field]), save=False)
        with locked(worker.campaign) as campaign:
            if stored := _stored(worker, reading_id, digest):  # by its twin, a moment ago
                return stored, False
            _store(campaign, reading, _offer_for(worker, offer_id), taken_at)
            Photo.objects.bulk_create(files)
        kept = True
    finally:
        for photo in [] if kept else files:
            photo.file.delete(save=False)
    return reading, True


def _digest(
    offer_id: int, form_version: int, answers: Any, photos: dict[str, bytes], *timing: Any
) -> str:
    hashes = {key: hashlib.sha256(data).hexdigest() for key, data in photos.items()}
    content = [offer_id, form_version, answers, hashes, timing]
    return hashlib.sha256(json.dumps(content, sort_keys=True, default=str).encode()).hexdigest()


def _stored(worker: Worker, reading_id: UUID, digest: str) -> Reading | None:
    stored = Reading.objects.filter(uuid=reading_id).first()
    if stored and (stored.digest, stored.campaign_id) != (digest, worker.campaign_id):
        cause = "A reading with this id is already stored, and its content is different."
        raise Problem(Code.ID_REUSED, cause, field="id")
    return stored


def _offer_for(worker: Worker, offer_id: int) -> Offer:
    """If the offer was withdrawn and then made again, the reading answers the newer one."""
    offer = own_offer(worker, offer_id)
    if offer.state == Offer.State.CANCELLED:
        same_task = worker.offers.filter(task=offer.task)
        offer = (
            same_task.exclude(reading=None).first()
            or same_task.exclude(state=Offer.State.CANCELLED).first()
            or offer
        )
    if offer.reading_id:
        raise Problem(Code.ALREADY_SUBMITTED, field="offer")
    return offer


def _store(campaign: Campaign, reading: Reading, offer: Offer, taken_at: datetime | None) -> None:
    now = campaign.now()
    if now + CLOCK_SKEW < offer.opens_at:
        raise Problem(Code.TOO_EARLY, f"The form opens at {offer.opens_at.isoformat()}.")
    reading.task, reading.reward, reading.received_at = offer.task, offer.reward, now
    # A phone's clock may be wrong, and an early arrival would tell how near its owner lives.
    reading.taken_at = min(max(taken_at or now, offer.opens_at), now)
    reading.late = offer.ended_at is not None or now > offer.expires_at
    reading.worker_class = offer.check_in.mode if offer.check_in else ""
    if _fill_slot(campaign, offer, reading.taken_at if taken_at else None):
        reading.reserved = bool(offer.reward)
        offer.state, offer.cause = Offer.State.SUBMITTED, ""
    else:
        reading.state = Reading.State.SURPLUS
    reading.save()
    offer.reading, offer.ended_at = reading, now
    offer.save(update_fields=["state", "cause", "reading", "ended_at"])
    if campaign.auto_approve and reading.state == Reading.State.SUBMITTED:
        approve_readings(campaign=campaign, readings=Reading.objects.filter(pk=reading.pk))
        reading.refresh_from_db()


def _fill_slot(campaign: Campaign, offer: Offer, taken_at: datetime | None) -> bool:
    """An open offer has its slot and reward. One that ended takes them if both are still free.

    A reading may arrive at any time, but one taken the next morning does not do a night's task.
    """
    task = offer.task
    if offer.ended_at is None:
        accepted = offer.state == Offer.State.ACCEPTED
        move_slots([task.pk], held=-1, accepted=-accepted, filled=1)
        return True
    full = task.held + task.filled >= task.readings_wanted
    last_chance = task.closes_at + timedelta(seconds=task.duration_s) + LATENESS
    out_of_window = taken_at is not None and taken_at > last_chance
    if task.cancelled or full or out_of_window or not affords(campaign, offer.reward):
        return False
    move_slots([task.pk], filled=1)
    move_money(campaign, reserved=offer.reward)
    return True
