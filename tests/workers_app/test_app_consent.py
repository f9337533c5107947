"""The consent screen says who answers for the data, and how long readings are kept."""

import pytest

from crowdveil.campaigns.lifecycle import change_settings

NOTICE = "https://example.org/privacy"


@pytest.mark.slow
def test_the_controller_and_its_notice_come_before_joining(volunteer, campaign, code):
    told = {"controller": "<b>City</b> Council", "privacy_notice": NOTICE, "keep_readings_days": 90}
    change_settings(campaign=campaign, settings=told)
    volunteer.open(f"#join={code}")
    volunteer.sees("Responsible for your data: <b>City</b> Council")
    volunteer.sees("Readings and their photos are deleted after 90 days.")
    link = volunteer.page.get_by_role("link", name="Read the privacy notice")
    assert link.get_attribute("href") == NOTICE
    assert not campaign.workers.exists()
