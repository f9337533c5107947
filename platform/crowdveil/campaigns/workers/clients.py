"""Keeps work from a client that cannot show the campaign's form."""

from crowdveil.campaigns.models import Booking, Campaign, Worker
from crowdveil.campaigns.offers.outings import cancel_bookings
from crowdveil.campaigns.offers.states import Cause
from crowdveil.campaigns.workers.shifts import end_shifts
from crowdveil.core.problems import Code, Problem
from crowdveil.forms.schema import LATEST_FORMAT


def note_client(worker: Worker, form_format: int) -> None:
    """Records the newest format of form that the worker's client can show."""
    if worker.form_format != form_format:
        worker.form_format = form_format
        Worker.objects.filter(pk=worker.pk).update(form_format=form_format)


def require_able_client(worker: Worker, needed: int | None = None) -> None:
    """Refuses a client that does not know this format, or else that of the current form."""
    if worker.form_format >= LATEST_FORMAT:
        return
    needed = needed or worker.campaign.forms.values_list("format", flat=True).latest("version")
    if worker.form_format < needed:
        cause = (
            "This app cannot show the campaign's form. Close it and open it again, or update it. "
            f"A client must know format {needed}, and say so with Crowdveil-Form-Format: {needed}."
        )
        raise Problem(Code.CLIENT_TOO_OLD, cause)


def release_outdated(campaign: Campaign, needed: int) -> None:
    """Ends the shifts and bookings of workers whose clients cannot show a new form."""
    outdated = campaign.workers.filter(form_format__lt=needed)
    on_shift = outdated.filter(check_in__ends_at__gt=campaign.now())
    end_shifts(campaign, list(on_shift.values_list("pk", flat=True)))
    cancel_bookings(campaign, Booking.objects.filter(worker__in=outdated), Cause.SHIFT_CHANGED)
