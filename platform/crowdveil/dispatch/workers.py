"""A worker's account: joining, recovering and erasure.

The phone makes its own token and recovery code, so that a request it repeats changes nothing.
"""

from django.db import IntegrityError, transaction
from django.db.models import Exists, OuterRef, QuerySet

from crowdveil.campaigns.holdings import locked
from crowdveil.campaigns.models import Account, Campaign, JoinCode, Reading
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
    workers = Worker.objects.select_related("campaign", "check_in").filter(
        token_digest=token_digest
    )
    open_offers = Offer.objects.filter(worker=OuterRef("pk"), ended_at=None)
    return workers.annotate(may_have_offers=Exists(open_offers))  # type: ignore[no-redef]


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


def erase(*, worker: Worker) -> None:
    """Readings stay, linked to nobody. So does an account that has earned, to be claimed."""
    with locked(worker.campaign) as campaign:
        give_back(campaign, worker.offers.all(), Offer.State.DECLINED)
        forfeit_rewards(campaign=campaign, readings=Reading.objects.filter(offer__worker=worker))
        Worker.objects.filter(pk=worker.pk).delete()
        Account.objects.filter(pk=worker.account_id, entries=None).delete()
        Lease.objects.filter(pk=campaign.pk).update(plan=b"")
