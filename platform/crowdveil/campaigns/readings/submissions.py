"""Stores a reading exactly once, however often and however late it arrives."""

import hashlib
import json
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from datetime import datetime
from typing import Any
from uuid import UUID

from django.core.files.base import ContentFile
from django.db import IntegrityError
from django.db.models import F

from crowdveil.campaigns.locks import locked, shared
from crowdveil.campaigns.models import (
    Campaign,
    DeletedReading,
    FormVersion,
    Offer,
    Photo,
    Reading,
    Worker,
)
from crowdveil.campaigns.offers.outdated import earns_all_the_same, is_outdated
from crowdveil.campaigns.offers.probation import (
    WITHDRAWABLE,
    outing_full,
)
from crowdveil.campaigns.offers.responding import own_offer, require_open_form
from crowdveil.campaigns.offers.self_starting import offer_for_reading, record_offer, supersede
from crowdveil.campaigns.offers.states import (
    Cause,
    OfferState,
    deliver,
    give_back,
    release_kept,
    undertaken,
)
from crowdveil.campaigns.outlets import Event, announce_readings
from crowdveil.campaigns.quota import count_reading, counted_bytes, require_room
from crowdveil.campaigns.readings.answers import Circumstances, checked_answers
from crowdveil.campaigns.readings.evidence.checks import Evidence, raise_flags
from crowdveil.campaigns.readings.evidence.photo_hashes import appearance_of
from crowdveil.campaigns.readings.evidence.seen_photos import hash_columns
from crowdveil.campaigns.readings.lateness import (
    fit_among_others,
    gets_slot,
    is_promised,
    regains_slot,
)
from crowdveil.campaigns.readings.photos import reencode
from crowdveil.campaigns.readings.review import approve_readings
from crowdveil.core.db.sql import Select
from crowdveil.core.problems import Code, Problem
from crowdveil.core.storage import out_of_space

MOST_UNASKED = 12  # from one worker, or they could fill the campaign's storage
FindOffer = Callable[[Campaign], Offer]
REFUSALS = (Problem, IntegrityError)  # after these, nothing was stored

_form = Select(
    FormVersion,
    """
    SELECT {columns} FROM campaigns_formversion formversion
    WHERE campaign_id = %(campaign_id)s AND version = %(version)s
    """,
)


def submit_reading(
    *,
    worker: Worker,
    offer_id: int | None = None,
    task_id: int | None = None,
    mode: str = "walk",
    reading_id: UUID,
    form_version: int,
    answers: dict[str, Any],
    photos: dict[str, bytes],
    taken_at: datetime | None = None,
    form_seconds: float | None = None,
    publishable: bool = False,
    circumstances: Circumstances | None = None,
    site_code: str = "",
    site_moves: int | None = None,
) -> tuple[Reading, bool]:
    """Stores a reading that fits its form, and returns it with whether this call stored it.

    It answers an offer or, from a worker who chose its site with no signal, a task.
    """

    def find_offer(campaign: Campaign) -> Offer:
        if task_id:
            _require_undeleted(reading_id)
            offer = offer_for_reading(campaign, worker, task_id, mode, taken_at)
            offer.site_moves = site_moves
            return offer
        return _offer_for(campaign, worker, offer_id or 0, taken_at)

    subject = [task_id, mode] if task_id else offer_id
    claims = [taken_at, form_seconds, *([site_code] if site_code else [])]
    digest = _digest(subject, form_version, answers, photos, *claims)
    if photos and (stored := _stored(worker, reading_id, offer_id, digest)):
        return stored, False
    try:
        worker.require_standing()
        if not (forms := _form(campaign_id=worker.campaign_id, version=form_version)):
            raise Problem(Code.INVALID, "The form has no such version.", field="form_version")
        answers, photos = checked_answers(
            campaign=worker.campaign,
            form=forms[0],
            answers=answers,
            photos=photos,
            taken_at=taken_at,
            seen=circumstances or {},
            find_site=lambda: find_offer(worker.campaign).task.site,
        )
        reading = Reading(
            uuid=reading_id,
            campaign=worker.campaign,
            form=forms[0],
            answers=answers,
            form_seconds=form_seconds,
            publishable=publishable,
        )
        evidence = Evidence(site_code, (circumstances or {}).get("site"))
        if photos or counted_bytes(reading.answers):
            _store_bulky(worker, find_offer, reading, photos, evidence, taken_at, digest)
        else:
            with _turn(worker, find_offer) as (campaign, offer):
                _store(campaign, reading, offer, taken_at, digest)
                _judge(campaign, reading, evidence)
    except REFUSALS:
        if stored := _stored(worker, reading_id, offer_id, digest):
            return stored, False
        raise
    return reading, True


