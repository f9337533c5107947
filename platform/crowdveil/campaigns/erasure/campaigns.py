"""Deletes a campaign, but for its money records if anybody has earned anything in it."""

from graphlib import TopologicalSorter
from typing import Any

from django.apps import apps
from django.db import transaction
from django.db.models import Model, QuerySet
from django.utils import timezone

from crowdveil.accounts import audit
from crowdveil.accounts.models import ApiKey
from crowdveil.accounts.roles import Role
from crowdveil.campaigns import models
from crowdveil.campaigns.erasure.files import discard_files, file_columns
from crowdveil.campaigns.erasure.links import shuffle_workers
from crowdveil.campaigns.erasure.readings import delete_readings
from crowdveil.campaigns.locks import locked
from crowdveil.campaigns.models import Campaign
from crowdveil.campaigns.models.base import ZERO
from crowdveil.campaigns.models.campaign import FIRST_FORM
from crowdveil.campaigns.money.ledger import owed
from crowdveil.campaigns.readings.review import pay_unreviewed
from crowdveil.campaigns.scrubbing import scrub_deleted_rows
from crowdveil.celery import app
from crowdveil.core.problems import Code, Problem

ROWS_AT_ONCE = 5000
# What a payout needs, and what a phone needs to show its claim code. Every other table is emptied.
KEPT = {
    *(models.Account, models.PayoutBatch, models.PayoutLine, models.Membership),
    *(models.Worker, models.FormVersion, models.Lease, models.ReadingBytes),
}


def mark_deleted(*, campaign: Campaign) -> None:
    """Hides a campaign for good. `start_emptying` does the rest, or else the next purge does."""
    with locked(campaign) as current:
        if current.state not in (Campaign.State.DRAFT, Campaign.State.CLOSED):
            raise Problem(Code.CONFLICT, "Close the campaign before you delete it.")
        pay_unreviewed(campaign=current, before=current.now().replace(year=9000))
        campaign.deleted_at = timezone.now()
        Campaign.objects.filter(pk=campaign.pk).update(
            deleted_at=campaign.deleted_at, policy_version=None, previous_policy_version=None
        )
        current.memberships.exclude(role=Role.OWNER).delete()
        ApiKey.objects.filter(campaign_id=campaign.pk).delete()
        audit.record("Deleted the campaign.")
        audit.record(f"Deleted the campaign “{current}”.", outlasting=True)


def start_emptying(campaign: Campaign) -> None:
    """Deletes the files now, and the rest too unless there is so much that it takes a job."""
    if campaign.readings.count() + campaign.tasks.count() <= ROWS_AT_ONCE:
        finish_deleting(campaign)
        return
    for rows in _contents(campaign):
        if file_columns(rows.model):
            _delete_all(campaign, rows)
    transaction.on_commit(lambda: finish_in_background.delay(campaign.pk), robust=True)


@app.task
def finish_in_background(campaign_id: int) -> None:
    if campaign := Campaign.objects.filter(pk=campaign_id).exclude(deleted_at=None).first():
        finish_deleting(campaign)


def finish_deleting(campaign: Campaign) -> None:
    """Empties a deleted campaign, in short transactions. It is safe to repeat."""
    delete_readings(campaign=campaign, readings=campaign.readings.all())
    for rows in _contents(campaign):
        _delete_all(campaign, rows)
    with locked(campaign) as current:
        if current.spent:
            _keep_only_the_money(current)
        else:
            _remove(current)
        scrub_deleted_rows()


def delete_campaign(*, campaign: Campaign) -> None:
    mark_deleted(campaign=campaign)
    start_emptying(campaign)


def delete_money_records(*, campaign: Campaign) -> None:
    """Deletes the last of a deleted campaign, once all that it owed is in a payout."""
    with locked(campaign) as current:
        if not current.deleted_at:
            raise Problem(Code.CONFLICT, "Delete the campaign first.")
        if amount := owed(current):
            cause = f"{amount} {current.currency} is still owed. Make a payout first."
            raise Problem(Code.CONFLICT, cause)
        finish_deleting(current)
        audit.record(f"Deleted the money records of “{current}”.", outlasting=True)
        _remove(current)


def _contents(campaign: Campaign) -> list[QuerySet[Any]]:
    """Selects the campaign's rows of each table, with those that refer to others first.

    Tables are found by their foreign keys, so that a new one cannot be forgotten.
    """
    parents = {
        model: {
            field.related_model: field.name
            for field in model._meta.fields
            if field.related_model and not field.null
        }
        for model in apps.get_models()
    }
    lookups: dict[type[Model], str] = {Campaign: "pk"}
    for model in TopologicalSorter(parents).static_order():
        ways = [f"{name}__{lookups[to]}" for to, name in parents[model].items() if to in lookups]
        if ways:
            lookups[model] = min(ways, key=len)
    return [
        model._base_manager.filter(**{lookup: campaign.pk})
        for model, lookup in reversed(lookups.items())
        if model not in {*KEPT, Campaign}
    ]


def _delete_all(campaign: Campaign, rows: QuerySet[Any]) -> None:
    while ids := list(rows.values_list("pk", flat=True)[:ROWS_AT_ONCE]):
        with locked(campaign):
            discard_files(some := rows.model._base_manager.filter(pk__in=ids))
            some.only("pk").delete()


def _keep_only_the_money(campaign: Campaign) -> None:
    unpaid = campaign.accounts.filter(balance=0, payout_lines=None)
    campaign.workers.filter(account__in=unpaid).delete()
    unpaid.delete()
    campaign.workers.update(skills=[], proven=False, joined_on=None, last_seen_at=None)
    shuffle_workers(campaign)
    audit.forget_links(campaign.pk, before=None)
    if [form.fields for form in campaign.forms.all()] != [FIRST_FORM]:
        version = campaign.current_form().version + 1
        campaign.forms.all().delete()
        campaign.forms.create(version=version, fields=FIRST_FORM)
    Campaign.objects.filter(pk=campaign.pk).update(
        description="", shown_attributes=[], reserved=ZERO, announcements_version=""
    )
    models.ReadingBytes.objects.filter(campaign=campaign).update(total=0)
    models.Lease.objects.filter(campaign=campaign).update(plan=b"")


def _remove(campaign: Campaign) -> None:
    # Payouts are otherwise append-only, which their own manager enforces.
    QuerySet(models.PayoutLine).filter(batch__campaign=campaign).delete()
    audit.entries_of(campaign.pk).delete()
    Campaign.objects.filter(pk=campaign.pk).delete()
