"""Making a campaign, and changing its settings and its state."""

from collections.abc import Collection
from typing import Any

from django.contrib.auth.models import User
from django.core.exceptions import ValidationError
from django.db import transaction

from crowdveil.accounts import audit
from crowdveil.accounts.roles import Role
from crowdveil.campaigns.locks import locked
from crowdveil.campaigns.models import Campaign
from crowdveil.campaigns.models.base import ZERO
from crowdveil.campaigns.offers.states import Cause, withdraw_offers
from crowdveil.campaigns.offers.timetable import call_off
from crowdveil.campaigns.outlets import announce_state
from crowdveil.campaigns.schedule import start_rounds
from crowdveil.core.currencies import why_unpayable
from crowdveil.core.problems import Code, Problem

SETTINGS = {
    "About": ["name", "time_zone", "contact", "description"],
    "Money": ["paid", "currency", "budget", "min_pay", "cost_per_km"],
    "Privacy": [
        *("controller", "privacy_notice", "least_privacy"),
        *("retention_days", "keep_readings_days"),
    ],
    "Review": ["auto_approve", "least_form_seconds", "check_photos", "ask_site_codes"],
    "What workers see of sites": ["site_starts", "shown_attributes"],
    "Defaults for new tasks": [
        *("starts_on", "ends_on", "default_readings"),
        *("default_opens", "default_closes", "default_duration_min", "default_reward"),
    ],
    "Dispatch": [
        *("publisher_weight", "worker_weight", "queue_cost", "max_leg_km"),
        *("detour", "round_seconds", "lead_minutes"),
    ],
}
SETTING_NAMES = [name for names in SETTINGS.values() for name in names]
FIXED_ONCE_LIVE = ("paid", "currency")  # offers and the ledger are in these terms


@transaction.atomic
def create_campaign(*, owner: User, settings: dict[str, Any]) -> Campaign:
    campaign = Campaign(**settings)
    _check(campaign)
    campaign.save()
    campaign.memberships.create(user=owner, role=Role.OWNER)
    audit.record("Created the campaign.", campaign_id=campaign.pk)
    return campaign


def change_settings(*, campaign: Campaign, settings: dict[str, Any]) -> Campaign:
    with locked(campaign) as current:
        changes = {name: new for name, new in settings.items() if new != getattr(current, name)}
        told = [_told(name, getattr(current, name), new) for name, new in changes.items()]
        if changes.get("retention_days", 0) > current.retention_days:
            changes["purged_until"] = current.retention_cutoff()
        for name, new in changes.items():
            if name in FIXED_ONCE_LIVE and current.state != Campaign.State.DRAFT:
                cause = "This is fixed once a campaign has gone live."
                raise Problem(Code.CONFLICT, cause, field=name)
            setattr(current, name, new)
        _check(current, unchanged=set(SETTING_NAMES) - set(changes))
        if changes.get("site_starts") is False and current.state != Campaign.State.DRAFT:
            current.sites_hidden_at = changes["sites_hidden_at"] = current.now()
        current.save(update_fields=list(changes))
        if changes.get("paid"):  # tasks that were added while it was unpaid have no reward
            current.tasks.filter(reward=0).update(reward=current.default_reward)
        if told:
            audit.record(f"Changed {'; '.join(told)}.")
    return current


def _told(name: str, old: Any, new: Any) -> str:
    if name == "description":
        return name
    old, new = ("nothing" if value in (None, "", []) else value for value in (old, new))
    return f"{name} from {old} to {new}"


def set_state(*, campaign: Campaign, state: str) -> None:
    """Changes a campaign's state.

    Pausing withdraws unanswered offers, and closing withdraws accepted ones and bookings too.
    """
    if state not in Campaign.State:
        choices = ", ".join(Campaign.State.values)
        raise Problem(Code.INVALID, f"The state must be one of {choices}.", field="state")
    with locked(campaign) as current:
        if current.deleted_at:
            raise Problem(Code.CONFLICT, "The campaign is deleted.")
        if state == Campaign.State.DRAFT != current.state:
            raise Problem(Code.CONFLICT, "A campaign cannot become a draft again.", field="state")
        Campaign.objects.filter(pk=campaign.pk).update(state=state)
        if state != current.state:
            announce_state(current, state)
            audit.record(
                f"Changed the state from {current.state} to {state}.", campaign_id=campaign.pk
            )
        if state == Campaign.State.LIVE:
            start_rounds(campaign.pk)
        else:
            closed = state == Campaign.State.CLOSED
            withdraw_offers(current, None, Cause.CAMPAIGN_STOPPED, accepted_too=closed)
            if closed:
                call_off(current)
    campaign.state = state


def _check(campaign: Campaign, unchanged: Collection[str] = ()) -> None:
    """Refuses settings that are invalid.

    A value that was stored under wider limits does not stand in the way of other changes.
    """
    try:
        campaign.clean_fields(exclude={*unchanged, *campaign.counters})
    except ValidationError as error:
        errors = {name: " ".join(causes) for name, causes in error.message_dict.items()}
        raise Problem(Code.INVALID, errors=errors) from None
    errors = _unpayable(campaign, unchanged) if campaign.paid else {}
    if campaign.spendable < 0:
        errors["budget"] = "The budget cannot be less than what is already spent or reserved."
    if campaign.starts_on and campaign.ends_on and campaign.ends_on < campaign.starts_on:
        errors["ends_on"] = "The last day comes before the first."
    if not (campaign.publisher_weight or campaign.worker_weight):
        errors["worker_weight"] = "With both weights at zero, no task is worth offering."
    if errors:
        raise Problem(Code.INVALID, errors=errors)


def _unpayable(campaign: Campaign, unchanged: Collection[str]) -> dict[str, str]:
    """Finds the amounts that are finer than the campaign's currency."""
    currency, new_terms = campaign.currency, not {*FIXED_ONCE_LIVE} <= {*unchanged}
    errors = {
        name: cause
        for name in ("budget", "default_reward")
        if (new_terms or name not in unchanged)
        and (cause := why_unpayable(getattr(campaign, name) or ZERO, currency))
    }
    if new_terms and campaign.pk:
        rewards = campaign.tasks.filter(cancelled=False).values_list("reward", flat=True).distinct()
        if any(why_unpayable(reward, currency) for reward in rewards):
            errors["currency"] = f"{currency} has no decimals. Give the tasks whole rewards first."
    return errors
