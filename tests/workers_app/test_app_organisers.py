"""What a worker hears from the organisers: announcements, verdicts, and changes to their stops."""

import pytest

from crowdveil.campaigns.models import Reading, Task
from crowdveil.campaigns.readings import review
from crowdveil.campaigns.readings.undoing import undo_verdicts
from crowdveil.campaigns.retention import purge
from crowdveil.campaigns.tasks.moving import correct_site
from crowdveil.campaigns.tasks.rescheduling import postpone_tasks
from crowdveil.campaigns.workers.announcements import announce, withdraw
from tests.support.factories import advance, fresh, make_campaign, make_site, make_task, set_clock
from tests.workers_app import test_app_booking
from tests.workers_app.survey import offer_to
from tests.workers_app.test_app_sites import SITES, open_the_list, send_reading

pytestmark = pytest.mark.slow

tasks = test_app_booking.tasks


def test_an_announcement_reaches_every_campaign_on_the_phone_in_its_language(
    new_volunteer, campaign, code
):
    volunteer = new_volunteer(locale="nl-NL")
    volunteer.join(code)
    volunteer.join(set_clock(make_campaign(name="Trees")).join_codes.create().code)
    volunteer.go("tasks")
    shut = announce(
        campaign=campaign, text="The <b>bridge</b> is shut.\n[lang:nl]\nDe brug is dicht."
    )
    volunteer.page.evaluate(
        "import('./store.js').then(({store}) => store.set('news', true))"
    )  # a push
    volunteer.poll()
    volunteer.tap("Show me")
    volunteer.sees("De brug is dicht.")
    volunteer.tap("Got it")
    volunteer.misses("De brug")

    announce(campaign=campaign, text="We pay on Friday.")
    volunteer.poll()
    volunteer.sees("We pay on Friday.")
    volunteer.misses("De brug")
    volunteer.context.set_offline(True)
    volunteer.tap("Announcements")
    volunteer.sees("Announcements")
    volunteer.sees("De brug is dicht.")
    volunteer.context.set_offline(False)
    withdraw(campaign=campaign, announcement_id=shut.pk)
    volunteer.poll()
    volunteer.misses("De brug")


def test_a_reading_is_sent_back_redone_and_remembered_after_the_purge(volunteer, campaign, code):
    make_task(
        campaign, make_site(campaign, name="Mill", lat=SITES["Mill"][0], lon=SITES["Mill"][1])
    )
    volunteer.move_to(*SITES["Mill"])
    open_the_list(volunteer, code)
    volunteer.tap("Mill", "I am here")
    send_reading(volunteer)
    volunteer.sees("has arrived")
    everything = {"campaign": campaign, "readings": Reading.objects.all()}

    review.reject_readings(**everything, note="Indoors")
    volunteer.poll()
    volunteer.sees("Your reading for Mill was rejected")
    undo_verdicts(**everything)
    volunteer.poll()
    volunteer.misses("rejected")

    advance(campaign, minutes=10)
    review.send_back_readings(**everything, note="Hold the <meter> higher")
    volunteer.poll()
    volunteer.sees("Reason: Hold the <meter> higher")
    volunteer.tap("Do it again", "I am here")
    send_reading(volunteer)
    volunteer.sees("has arrived")
    volunteer.misses("Please do")
    review.approve_readings(campaign=campaign, readings=Reading.objects.filter(state="submitted"))
    volunteer.tap("Earnings")
    volunteer.sees("Approved")

    for days in (1, campaign.retention_days):
        advance(campaign, days=days)
        purge(fresh(campaign))
    assert not campaign.offers.exists()
    volunteer.poll()
    volunteer.tap("All your readings")
    volunteer.sees("only this phone knows")
    assert volunteer.page.locator(".verdict").all_inner_texts() == ["Approved", "Sent back"]


def test_a_worker_on_the_way_hears_of_each_change_to_the_site(volunteer, campaign, code):
    offer = offer_to(volunteer.start_shift(code), name="Quay", accepted=True)
    site = {"campaign": campaign, "site_id": offer.task.site_id}
    volunteer.poll()
    correct_site(**site, name="North Quay", lat=offer.task.site.lat + 0.0002)
    volunteer.poll()
    volunteer.sees("Quay is now called North Quay.")
    volunteer.sees("The position of North Quay has been corrected")
    correct_site(**site, lat=31)
    volunteer.poll()
    volunteer.sees("North Quay: The organisers moved this site, so do not set off")
    volunteer.misses("Check your way")
    volunteer.tap("Fill in the form")
    send_reading(volunteer)
    volunteer.sees("was kept")
    assert Reading.objects.values_list("outdated", "reserved").get() == (True, True)


def test_a_firm_outing_says_what_was_moved(volunteer, campaign, code, tasks):
    test_app_booking.get_an_outing(volunteer, campaign, code)
    volunteer.tap("Accept the outing")
    volunteer.sees("leave at")
    quay, mill, park = tasks
    correct_site(campaign=campaign, site_id=quay.site_id, lat=31)
    correct_site(campaign=campaign, site_id=mill.site_id, name="Old Mill")
    postpone_tasks(campaign=campaign, tasks=Task.objects.filter(pk=park.pk), days=1)
    volunteer.poll()
    volunteer.sees("The organisers moved Quay to another place")
    volunteer.sees("The organisers moved Park to another time")
    volunteer.sees("Mill is now called Old Mill.")
