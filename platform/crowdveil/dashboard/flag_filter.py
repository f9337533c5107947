"""The review page's summary of flags, by which its list can be narrowed."""

from typing import Any

from django.db.models import Count, Q, QuerySet

from crowdveil.campaigns.models import Campaign, Reading
from crowdveil.campaigns.readings.evidence.flags import Kind, flagged_on_arrival, outlying


def flag_filter(campaign: Campaign, readings: QuerySet[Reading]) -> dict[str, Any]:
    """Counts the flagged among the readings, in all and by kind."""
    by_kind = {kind.value: Count("pk", Q(flags__has_key=kind.value)) for kind in Kind}
    counts = readings.filter(flags__isnull=False).aggregate(all=Count("pk"), **by_kind)
    today = readings.filter(outlying(campaign)).aggregate(
        all=Count("pk", Q(flags__isnull=True)),
        outlier=Count("pk", ~flagged_on_arrival(Kind.OUTLIER)),
    )
    totals = {name: count + today.get(name, 0) for name, count in counts.items()}
    return {
        "flagged": totals["all"],
        "flag_counts": [(kind, totals[kind]) for kind in Kind if totals[kind]],
    }
