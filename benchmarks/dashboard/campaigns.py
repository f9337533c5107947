"""Large campaigns, written straight into the database."""

from datetime import timedelta
from random import Random

from django.db import transaction

from assignment.reasons import Reason
from crowdveil.campaigns.form_schema import publish_form
from crowdveil.campaigns.models import Account, Campaign, Reading, Site, Task
from crowdveil.dispatch.models import CheckIn, Worker


@transaction.atomic
def running_campaign(random: Random, *, sites: int, windows: int, workers: int) -> Campaign:
    """Halfway through its windows, with three readings in for three tasks in ten."""
    campaign = Campaign.objects.create(name="Large", state=Campaign.State.LIVE)
    form = publish_form(campaign=campaign, fields=[{"label": "Level", "type": "number"}])
    now = campaign.now()
    places = Site.objects.bulk_create(
        Site(campaign=campaign, key=str(n), lat=random.gauss(30, 0.1), lon=random.gauss(0, 0.1))
        for n in range(sites)
    )
    openings = [now + timedelta(hours=12 * (n - windows // 2) - 1) for n in range(windows)]
    tasks = Task.objects.bulk_create(
        Task(
            campaign=campaign,
            site=site,
            key=f"{site.key}/{number}",
            opens_at=opens,
            closes_at=opens + timedelta(hours=3),
            readings_wanted=3,
            filled=3 * (random.random() < 0.3),
            reason=random.choice(list(Reason)),
        )
        for site in places
        for number, opens in enumerate(openings)
    )
    Reading.objects.bulk_create(
        Reading(
            campaign=campaign,
            task=task,
            form=form,
            answers={"level": round(random.gauss(60, 5), 1)},
            taken_at=now,
            received_at=now,
        )
        for task in tasks
        for _ in range(task.filled)
    )
    _put_on_shift(random, campaign, workers)
    return campaign


def _put_on_shift(random: Random, campaign: Campaign, count: int) -> None:
    now = campaign.now()
    crew = Worker.objects.bulk_create(
        Worker(
            campaign=campaign,
            account=account,
            token_digest=str(account.pk),
            recovery_digest=str(account.pk),
            joined_on=now.date(),
        )
        for account in Account.objects.bulk_create(Account(campaign=campaign) for _ in range(count))
    )
    for worker in crew:
        worker.check_in = CheckIn.objects.create(
            worker=worker,
            lat_e3=round(random.gauss(30_000, 100)),
            lon_e3=round(random.gauss(0, 100)),
            privacy="standard",
            mode=CheckIn.Mode.BIKE,
            speed_kmh=15,
            starts_at=now,
            ends_at=now + timedelta(hours=8),
        )
        worker.save(update_fields=["check_in"])
