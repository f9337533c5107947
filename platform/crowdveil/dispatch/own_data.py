"""What a worker may see of themselves: their earnings, and all that is stored about them."""

from dataclasses import asdict, dataclass
from decimal import Decimal
from typing import Any

from django.db.models import F

from crowdveil.campaigns.ledger import total
from crowdveil.campaigns.models import LedgerEntry, Photo, Reading
from crowdveil.dispatch.models import Worker
from crowdveil.problems import Code, Problem


@dataclass(frozen=True)
class Earnings:
    claim_code: str
    currency: str
    earned: Decimal
    paid: Decimal
    owed: Decimal
    pending: Decimal  # awaits review
    readings: int  # those still linked to the worker


def earnings(*, worker: Worker) -> Earnings:
    entries = LedgerEntry.objects.filter(account=worker.account_id)
    earned, owed = total(entries.filter(batch=None)), total(entries)
    readings = Reading.objects.filter(offer__worker=worker)
    return Earnings(
        claim_code=worker.account.claim_code,
        currency=worker.campaign.currency,
        earned=earned,
        paid=earned - owed,
        owed=owed,
        pending=total(readings.filter(reserved=True), "reward"),
        readings=readings.count(),
    )


def own_data(*, worker: Worker) -> dict[str, Any]:
    """Everything stored that is linked to this worker. Photos are ids, for `own_photo`."""
    readings = Reading.objects.filter(offer__worker=worker).prefetch_related("photos")
    offers = worker.offers.order_by("pk").annotate(
        site=F("task__site__name"), lat=F("task__site__lat"), lon=F("task__site__lon")
    )
    ledger = worker.account.entries.values("amount", paid_at=F("batch__created_at"))
    return {
        "campaign": worker.campaign.name,
        "pseudonym": worker.pseudonym,
        "skills": worker.skills,
        "blocked": worker.blocked,
        "joined_on": worker.joined_on,
        "last_seen_at": worker.last_seen_at,
        "earnings": asdict(earnings(worker=worker)),
        "ledger": list(ledger),
        "check_ins": list(worker.check_ins.order_by("pk").values()),
        "offers": list(offers.values()),
        "readings": [_own_reading(reading) for reading in readings.order_by("pk")],
    }


def _own_reading(reading: Reading) -> dict[str, Any]:
    names = ["id", "uuid", "answers", "taken_at", "received_at", "late", "state", "review_note"]
    names += ["reward", "form_seconds", "worker_class", "labels"]
    photos = {photo.field: photo.pk for photo in reading.photos.all()}
    return {name: getattr(reading, name) for name in names} | {"photos": photos}


def own_photo(*, worker: Worker, photo_id: int) -> Photo:
    if photo := Photo.objects.filter(pk=photo_id, reading__offer__worker=worker).first():
        return photo
    raise Problem(Code.NOT_FOUND, "You have no such photo.")
