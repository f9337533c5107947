"""The results page shows each value, and each question with its own kind of average."""

import pytest
from playwright.sync_api import expect

from crowdveil.campaigns.models import Reading
from tests.dashboard.people import Publisher
from tests.support.browser import sign_in
from tests.support.factories import LEVEL, bare_reading, make_campaign, make_task

FORM = [{"key": "dust", "label": "Dust", "type": "number"}, LEVEL | {"aggregate": "energy_mean"}]


@pytest.mark.slow
@pytest.mark.django_db(transaction=True)
def test_small_values_show_and_a_new_question_gets_its_own_average(page, live_server):
    owner = Publisher(campaign := make_campaign(form=FORM), "owner")
    Reading.objects.bulk_create(
        bare_reading(make_task(campaign), answers={"dust": dust, "level": 60})
        for dust in (0.3, 0.4, 350)
    )
    sign_in(page, owner.web, live_server)
    page.goto(owner.address("results") + "?measure=dust&statistic=mean")
    values = page.locator("td strong").all_inner_texts()
    assert sorted(map(float, values)) == [0.3, 0.4, 350]

    with page.expect_navigation():
        page.locator("[name=measure]").select_option("level")
    expect(page.locator("[name=statistic] :checked")).to_contain_text("Energy")
