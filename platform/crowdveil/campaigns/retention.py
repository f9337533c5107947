"""Purges noisy points, and the links from workers to tasks, once a campaign's time is up."""

from collections import Counter
from datetime import datetime, timedelta

from django.db.models import Exists, F, OuterRef, Q, QuerySet
from django.utils import timezone

from assignment.offers import UNACCEPTED_KEPT
from crowdveil.accounts import audit
from crowdveil.campaigns.erasure.campaigns import finish_deleting
from crowdveil.campaigns.erasure.links import shuffle_workers, unlink
from crowdveil.campaigns.erasure.readings import delete_expired_readings
from crowdveil.campaigns.locks import locked
from crowdveil.campaigns.models import (
    Campaign,
    CheckIn,
    Lease,
    Notice,
    Offer,
    Round,
    Subscription,
)
from crowdveil.campaigns.offers.states import VISITED, OfferState
from crowdveil.campaigns.readings.evidence.seen_photos import hash_stored_photos
from crowdveil.campaigns.readings.review import pay_unreviewed
from crowdveil.campaigns.scrubbing import scrub_deleted_rows
from crowdveil.campaigns.sweep import sweep
from crowdveil.campaigns.workers import announcements
from crowdveil.core.db.bulk import IDS_PER_QUERY, among

# Answering a stop that was planned from a task's site says nothing of where its worker began.
_DECLINED_FROM_A_SITE = Q(state=OfferState.DECLINED, appointed=False, booking=None)
_LET_GO = Q(accepted_at=None, reading=None, report_waiting=False) & ~_DECLINED_FROM_A_SITE


def purge(campaign: Campaign) -> None:
    """Deletes the campaign's old links and rounds.

    Readings stay, linked to nobody, for as long as the campaign keeps them. One that was never
    reviewed is paid first.
    """
    if campaign.deleted_at:  # which may have been cut short
        finish_deleting(campaign)
        return
    sweep(campaign)
    delete_expired_readings(campaign)
    announcements.forget_old(campaign)
    cutoff = campaign.retention_cutoff()
    pay_unreviewed(campaign=campaign, before=cutoff)
    while _forget_some_let_go(campaign):
        scrub_deleted_rows()
    while _unlink_some(campaign, cutoff):
        scrub_deleted_rows()
    old_rounds = campaign.rounds.filter(at__lt=cutoff).values_list("pk", flat=True)
    for rounds in among(Round.objects.only("pk"), old_rounds):
        with locked(campaign):
            rounds.delete()
    Lease.objects.filter(pk=campaign.pk).exclude(campaign__state="live").update(plan=b"")
    if campaign.state != Campaign.State.CLOSED:
        hash_stored_photos(campaign)


def _forget_some_let_go(campaign: Campaign) -> bool:
    """Deletes offers that were never accepted, and returns whether it found any.

    People let go of what is far from home, so a month of these would show where that is. All that
    stays is a count with their round, for the rate of declines in exported logs.
    """
    with locked(campaign):
        cutoff = campaign.now() - timedelta(seconds=UNACCEPTED_KEPT)
        due = campaign.offers.filter(_LET_GO, ended_at__lt=cutoff)
        old = list(due.values_list("pk", "round", "state")[:IDS_PER_QUERY])
        counts = Counter(round_id for _, round_id, state in old if state != OfferState.CANCELLED)
        for count in set(counts.values()):
            ids = [key for key in counts if key and counts[key] == count]
            for rounds in among(Round.objects.all(), ids):
                rounds.update(let_go=F("let_go") + count)
        for offers in among(Offer.objects.all(), [pk for pk, *_ in old]):
            offers.delete()
        return bool(old)


def _unlink_some(campaign: Campaign, cutoff: datetime) -> bool:
    """Deletes as many old links as one short transaction can, and returns whether it found any.

    Workers and accounts outlive these links. They are all written again in the same transaction,
    so that no row of theirs still dates from the days that are being forgotten.
    """
    with locked(campaign):
        old = campaign.offers.filter(ended_at__lt=cutoff, kept_until=None).values_list(
            "pk", flat=True
        )
        changed = 0
        for offers in among(Offer.objects.all(), old[:IDS_PER_QUERY]):
            changed += unlink(campaign, offers)
        changed += audit.forget_links(campaign.pk, before=cutoff)
        changed += _old_check_ins(campaign, cutoff).delete()[0]
        changed += campaign.workers.filter(last_seen_at__lt=cutoff).update(last_seen_at=None)
        changed += campaign.workers.filter(joined_on__lte=cutoff.date()).update(joined_on=None)
        changed += _forget_old_push(campaign, cutoff)
        if changed:
            shuffle_workers(campaign)
        return bool(changed)


def _forget_old_push(campaign: Campaign, cutoff: datetime) -> int:
    """A subscription can identify a phone, so it goes with its worker's last check-in."""
    Notice.objects.filter(worker__campaign=campaign, expires_at__lt=timezone.now()).delete()
    subscriptions = Subscription.objects.filter(worker__campaign=campaign)
    undated = subscriptions.filter(made_on__lte=cutoff.date()).update(made_on=None)
    idle = subscriptions.filter(made_on=None, worker__check_ins=None)
    Notice.objects.filter(worker__subscription__in=idle).delete()
    return undated + idle.delete()[0]


def _old_check_ins(campaign: Campaign, cutoff: datetime) -> QuerySet[CheckIn]:
    """Selects those past the cutoff, and those at the site of a task whose offer has been purged.

    The site would go on linking the worker to that task. A shift that is under way may finish.
    """
    visits = Offer.objects.filter(VISITED, worker=OuterRef("worker"), task__site=OuterRef("site"))
    visited = Exists(visits.filter(offered_at__lte=OuterRef("starts_at")))
    in_use = Exists(Offer.objects.filter(check_in=OuterRef("pk"), self_started=True))
    stranded = Q(site__isnull=False, ends_at__lte=campaign.now()) & ~visited & ~in_use
    return CheckIn.objects.filter(Q(ends_at__lt=cutoff) | stranded, worker__campaign=campaign)
