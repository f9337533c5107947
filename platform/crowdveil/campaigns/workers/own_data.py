"""What a worker may see of themselves: their earnings, and all that is stored about them."""

from dataclasses import asdict, dataclass
from decimal import Decimal
from typing import Any

from django.db.models import F, OuterRef, QuerySet, Subquery

from crowdveil.campaigns.models import Account, PayoutLine, Photo, Reading, Subscription, Worker
from crowdveil.campaigns.models.base import ZERO, sum_of_money
from crowdveil.campaigns.money.ledger import UNSETTLED
from crowdveil.core.problems import Code, Problem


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
    """Reads all the sums in one query, so that a payout or a purge cannot come between them."""
    lines = PayoutLine.objects.filter(account=OuterRef("pk")).values("account")
    offers = worker.offers.values("worker")
    accounts = Account.objects.filter(pk=worker.account_id).annotate(
        paid=_sum(lines, "amount"),
        unsettled=_sum(offers.filter(UNSETTLED), "reading__reward"),
        pending=_sum(offers.filter(reading__reserved=True), "reading__reward"),
    )
    if (account := accounts.first()) is None:
        raise Problem(Code.NOT_AUTHENTICATED, "This account was erased.")
    paid, unsettled, pending = (
        (vars(account)[name] or ZERO).quantize(ZERO) for name in ("paid", "unsettled", "pending")
    )
    owed = account.balance + unsettled
    return Earnings(
        claim_code=account.claim_code,
        currency=worker.campaign.currency,
        earned=paid + owed,
        paid=paid,
        owed=owed,
        pending=pending,
        readings=worker.offers.exclude(reading=None).count(),
    )


def _sum(group: QuerySet[Any, Any], field: str) -> Subquery:
    return Subquery(group.annotate(total=sum_of_money(field)).values("total"))


def own_data(*, worker: Worker) -> dict[str, Any]:
    """Returns everything stored that is linked to this worker. Photos are ids, for `own_photo`."""
    readings = Reading.objects.filter(offer__worker=worker).prefetch_related("photos")
    offers = worker.offers.order_by("pk").annotate(
        site=F("task__site__name"), lat=F("task__site__lat"), lon=F("task__site__lon")
    )
    mine = earnings(worker=worker)
    lines = PayoutLine.objects.filter(account=worker.account_id).order_by("batch")
    payouts = lines.values_list("amount", "batch__created_at")
    ledger: list[Any] = [(mine.earned, None)] if mine.earned else []
    ledger += [(-amount, paid_at) for amount, paid_at in payouts]
    return {
        "campaign": worker.campaign.name,
        "pseudonym": worker.pseudonym,
        "skills": worker.skills,
        "blocked": worker.blocked,
        "proven": worker.proven,
        "joined_on": worker.joined_on,
        "last_seen_at": worker.last_seen_at,
        "earnings": asdict(mine),
        "ledger": [{"amount": amount, "paid_at": paid_at} for amount, paid_at in ledger],
        "check_ins": list(worker.check_ins.order_by("pk").values()),
        "bookings": list(worker.bookings.order_by("check_in").values()),
        "push_subscription": Subscription.objects.filter(worker=worker).values().first(),
        "push_notices": list(worker.notices.values("kind", "waiting", "due_at", "expires_at")),
        "offers": list(offers.values()),
        "readings": [_own_reading(reading) for reading in readings.order_by("pk")],
    }


def _own_reading(reading: Reading) -> dict[str, Any]:
    names = ["id", "uuid", "answers", "taken_at", "received_at", "late", "state", "review_note"]
    names += ["reward", "form_seconds", "worker_class", "labels", "flags"]
    names += ["original_answers", "sent_back", "outdated"]
    photos = {photo.field: photo.pk for photo in reading.photos.all()}
    return {name: getattr(reading, name) for name in names} | {"photos": photos}


def own_photo(*, worker: Worker, photo_id: int) -> Photo:
    if photo := Photo.objects.filter(pk=photo_id, reading__offer__worker=worker).first():
        return photo
    raise Problem(Code.NOT_FOUND, "You have no such photo.")
