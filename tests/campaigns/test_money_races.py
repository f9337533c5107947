"""Verdicts, undos, redos, payouts and deletions at once. Only on PostgreSQL do they overlap."""

import random
from collections import Counter
from functools import partial

import pytest

from crowdveil.campaigns.models import PayoutLine
from crowdveil.campaigns.money.ledger import owed, paid_out
from tests.dashboard.people import Publisher
from tests.support.books import assert_books_balance
from tests.support.factories import fresh, make_campaign, make_reading, make_task, make_worker
from tests.support.racing import at_once

pytestmark = [pytest.mark.django_db(transaction=True), pytest.mark.usefixtures("eager_jobs")]


@pytest.mark.slow
def test_each_reward_is_paid_once_and_to_its_author():
    campaign = make_campaign(budget=1000)
    crew = [make_worker(campaign) for _ in range(4)]
    authors = {
        make_reading(make_task(campaign, reward=1 + number % 3), worker).pk: worker.account_id
        for number in range(6)
        for worker in crew
    }
    rewards = dict(campaign.readings.values_list("pk", "reward"))

    def judge(colleague, verdict, seed):
        for ids in zip(*[iter(random.Random(seed).sample(list(authors), 24))] * 3, strict=True):
            body = {"verdict": verdict, "ids": ids, "note": "Dark"}
            yield colleague.api("post", "readings/review", body)

    def pay(owner):
        for everything in (True, False) * 4:
            yield owner.api("post", "payouts", {"everything": everything})

    def delete(owner):
        for reading_id in doomed:
            yield owner.api("delete", f"readings/{reading_id}")

    doomed, team = list(authors)[::6], [Publisher(campaign, "owner") for _ in range(9)]
    work = [judge(team[0], "approve", 0), judge(team[1], "approve", 1), judge(team[2], "reject", 2)]
    work += [judge(team[6], "undo", 3), judge(team[7], "redo", 4), judge(team[8], "undo", 5)]
    work += [pay(team[3]), pay(team[4]), delete(team[5])]
    for answers in at_once(*(partial(list, each) for each in work)):
        assert {answer.status_code for answer in answers} <= {200, 201, 204, 409}
    assert_books_balance(campaign)
    team[0].api("post", "readings/review", {"verdict": "approve", "where": {}})
    team[0].api("post", "payouts", {"everything": True})

    earned, paid = Counter(), Counter()
    credited = campaign.readings.filter(credited=True).values_list("pk", flat=True)
    for pk in [
        *credited,
        *campaign.deleted_readings.filter(credited__gt=0).values_list("pk", flat=True),
    ]:
        earned[authors[pk]] += rewards[pk]
    for account_id, amount in PayoutLine.objects.values_list("account", "amount"):
        paid[account_id] += amount
    assert len(credited) == 20
    assert paid == earned
    assert (owed(campaign), paid_out(campaign)) == (0, fresh(campaign).spent)
    assert_books_balance(campaign)
