"""Codes that a publisher puts up at sites, and that a worker can learn only by looking there.

The last character checks the others. So a phone, which is never told a code, can still catch a slip
of the thumb. `site-code.js` in the web app has the same rule.
"""

import secrets

from django.db import connection
from django.db.models import QuerySet

from crowdveil.accounts import audit
from crowdveil.campaigns.locks import locked
from crowdveil.campaigns.models import Campaign, Site
from crowdveil.core.tokens import CODE_ALPHABET, tidy_code

RANDOM_CHARACTERS = 7
MODULUS = 37  # a prime above the alphabet's size, so any one slip or swap changes the check
ACTIONS = {"make": "Made", "replace": "Replaced", "remove": "Removed"}


def new_site_code() -> str:
    while True:
        bits = secrets.randbits(5 * RANDOM_CHARACTERS)
        values = [bits >> 5 * place & 31 for place in range(RANDOM_CHARACTERS)]
        check = sum(place * value for place, value in enumerate(values, 1)) % MODULUS
        if check < len(CODE_ALPHABET):
            return tidy_code("".join(CODE_ALPHABET[value] for value in [*values, check]))


def change_codes(*, campaign: Campaign, sites: QuerySet[Site], action: str) -> int:
    """Makes codes for those of the sites that have none, or replaces or removes the others'."""
    sites = sites.filter(campaign=campaign)
    sites = sites.filter(code="") if action == "make" else sites.exclude(code="")
    with locked(campaign), connection.cursor() as cursor:
        ids = list(sites.values_list("pk", flat=True))
        codes = [("" if action == "remove" else new_site_code(), pk) for pk in ids]
        cursor.executemany("UPDATE campaigns_site SET code = %s WHERE id = %s", codes)
        if ids:
            audit.record(f"{ACTIONS[action]} the code of {audit.counted('site', len(ids), ids)}.")
        return len(ids)
