"""Checks a reading's answers by the same logic, time and site as the phone used."""

from collections.abc import Callable
from dataclasses import dataclass, field
from datetime import datetime, timedelta
from functools import lru_cache
from typing import Any, TypedDict

from crowdveil.campaigns.models import Campaign, FormVersion, Site
from crowdveil.forms.answers import clean_answers
from crowdveil.forms.compiling import Form, compile_form

EARLIEST, LATEST = timedelta(days=3650), timedelta(days=1)  # that a phone's clock is believed


class Circumstances(TypedDict, total=False):
    """What the form's logic saw on the phone, which may have had no signal for days.

    Sites are imported again and time zones are changed, so by the server's own view an honest
    reading could break a rule, or lose the answer to a question that is now hidden.
    """

    now: str  # on the campaign's clock
    site: dict[str, str]


@dataclass(frozen=True)
class _Version:
    """Stands for a version in the cache. A restore can reuse an id, but not the time with it."""

    pk: int
    created_at: datetime
    fields: Any = field(compare=False)


@lru_cache(maxsize=32)
def _compiled(version: _Version) -> Form:
    return compile_form(version.fields)


def compiled(form: FormVersion) -> Form:
    return _compiled(_Version(form.pk, form.created_at, form.fields))


def checked_answers(
    *,
    campaign: Campaign,
    form: FormVersion,
    answers: Any,
    photos: dict[str, bytes],
    taken_at: datetime | None,
    seen: Circumstances,
    find_site: Callable[[], Site],
) -> tuple[dict[str, Any], dict[str, bytes]]:
    """Returns the answers and photos to store. Those of hidden questions are dropped."""
    logic, now = compiled(form), campaign.now()
    moment = min(max(taken_at or now, now - EARLIEST), now + LATEST)
    if (site := seen.get("site")) is None:
        site = find_site().shown_attributes(campaign) if logic.site_attributes else {}
    cleaned, kept = clean_answers(
        form=logic,
        answers=answers,
        photos=photos,
        now=seen.get("now") or moment.astimezone(campaign.zone).isoformat()[:19],
        site=site,
    )
    return cleaned, {path: photos[path] for path in kept}