def _store_bulky(
    worker: Worker,
    find_offer: FindOffer,
    reading: Reading,
    photos: dict[str, bytes],
    evidence: Evidence,
    taken_at: datetime | None,
    digest: str,
) -> None:
    """Stores a reading that has photos or long answers, which count towards the storage limit.

    Images are slow, so they are decoded only for an offer that could take the reading, and are
    encoded and written before any lock is taken.
    """
    _require_wanted(find_offer(worker.campaign), worker.campaign.now())
    require_room(worker.campaign)
    images = reencode(photos)
    evidence.photos = {path: appearance_of(jpeg) for path, jpeg in images.items()}
    files = [
        Photo(reading=reading, field=path, **hash_columns(worker.campaign_id, appearance.hash))
        for path, appearance in evidence.photos.items()
    ]
    with _written(files, images), _turn(worker, find_offer) as (campaign, offer):
        _store(campaign, reading, offer, taken_at, digest)
        # Counting makes other photos wait, so the second of two copies always sees the first.
        count_reading(campaign, counted_bytes(reading.answers) + sum(map(len, images.values())))
        _judge(campaign, reading, evidence)
        Photo.objects.bulk_create(files)


@contextmanager
def _written(files: list[Photo], images: dict[str, bytes]) -> Iterator[None]:
    """Writes a reading's photos to storage.

    Any failure removes the files, but for a commit that did not answer: it may have worked.
    """
    try:
        for photo in files:
            photo.file.save("photo.jpg", ContentFile(images[photo.field]), save=False)
        yield
    except Exception as error:
        for photo in files:
            if photo.pk is None or isinstance(error, REFUSALS) or out_of_space(error):
                photo.file.delete(save=False)
        raise


@contextmanager
def _turn(worker: Worker, find_offer: FindOffer) -> Iterator[tuple[Campaign, Offer]]:
    """Takes the least lock that storing the reading needs, and reads the offer under it.

    An accepted offer has its slot and its reward, so other workers need not wait for it.
    """
    if not worker.campaign.auto_approve:
        with shared(worker.campaign_id, worker.pk):
            if (offer := find_offer(worker.campaign)).state == OfferState.ACCEPTED:
                yield worker.campaign, offer
                return
    with locked(worker.campaign) as campaign:
        yield campaign, find_offer(campaign)


def _digest(
    subject: Any, form_version: int, answers: Any, photos: dict[str, bytes], *claims: Any
) -> str:
    hashes = {key: hashlib.sha256(data).hexdigest() for key, data in photos.items()}
    content = [subject, form_version, answers, hashes, claims]
    return hashlib.sha256(json.dumps(content, sort_keys=True, default=str).encode()).hexdigest()


def _stored(worker: Worker, reading_id: UUID, offer_id: int | None, digest: str) -> Reading | None:
    """Finds the reading if this is a retry, and refuses other content under its id.

    The digest is purged with the offer. After that, only a reading for a newer offer is a clash.
    """
    readings = Reading.objects.annotate(digest=F("offer__digest"))
    if (stored := readings.filter(uuid=reading_id).first()) is None:
        _require_undeleted(reading_id)
        return None
    sent = vars(stored)["digest"]
    same = sent == digest if sent else not worker.offers.filter(pk=offer_id or 0).exists()
    if not same or stored.campaign_id != worker.campaign_id:
        cause = "A reading with this id is already stored, and its content is different."
        raise Problem(Code.ID_REUSED, cause, field="id")
    return stored


def _require_undeleted(reading_id: UUID) -> None:
    """Refuses the retry of a reading that an owner has deleted since it first arrived."""
    if DeletedReading.objects.filter(uuid=reading_id).exists():
        raise Problem(Code.ALREADY_SUBMITTED, "This reading arrived, and has been deleted since.")


