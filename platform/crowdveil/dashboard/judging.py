"""Carries out the verdict that the review page sends, and remembers it so that it can be undone."""

from collections.abc import Iterator
from contextlib import contextmanager

from django.contrib import messages
from django.db.models import Q, QuerySet
from django.http import HttpRequest
from django.template.defaultfilters import pluralize

from crowdveil.campaigns.locks import locked
from crowdveil.campaigns.models import Campaign, Reading, Task
from crowdveil.campaigns.readings.undoing import JUDGED, TOO_LATE, undoable
from crowdveil.campaigns.readings.verdicts import VERDICTS, pass_verdict
from crowdveil.campaigns.selection import unless_flagged
from crowdveil.core.problems import Code, Problem
from crowdveil.dashboard.bulk import chosen_rows
from crowdveil.dashboard.forms import chosen_ids

MOST_REMEMBERED = 50  # a page's worth
NO_SLOT = "No slot is free, as another worker has taken it or the task is cancelled."
# The readings that each verdict is meant to change, and why it may leave some of them alone.
SHORTFALLS = {
    "approve": (~Q(state=Reading.State.APPROVED), f"could not be approved. {NO_SLOT}"),
    "redo": (Q(sent_back=False), "could not be sent back, as the purge has passed."),
    "undo": (Q(state__in=JUDGED), f"could not be undone. {TOO_LATE}"),
}


def as_seen(reading: Reading) -> str:
    """Stands for a row as a page shows it."""
    return f"{reading.pk} {reading.state} {reading.sent_back:d} {reading.corrections}"


def judge(request: HttpRequest, campaign: Campaign, matching: QuerySet[Reading]) -> None:
    # A row's own button names its verdict and itself; the toolbar's name only a verdict.
    if (verdict := next((name for name in VERDICTS if name in request.POST), None)) is None:
        return
    meant, cause = SHORTFALLS.get(verdict, (None, ""))
    with _chosen(request, campaign, matching, verdict) as readings:
        in_bulk = not chosen_ids(request, verdict) and request.POST.keys() & {
            "whole_page",
            "all_up_to",
        }
        skipped = 0
        if verdict == "approve" and in_bulk:
            readings, skipped = unless_flagged(campaign, readings, request.GET)
        wanted = readings.filter(meant).count() if meant else 0
        brief = readings.only("state", "sent_back", "corrections", "campaign")
        before = set(map(as_seen, brief[: MOST_REMEMBERED + 1]))
        warnings = list(_in_vain(campaign, readings)) if verdict == "redo" else []
        count, only_paid = pass_verdict(
            by=request.membership,  # type: ignore[attr-defined]
            readings=readings,
            verdict=verdict,
            note=request.POST.get("note", "").replace("\0", ""),
        )
        if only_paid:
            wanted -= only_paid
            paid = f"{only_paid:,} {pluralize(only_paid, 'was,were')} paid for as promised"
            warnings.append(f"{paid}, and left under Surplus. {NO_SLOT}")
        done = f"{count:,} reading{pluralize(count)} {VERDICTS[verdict]}."
        if verdict in ("approve", "reject", "redo") and len(before) <= MOST_REMEMBERED:
            _remember(request, campaign, before, done)
    messages.add_message(request, messages.SUCCESS if count else messages.WARNING, done)
    if skipped:
        left = f"{skipped:,} flagged {pluralize(skipped, 'was,were')} left out."
        messages.warning(request, f"{left} Approve those singly, or show only the flagged first.")
    if wanted > count:
        messages.warning(request, f"{wanted - count:,} {cause}")
    for warning in warnings:
        messages.warning(request, warning)


def _in_vain(campaign: Campaign, readings: QuerySet[Reading]) -> Iterator[str]:
    """Says which of the readings that are about to be sent back nobody could redo."""
    readings = readings.filter(sent_back=False, received_at__gte=campaign.retention_cutoff())
    if campaign.state == Campaign.State.CLOSED:
        yield "The campaign is closed, so nobody can redo a task."
        return
    slotless = Q(state__in=[Reading.State.SURPLUS, Reading.State.REJECTED])
    finished = Q(task__cancelled=True) | Q(slotless, task__state=Task.State.DONE)
    if count := readings.filter(finished).count():
        yield f"The task of {count:,} is done or cancelled, so nobody can redo it."
    if count := readings.filter(~finished, task__closes_at__lt=campaign.now()).count():
        over = f"The task of {count:,} is over, so nobody can redo it"
        yield f"{over} unless an owner reschedules it."


def last_verdict(request: HttpRequest, campaign: Campaign) -> tuple[str, list[Reading]]:
    """Gives the page that follows a verdict its words, and the readings that it can undo."""
    done, ids = request.session.pop(f"verdict {campaign.pk}", ("", []))
    return done, list(campaign.readings.filter(undoable(campaign), pk__in=ids)) if ids else []


def _remember(request: HttpRequest, campaign: Campaign, before: set[str], done: str) -> None:
    readings = campaign.readings.filter(pk__in=[mark.split()[0] for mark in before])
    changed = [reading.pk for reading in readings if as_seen(reading) not in before]
    request.session[f"verdict {campaign.pk}"] = done, changed


@contextmanager
def _chosen(
    request: HttpRequest, campaign: Campaign, matching: QuerySet[Reading], verdict: str
) -> Iterator[QuerySet[Reading]]:
    """Yields the readings to judge, unless one of them is no longer as the page showed it."""
    own, last = chosen_ids(request, verdict), chosen_ids(request, "last")
    seen = request.POST.getlist("seen")
    shown = {mark.partition(" ")[0] for mark in seen}
    with locked(campaign):
        for reading in campaign.readings.filter(pk__in=own or last or chosen_ids(request, "ids")):
            if str(reading.pk) in shown and as_seen(reading) not in seen:
                cause = f"The reading at {reading.task.site} changed after that page was opened"
                raise Problem(Code.CONFLICT, f"{cause}, so nothing was done. Look again.")
        if own:
            yield matching.filter(pk__in=own)
        elif last:
            yield campaign.readings.filter(pk__in=last)
        else:
            with chosen_rows(request, campaign, matching) as ticked:
                yield ticked
