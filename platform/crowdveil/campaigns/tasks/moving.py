"""Renames a site, or puts its position right. Its tasks and readings go with it."""

from django.db.models import Q, QuerySet

from crowdveil.accounts import audit
from crowdveil.campaigns.locks import locked
from crowdveil.campaigns.models import Campaign, Notice, Offer, Reading, Site
from crowdveil.campaigns.notices import tell
from crowdveil.campaigns.offers.outdated import is_elsewhere
from crowdveil.campaigns.offers.states import Cause, OfferState, give_back
from crowdveil.campaigns.schedule import bring_forward
from crowdveil.core.problems import Code, Problem

# The offers whose workers may be on their way to the site, or plan to go.
FIRM = Q(state=OfferState.ACCEPTED) | Q(kept_until__isnull=False)


def undertakings_at(site: Site) -> QuerySet[Offer]:
    return Offer.objects.filter(FIRM, task__site=site)


def note_corrected(campaign: Campaign, sites: QuerySet[Site]) -> None:
    """Passes new names or positions on to workers, the feed and the public page, under the lock."""
    sites.update(corrected_at=campaign.now())
    going = campaign.offers.filter(FIRM, task__site__in=sites)
    tell(going.values_list("worker", flat=True), Notice.Kind.SITE)
    note_changed(sites)


def note_changed(sites: QuerySet[Site]) -> None:
    """Puts their readings in the feed again, as each is given there with its site."""
    Reading.objects.filter(task__site__in=sites).touch()


def correct_site(
    *,
    campaign: Campaign,
    site_id: int,
    name: str | None = None,
    lat: float | None = None,
    lon: float | None = None,
) -> Site:
    """Tells those who accepted a task there. After a move out of sight, they no longer hold it.

    Its key stays, so a file that is imported again still finds it.
    """
    with locked(campaign) as current:
        if (site := current.sites.filter(pk=site_id).first()) is None:
            raise Problem(Code.NOT_FOUND, "There is no such site.")
        now = current.now()
        was_named, was_at = site.name, (site.lat, site.lon)
        site.name = site.name if name is None else name
        site.lat, site.lon = site.lat if lat is None else lat, site.lon if lon is None else lon
        renamed, moved = site.name != was_named, (site.lat, site.lon) != was_at
        if not (renamed or moved):
            return site
        if renamed:
            audit.record(f"Renamed site {site.pk} from “{was_named}” to “{site.name}”.")
        if moved:
            site.former_places = [*(site.former_places or []), [*was_at, now.timestamp()]]
            places = (f"{lat:.6f}, {lon:.6f}" for lat, lon in (was_at, (site.lat, site.lon)))
            audit.record(f"Moved site {site.pk} from {' to '.join(places)}.")
        if is_elsewhere(site, *was_at):
            held = current.offers.filter(task__site=site, ended_at=None)
            give_back(current, held, OfferState.CANCELLED, Cause.SITE_MOVED)
            site.tasks.update(reason=0)
            bring_forward(current.pk)
        site.save(update_fields=["name", "lat", "lon", "former_places"])
        note_corrected(current, current.sites.filter(pk=site.pk))
        return site
