"""The policies that this process has loaded. Importing it brings in numba."""

import logging
from functools import cache, lru_cache

from assignment.cities import synthetic_day
from assignment.effort import Effort
from assignment.offers import decide
from assignment.policies import Policy, load_policy
from assignment.pools import Pools
from crowdveil.campaigns.models import Campaign, PolicyVersion

FALLBACK = "planner"

logger = logging.getLogger(__name__)


def policy_for(campaign: Campaign) -> tuple[Policy, str]:
    """The campaign's policy or, if that cannot be loaded, the plain planner and the cause."""
    try:
        return _load(campaign.policy, campaign.policy_version_id), ""
    except Exception as error:
        cause = f"{campaign.policy} could not be loaded: {error}"
        logger.warning("Campaign %s runs as %s, since %s", campaign.pk, FALLBACK, cause)
        return _load(FALLBACK, None), cause


@lru_cache(maxsize=64)
def _load(name: str, version_id: int | None) -> Policy:
    weights = bytes(PolicyVersion.objects.get(pk=version_id).weights) if version_id else None
    return load_policy(name, weights)


@cache
def warm_up() -> None:
    """Compiles the planner, before any lease or deadline has to pay for it."""
    day = synthetic_day(0, tasks=30, workers=4)
    pools = Pools(day.tasks, day.workers, now=float(day.workers.start.min()))
    policy, _ = policy_for(Campaign())
    decide(pools, policy, seed=0, effort=Effort(steps=10), lead=600, explain=True)
