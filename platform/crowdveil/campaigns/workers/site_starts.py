"""Starting at a site: the list of open sites, and "I am here"."""

from datetime import datetime
from typing import Any

from crowdveil.campaigns.locks import locked
from crowdveil.campaigns.models import Campaign, Offer, Site, Worker
from crowdveil.campaigns.models.base import ZERO
from crowdveil.campaigns.models.tasks import OFFERABLE
from crowdveil.campaigns.offers.outdated import has_moved_since
from crowdveil.campaigns.offers.responding import require_account
from crowdveil.campaigns.offers.self_starting import (
    LISTED_AHEAD,
    listed_task,
    require_listed_sites,
    start_task,
)
from crowdveil.campaigns.workers import shifts
from crowdveil.core.problems import Code, Problem

SITE_FIELDS = (
    "id",
    "name",
    "key",
    "instructions",
    "attributes",
    "lat",
    "lon",
    "code",
    "former_places",
)
TASK_FIELDS = ("id", "opens_at", "closes_at", "duration_s", "reward", "skills")


def open_sites(campaign: Campaign) -> list[dict[str, Any]]:
    """Lists the sites that have a free slot now or soon. It does not depend on who asks."""
    require_listed_sites(campaign)
    if campaign.state != Campaign.State.LIVE:
        return []
    now = campaign.now()
    tasks = campaign.tasks.filter(OFFERABLE, closes_at__gte=now, opens_at__lte=now + LISTED_AHEAD)
    tasks = tasks.filter(site__impossible=False).order_by("site", "opens_at", "pk")
    if campaign.paid:
        tasks = tasks.filter(reward__lte=campaign.spendable)
    sites: dict[int, dict[str, Any]] = {}
    for row in tasks.values_list(*TASK_FIELDS, *(f"site__{name}" for name in SITE_FIELDS)):
        task = dict(zip(TASK_FIELDS, row, strict=False))
        task["reward"] = task["reward"] if campaign.paid else ZERO
        site_id, name, key, instructions, attributes, lat, lon, code, former = row[
            len(TASK_FIELDS) :
        ]
        if site_id not in sites:
            place = {"name": name or key, "instructions": instructions, "lat": lat, "lon": lon}
            shown = Site(attributes=attributes).shown_attributes(campaign) if attributes else {}
            sites[site_id] = {"id": site_id, **place, "attributes": shown, "tasks": []}
            sites[site_id]["asks_code"] = campaign.ask_site_codes and bool(code)
            sites[site_id]["moves"] = len(former or ())
        sites[site_id]["tasks"].append(task)
    return list(sites.values())


def start_at_site(
    *,
    worker: Worker,
    task_id: int,
    mode: str,
    until: datetime | None = None,
    site_moves: int | None = None,
    **limits: Any,
) -> Offer:
    """Opens the task's form at once. Given `until`, it also begins a shift at the task's site."""
    with locked(worker.campaign) as campaign:
        require_account(worker)
        require_listed_sites(campaign)
        task = listed_task(campaign, worker, task_id)
        if site_moves is not None and has_moved_since(task.site, site_moves):
            raise Problem(Code.SITE_MOVED)
        offer = start_task(campaign, worker, task, mode)
        if until:
            terms = shifts.shift_terms(campaign, mode=mode, until=until, **limits)
            shifts.begin_at_site(campaign, worker, offer, terms)
        return offer