def _offer_for(
    campaign: Campaign, worker: Worker, offer_id: int, taken_at: datetime | None
) -> Offer:
    """Finds the offer that a reading answers.

    If the offer was withdrawn and then made again, the reading answers the newer one, unless that
    is for another place or time. Either way, a worker gives a task only one reading.
    """
    offer = own_offer(worker, offer_id)
    when = _taken_at(offer, taken_at, campaign.now())
    if offer.state == OfferState.CANCELLED and not offer.reading_id:
        same_task = worker.offers.filter(task=offer.task, sent_back=False)
        newer = same_task.exclude(reading=None).first()
        if not (newer or is_outdated(offer, when)):
            newer = same_task.exclude(state=OfferState.CANCELLED).first()
        if newer:
            if undertaken(offer):  # a phone with no signal never heard of the newer one
                newer.accepted_at = newer.accepted_at or offer.accepted_at
                newer.opens_at = min(newer.opens_at, offer.opens_at)
            offer = newer
    if offer.reading_id:
        raise Problem(Code.ALREADY_SUBMITTED, field="offer")
    return offer


def _require_wanted(offer: Offer, now: datetime) -> None:
    """Refuses, for now, a reading that is early or is one too many for offers not accepted."""
    require_open_form(offer, now)
    if not undertaken(offer):
        unasked = Reading.objects.filter(offer__worker=offer.worker_id, unasked=True)
        if unasked.filter(state=Reading.State.SURPLUS, credited=False).count() >= MOST_UNASKED:
            cause = f"{MOST_UNASKED} readings for offers that you did not accept await review."
            raise Problem(Code.THROTTLED, cause)


def _store(
    campaign: Campaign, reading: Reading, offer: Offer, taken_at: datetime | None, digest: str
) -> None:
    if campaign.deleted_at:
        raise Problem(Code.CAMPAIGN_CLOSED)
    now, task = campaign.now(), offer.task
    reading.taken_at = _taken_at(offer, taken_at, now)
    reading.outdated = is_outdated(offer, reading.taken_at)
    if offer.self_started and offer.ended_at:
        fit_among_others(offer, reading.taken_at)
    _require_wanted(offer, now)
    if offer.pk is None:
        record_offer(campaign, offer)
    elif reading.outdated and offer.state == OfferState.CANCELLED:
        supersede(campaign, offer.worker, task)  # or a newer offer could fill a second slot
    reading.task, reading.received_at, reading.unasked = task, now, not undertaken(offer)
    promised = is_promised(offer, reading)
    if offer.kept_until:
        release_kept(campaign, Offer.objects.filter(pk=offer.pk))
    if reading.outdated:
        promised = promised or earns_all_the_same(campaign, offer, reading.taken_at)
    # Only an accepted offer that is still open keeps a price that the publisher has since lowered.
    binding = promised or (offer.ended_at is None and not reading.unasked)
    reading.reward = offer.reward if binding else min(offer.reward, task.reward)
    reading.late = offer.ended_at is not None or (now > offer.expires_at and not offer.booking_id)
    reading.worker_class = offer.check_in.mode if offer.check_in else ""
    if reading.outdated or not (
        regains_slot(campaign, offer) if promised else gets_slot(campaign, offer, reading)
    ):
        reading.state = Reading.State.SURPLUS
    reading.reserved = bool(reading.reward) and (promised or reading.state != Reading.State.SURPLUS)
    reading.save()
    announce_readings(campaign, [reading.pk], Event.SUBMITTED)
    deliver(campaign, offer, reading, digest)
    if offer.ended_at and outing_full(offer.worker):  # it took the room of offers made meanwhile
        unanswered = offer.worker.offers.filter(WITHDRAWABLE)
        give_back(campaign, unanswered, OfferState.CANCELLED, Cause.ROUTE_CHANGED)


def _taken_at(offer: Offer, claimed: datetime | None, now: datetime) -> datetime:
    """A phone's clock may be wrong, and an early arrival would tell how near its owner lives."""
    return min(max(claimed or now, offer.opens_at), now)


def _judge(campaign: Campaign, reading: Reading, evidence: Evidence) -> None:
    """Flags a stored reading, or else approves it if the campaign does that automatically.

    Nothing else approves without a person. A task that a reviewer sent back is theirs to see again.
    """
    raise_flags(campaign, reading, evidence)
    due = campaign.auto_approve and (reading.state == Reading.State.SUBMITTED or reading.reserved)
    doubtful = reading.flags or reading.outdated
    if due and not doubtful and not reading.task.readings.filter(sent_back=True).exists():
        approve_readings(campaign=campaign, readings=Reading.objects.filter(pk=reading.pk))
        reading.refresh_from_db()
