"""A booking as an iCalendar file (RFC 5545).

Calendars are often synchronised to a third party, so it holds neither the worker's place nor any
site. Its times are the server's, which follow from the noisy point alone.
"""

from datetime import datetime

from crowdveil.campaigns.models import Booking, Campaign
from crowdveil.campaigns.offers.outings import REMINDER
from crowdveil.campaigns.workers.agenda import Outing

STATUS = {
    Booking.State.ACCEPTED: "CONFIRMED",
    Booking.State.FINISHED: "CONFIRMED",
    Booking.State.CANCELLED: "CANCELLED",
}


def calendar_file(campaign: Campaign, outing: Outing, app_url: str) -> bytes:
    """Writes one event. A later file for the same booking replaces it in the calendar."""
    from icalendar import Alarm, Calendar, Event

    shift, now = outing.booking.check_in, campaign.now()
    event = Event()
    event.add("uid", f"booking-{outing.booking.pk}@crowdveil")
    event.add("dtstamp", now)
    event.add("sequence", _revision(campaign, now))
    event.add("dtstart", outing.set_off_at or shift.starts_at)
    event.add("dtend", outing.ends_at or shift.ends_at)
    event.add("summary", campaign.name)
    event.add("description", app_url)
    event.add("url", app_url)
    event.add("status", STATUS.get(Booking.State(outing.state), "TENTATIVE"))
    if outing.state != Booking.State.CANCELLED:
        alarm = Alarm()
        alarm.add("action", "DISPLAY")
        alarm.add("description", campaign.name)
        alarm.add("trigger", -REMINDER)
        event.add_component(alarm)
    calendar = Calendar()
    calendar.add("prodid", "-//Crowdveil//Bookings//EN")
    calendar.add("version", "2.0")
    calendar.add_component(event)
    return calendar.to_ical()


def _revision(campaign: Campaign, now: datetime) -> int:
    """Only has to grow from one file to the next."""
    return max(int((now - campaign.created_at).total_seconds()), 0)
