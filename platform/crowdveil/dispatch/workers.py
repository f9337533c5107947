"""A worker's account: joining, recovering, earnings, their own data, and erasure.

The phone makes its own token and recovery code, so that a request it repeats changes nothing.
"""

from dataclasses import asdict, dataclass
from decimal import Decimal
from typing import Any

from django.db import IntegrityError, transaction
from django.db.models import F, QuerySet

from crowdveil.campaigns.holdings import locked
from crowdveil.campaigns.ledger import total
from crowdveil.campaigns.models import Account, Campaign, JoinCode, LedgerEntry, Photo, Reading
from crowdveil.campaigns.review import forfeit_rewards
from crowdveil.dispatch.endings import give_back
from crowdveil.dispatch.models import Lease, Offer, Worker
from crowdveil.dispatch.schedule import bring_forward
from crowdveil.prepared import Select
from crowdveil.problems import Code, Problem
from crowdveil.tokens import digest, tidy_code

SHORTEST_RECOVERY_CODE = 20


@Select
def _by_token(token_digest: str) -> QuerySet[Worker]:
    return Worker.objects.select_related("campaign", "check_in").filter(token_digest=token_digest)


def authenticate(token: str) -> Worker | None:
    return next(iter(_by_token(digest(token))), None)


def find_code(code: str) -> JoinCode:
    usable = JoinCode.objects.filter(revoked_at=None, used=False).select_related("campaign")
    if (found := usable.filter(code=tidy_code(code)).first()) is None:
        raise Problem(Code.UNKNOWN_CODE, field="code")
    if found.campaign.state == Campaign.State.CLOSED:
        raise Problem(Code.CAMPAIGN_CLOSED)
    return found


def join(*, code: str, token: str, recovery_code: str) -> Worker:
    digests = {"token_digest": digest(token), "recovery_digest": _code_digest(recovery_code)}
    try:
        with transaction.atomic():
            return _enrol(find_code(code), digests)
    except (IntegrityError, Problem) as refusal:
        same_campaign = Worker.objects.filter(campaign__join_codes__code=tidy_code(code))
        if joined_before := same_campaign.filter(**digests).first():
            return joined_before
        if isinstance(refusal, Problem):
            raise
        cause = "The token or the recovery code belongs to another account."
        raise Problem(Code.ID_REUSED, cause, field="token") from None


def add_skills(*, worker: Worker, code: str) -> None:
    """For a worker who is given an invitation after joining. One that adds nothing stays unused."""
    require_standing(worker)
    with locked(worker.campaign) as campaign:
        codes = campaign.join_codes.filter(code=tidy_code(code), revoked_at=None)
        if (invitation := codes.first()) is None:
            raise Problem(Code.UNKNOWN_CODE, field="code")
        stored = Worker.objects.filter(pk=worker.pk)
        had = set(stored.values_list("skills", flat=True).first() or ())
        worker.skills = sorted(had.union(invitation.skills))
        if not had.issuperset(invitation.skills):
            _use(invitation)
            stored.update(skills=worker.skills)
            bring_forward(campaign.pk)


def _use(code: JoinCode) -> None:
    if code.single_use and not JoinCode.objects.filter(pk=code.pk, used=False).update(used=True):
        raise Problem(Code.UNKNOWN_CODE, field="code")


def _enrol(code: JoinCode, digests: dict[str, str]) -> Worker:
    _use(code)
    return Worker.objects.create(
        campaign=code.campaign,
        account=Account.objects.create(campaign=code.campaign),
        skills=code.skills,
        joined_on=code.campaign.now().date(),
        **digests,
    )


def recover(*, recovery_code: str, token: str) -> Worker:
    """Moves the account to a new phone. The old phone's token stops working."""
    worker = Worker.objects.filter(recovery_digest=digest(tidy_code(recovery_code))).first()
    if worker is None:
        raise Problem(Code.UNKNOWN_CODE, field="recovery_code")
    worker.token_digest = digest(token)
    try:
        with transaction.atomic():
            worker.save(update_fields=["token_digest"])
    except IntegrityError:
        cause = "The token belongs to another account."
        raise Problem(Code.ID_REUSED, cause, field="token") from None
    return worker


def _code_digest(typed: str) -> str:
    code = tidy_code(typed)
    if len(code.replace("-", "")) < SHORTEST_RECOVERY_CODE:
        cause = f"Use {SHORTEST_RECOVERY_CODE} letters and digits or more."
        raise Problem(Code.INVALID, cause, field="recovery_code")
    return digest(code)


def require_standing(worker: Worker) -> None:
    if worker.blocked:
        raise Problem(Code.BLOCKED)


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


def erase(*, worker: Worker) -> None:
    """Readings stay, linked to nobody. So does an account that has earned, to be claimed."""
    with locked(worker.campaign) as campaign:
        give_back(campaign, worker.offers.all(), Offer.State.DECLINED)
        forfeit_rewards(campaign=campaign, readings=Reading.objects.filter(offer__worker=worker))
        Worker.objects.filter(pk=worker.pk).delete()
        Account.objects.filter(pk=worker.account_id, entries=None).delete()
        Lease.objects.filter(pk=campaign.pk).update(plan=b"")
