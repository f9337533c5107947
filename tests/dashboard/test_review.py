import csv
from decimal import Decimal

from crowdveil.campaigns.models import Reading
from tests.dashboard.people import faults
from tests.support.books import assert_books_balance
from tests.support.factories import (
    bare_reading,
    fresh,
    jpeg,
    make_reading,
    make_task,
    make_worker,
)


def test_a_reviewer_approves_and_rejecting_reopens_the_slot(reviewer, campaign):
    good, also_good, bad, also_bad = (make_reading(make_task(campaign)) for _ in range(4))

    reviewer.press("review", approve=good.pk, ids=bad.pk)  # a row's button ignores the ticks
    reviewer.press("review", reject="ticked", ids=bad.pk, note="Indoors")
    reviewer.api("post", "readings/review", {"verdict": "reject", "ids": [also_bad.pk]})
    reviewer.api("post", "readings/review", {"verdict": "approve", "where": {"state": "submitted"}})

    states = [(fresh(one).state, fresh(one.task).state) for one in (good, also_good, bad, also_bad)]
    assert states == [("approved", "done")] * 2 + [("rejected", "open")] * 2
    assert fresh(bad).review_note == "Indoors"
    assert_books_balance(campaign)


def test_approving_all_spares_the_flagged_and_what_came_since(reviewer, campaign):
    task = make_task(campaign, readings_wanted=20)
    for level in (60, 61, 59, 62, 60.5, 58):
        make_reading(task, answers={"level": level})
    odd = make_reading(task, answers={"level": 118})
    page = reviewer.see("review")
    assert page.text.count("median is") == 1
    unseen = make_reading(task, answers={"level": 60})

    reviewer.press(
        "review",
        query="flagged=false",
        approve="ticked",
        all_up_to=page.context["all_rows"]["newest"],
    )

    assert set(campaign.readings.filter(state="submitted")) == {odd, unseen}
    (flagged,) = reviewer.api("get", "readings", {"flagged": "true"}).json()["results"]
    assert (flagged["id"], flagged["outliers"]) == (odd.pk, ["level"])


def test_an_author_is_blocked_without_being_shown(reviewer, campaign):
    workers = [make_worker(campaign) for _ in range(3)]
    first, second, _ = (make_reading(make_task(campaign), worker) for worker in workers)
    before = reviewer.api("get", "readings").json()

    page = reviewer.press("review", block=first.pk)
    reviewer.api("post", f"readings/{second.pk}/block")

    assert [fresh(worker).blocked for worker in workers] == [True, True, False]
    assert workers[0].pseudonym not in page.text
    assert reviewer.api("get", "readings").json() == before


def test_photos_are_shown_with_their_labels(reviewer, campaign):
    reading = make_reading(make_task(campaign), photos={"view": jpeg()})
    Reading.objects.update(labels={"view": "lorry"})
    address = reviewer.address("photo", reading.photos.get().pk)
    page = reviewer.see("review").text
    assert address in page
    assert "lorry" in page

    (listed,) = reviewer.api("get", "readings").json()["results"]
    by_api = reviewer.client.get(listed["photos"]["view"], HTTP_ACCEPT="image/jpeg")
    for response in (reviewer.web.get(address), by_api):
        assert response.getvalue().startswith(b"\xff\xd8")
        assert "private" in response["Cache-Control"]


def test_only_an_owner_pays_for_surplus(owner, reviewer, campaign):
    late = bare_reading(make_task(campaign), state="surplus")
    late.save()
    body = {"verdict": "pay", "ids": [late.pk]}
    assert reviewer.api("post", "readings/review", body).status_code == 403
    assert reviewer.press("review", query="state=surplus", pay=late.pk).status_code == 403
    assert owner.api("post", "readings/review", body).status_code == 200


def test_the_payout_file_has_one_row_for_each_claim_code_and_pays_once(owner, campaign):
    busy, other = make_worker(campaign), make_worker(campaign)
    for worker, reward in [(busy, "0.10"), (busy, "0.20"), (other, "5")]:
        make_reading(make_task(campaign, reward=Decimal(reward)), worker)
    owner.api("post", "readings/review", {"verdict": "approve", "where": {}})
    make_reading(make_task(campaign), other)
    assert owner.api("get", "ledger").json()["owed"] == "5.30"

    assert owner.api("get", "ledger").json()["payable"] == "0.00"
    assert owner.api("post", "payouts").status_code == 409
    assert "is carried over" in owner.press("money").text

    payout = owner.api("post", "payouts", {"everything": True}).json()

    file = owner.api("get", f"payouts/{payout['id']}.csv", HTTP_ACCEPT="text/csv").content
    assert file == owner.see("payout-file", payout["id"]).content
    header, *rows = csv.reader(file.decode("utf-8-sig").splitlines())
    assert header == ["claim_code", "amount", "currency"]
    assert rows == sorted(
        [[busy.account.claim_code, "0.30", "EUR"], [other.account.claim_code, "5.00", "EUR"]]
    )
    again = owner.api("post", "payouts")
    assert (again.status_code, faults(again)) == (409, [])
    assert "Nothing is owed" in owner.press("money").text
    totals = owner.api("get", "ledger").json()
    assert (totals["reserved"], totals["owed"], totals["paid_out"]) == ("5.00", "0.00", "5.30")


def test_a_label_is_shown_though_its_photo_stayed_on_the_phone(owner, campaign):
    photo = next(field for field in campaign.current_form().fields if field["type"] == "photo")
    make_reading(make_task(campaign))
    campaign.readings.update(labels={photo["key"]: "pothole"})
    assert "pothole" in owner.see("review").text
