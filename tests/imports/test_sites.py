"""What an import does to sites: their attributes, their names, and where they lie."""

import re

import pytest
from django.urls import reverse

from crowdveil.campaigns.attributes import names_of
from crowdveil.campaigns.models import Subscription
from crowdveil.campaigns.tasks.moving import correct_site
from crowdveil.campaigns.tasks.rescheduling import postpone_tasks
from crowdveil.imports.grid import cover
from tests.imports.test_imports import confirm, upload
from tests.support.factories import make_offer, make_reading, make_site, make_task


def stored(campaign):
    return list(campaign.sites.order_by("pk").values_list("name", "attributes"))


@pytest.mark.parametrize("first", ["id", "bay"], ids=["with ids", "without"])
def test_importing_again_updates_names_and_attributes_and_says_so(api, campaign, first):
    confirm(
        api,
        upload(
            api,
            f"{first},name,lat,lon,side,owner,old\n1,Mil,48.87,2.33,N,Town,x\n2,Weir,48.88,2.34,S,,",
        ),
    )
    text = f"{first},name,lat,lon,side,owner\n1,Mill,48.87,2.33,N,\n2,Weir,48.88,2.34,W,"
    draft = upload(api, text)
    assert draft["preview"]["notes"] == [
        "Existing sites that get a new name: 1 ('Mil' becomes 'Mill').",
        "Existing sites that get new attributes: 2 (owner at 'Mill' from 'Town' to nothing; "
        "side at 'Weir' from 'S' to 'W').",
    ]
    result = confirm(api, draft)["result"]
    assert (result["created"], result["new_names"], result["new_attributes"]) == (0, 1, 2)
    assert [
        (name, own["side"], own.get("owner"), own.get("old")) for name, own in stored(campaign)
    ] == [("Mill", "N", None, "x"), ("Weir", "W", None, None)]
    assert names_of(campaign)[-3:] == ["side", "owner", "old"]
    again = upload(api, text)["preview"]
    assert (again["notes"], again["summary"]["tasks"]) == ([], 0)


def test_a_second_site_at_one_place_renames_nothing(api, campaign):
    confirm(api, upload(api, "name,lat,lon\nInlet,48.87,2.33"))
    confirm(api, upload(api, "name,lat,lon\nOutlet,48.87,2.33\nInlet,48.87,2.33"))
    api("post", "tasks/bulk", {"tasks": [{"name": "Gauge", "lat": 48.87, "lon": 2.33}]})
    assert [name for name, _ in stored(campaign)] == ["Inlet", "Outlet", "Gauge"]


def test_rows_of_one_site_give_it_all_their_values(api, campaign):
    text = "name,lat,lon,date,team\nMill,48.87,2.33,2027-03-27,Red\nMill,48.87,2.33,2027-03-28,Blue"
    draft = upload(api, text)
    assert "get every value: 1." in draft["preview"]["notes"][0]
    assert confirm(api, draft)["result"]["created"] == 2
    assert stored(campaign) == [("Mill", {"team": "Red; Blue"})]


def test_bulk_items_set_only_the_attributes_that_they_give(api, campaign):
    mill, weir = ({"id": name, "lat": 48.87, "lon": 2.33} for name in ("mill", "weir"))
    api(
        "post",
        "tasks/bulk",
        {"tasks": [x | {"attributes": {"a": "1", "b": "2"}} for x in (mill, weir)]},
    )
    api("post", "tasks/bulk", {"tasks": [mill | {"attributes": {"a": "", "c": "3"}}, weir]})
    assert [own for _, own in stored(campaign)] == [{"b": "2", "c": "3"}, {"a": "1", "b": "2"}]


def test_repeated_rows_are_not_called_already_there(api, client, campaign):
    draft = upload(api, "name,lat,lon\n" + "Mill,48.87,2.33\n" * 3)
    address = reverse("dashboard:import", args=[campaign.pk, draft["id"]])
    before = client.get(address).text
    confirm(api, draft)
    after = client.get(address).text
    assert "2 tasks repeat an earlier row" in before
    assert "2 repeated an earlier row" in after
    assert "already there" not in before + after


def test_hours_that_have_passed_are_no_problem_once_there_is_a_later_day(api, client, campaign):
    draft = upload(api, "lat,lon,opens,closes\n48.87,2.33,04:00,05:00")
    page = client.get(reverse("dashboard:import", args=[campaign.pk, draft["id"]])).text
    outside, summary = page.split('id="summary"')
    assert "cannot be added" not in outside
    assert "choose a later last day" in summary
    changed = api("patch", f"imports/{draft['id']}", {"defaults": {"ends_on": "2027-03-27"}})
    assert changed.json()["preview"]["problems"] == []


def test_dates_that_have_all_passed_are_a_record_and_no_window(api, campaign):
    draft = upload(api, "name,lat,lon,date\nMill,48.87,2.33,2019-05-01")
    assert draft["preview"]["suggestions"][0]["answers"] == {"date": "4"}
    assert confirm(api, draft)["result"]["created"] == 1
    assert stored(campaign) == [("Mill", {"date": "2019-05-01"})]


@pytest.mark.parametrize(
    ("currency", "good", "bad"),
    [
        ("EUR", ["5 €", "EUR 5", "5"], ["£5.00", "500 JPY", "$5"]),
        ("CAD", ["$5", "CA$5"], ["US$5"]),
        ("PLN", ["5 zł"], ["5 kr"]),
        ("JPY", ["¥5", "5円"], ["5 €"]),
    ],
)
def test_a_reward_in_another_currency_is_a_problem(api, campaign, currency, good, bad):
    campaign.currency = currency
    campaign.save()
    draft = upload(api, "lat;lon;reward\n" + "\n".join(f"48.8;2.3;{x}" for x in good + bad))
    assert [x.split(": ")[1] for x in draft["preview"]["problems"]] == [
        f"reward {x!r} is not in {currency}." for x in bad
    ]
    assert upload(api, "lat;lon;Reward (GBP)\n48.8;2.3;5")["preview"]["problem_count"] == 1


@pytest.mark.parametrize(
    ("text", "answers"),
    [
        (
            '{"type": "Feature", "properties": {"name": "A"}, '
            '"geometry": {"type": "Point", "coordinates": [48.87, 2.33]}}',
            {},
        ),
        ("name,lat,lon\nA,2.33,48.87", {}),
        ("name,wkt\nA,POINT (48.87 2.33)", {}),
        ("name,x,y\nA,5413315,450862", {"crs": "EPSG:32631"}),
    ],
)
def test_places_far_away_get_a_warning_and_a_swap_that_mends_it(api, campaign, text, answers):
    make_site(campaign, lat=48.8, lon=2.3)
    path = f"imports/{upload(api, text)['id']}"
    (warning,) = api("patch", path, {"answers": answers}).json()["preview"]["suggestions"]
    assert re.search(
        "km from the campaign's other sites and .* km from its time zone", warning["note"]
    )
    assert (
        api("patch", path, {"answers": warning["answers"]}).json()["preview"]["suggestions"] == []
    )
    api("post", f"{path}/confirm")
    assert campaign.sites.get(name="A").lat == pytest.approx(48.87, abs=0.01)


def test_far_places_that_no_swap_mends_only_get_the_warning(api):
    text = "name,lat,lon\nA,48.8,2.3\nB,43.3,5.4\nC,-33.9,18.4"
    (warning,) = upload(api, text)["preview"]["suggestions"]
    assert warning["note"].startswith("1 of the places, as in row 4, lie about 9,300 km")
    assert warning["answers"] == {}


def box(south, north, west, east):
    return [(south, west), (south, east), (north, east), (north, west)]


def test_a_grid_inside_a_larger_one_adds_no_site():
    inner, outer = (
        cover(box(*x), 250) for x in ((51.735, 51.748, -1.27, -1.24), (51.73, 51.78, -1.28, -1.23))
    )
    assert set(zip(inner.ids, inner.lon, strict=True)) < set(zip(outer.ids, outer.lon, strict=True))


def test_a_grid_keeps_the_stored_sites_of_a_lattice_that_is_shifted(api, campaign):
    corners = box(51.735, 51.748, -1.27, -1.24)
    rows = cover(corners, 250)
    for number, (lat, lon) in enumerate(zip(rows.lat, rows.lon, strict=True)):
        make_site(campaign, key=f"grid 250 m 1/{number}", lat=lat, lon=lon + 0.001)
    area = [{"lat": lat, "lon": lon} for lat, lon in corners]
    summary = api("post", "tasks/grid", {"area": area, "spacing_m": 250}).json()["preview"][
        "summary"
    ]
    assert (summary["sites"], summary["new_sites"]) == (len(rows), 0)


def test_only_what_was_shown_is_confirmed(api, campaign):
    draft = upload(api)
    current = api("patch", f"imports/{draft['id']}", {"defaults": {"reward": "9.00"}}).json()
    assert confirm(api, draft, digest=draft["preview"]["digest"])["status"] == 409
    assert not campaign.tasks.exists()
    assert confirm(api, draft, digest=current["preview"]["digest"])["result"]["created"] == 2


def test_a_reward_finer_than_the_currency_is_refused(api, campaign):
    campaign.currency = "JPY"
    campaign.save()
    draft = upload(api, "lat,lon,reward\n48.8,2.3,150.50\n48.9,2.3,150\n48.7,2.3,")
    (problem,) = draft["preview"]["problems"]
    assert problem.startswith("Row 2: the reward cannot be paid: JPY has no decimals")
    changed = api("patch", f"imports/{draft['id']}", {"defaults": {"reward": "0.50"}}).json()
    assert "JPY has no decimals" in changed["preview"]["refusal"]
    bulk = api("post", "tasks/bulk", {"tasks": [{"lat": 1, "lon": 2, "reward": "1.50"}]}).json()
    assert bulk["rejected"][0]["errors"][0]["field"] == "reward"


@pytest.mark.parametrize("first", ["id", "bay"], ids=["with ids", "without"])
def test_a_moved_site_is_found_by_the_old_file_and_by_a_mended_one(api, campaign, first):
    old, mended = (f"{first},name,lat,lon\n1,Mill,{lat},2.33" for lat in (48.87, 48.78))
    confirm(api, upload(api, old))
    tasks = campaign.tasks.count()
    correct_site(campaign=campaign, site_id=campaign.sites.get().pk, lat=48.78)
    for text in (old, mended):
        assert confirm(api, upload(api, text))["result"]["created"] == 0
        assert (campaign.sites.get().lat, campaign.tasks.count()) == (48.78, tasks)


@pytest.mark.parametrize(
    ("row", "in_feed", "told"), [("Mill,N", 1, ["site"]), ("Mil,S", 1, []), ("Mil,N", 0, [])]
)
def test_what_an_import_changes_reaches_workers_and_the_feed(api, campaign, row, in_feed, told):
    text = "id,lat,lon,name,side\n1,48.87,2.33,{}\n2,48.88,2.33,Weir,N"
    confirm(api, upload(api, text.format("Mil,N")))
    mill, weir = campaign.sites.order_by("pk")
    for site in (mill, weir):
        make_reading(make_task(campaign, site))
    worker = make_offer(make_task(campaign, mill), accepted=True).worker
    Subscription.objects.create(worker=worker, endpoint="https://push.invalid", service="")
    since = api("get", "readings", {"changed_since": "1970-01-01"}).json()["changed_until"]

    confirm(api, upload(api, text.format(row)))

    assert len(api("get", "readings", {"changed_since": since}).json()["results"]) == in_feed
    assert list(worker.notices.values_list("kind", flat=True)) == told
    assert campaign.sites.exclude(corrected_at=None).count() == len(told)


@pytest.mark.parametrize("ends", [["opens_at", "closes_at"], ["opens_at"], ["closes_at"]])
@pytest.mark.parametrize("skills", [[], ["ladder"]])
def test_a_rescheduled_task_is_found_by_its_old_window_and_by_its_new(api, campaign, ends, skills):
    def add(day):
        hours = {"opens_at": f"2027-03-{day}T09:00", "closes_at": f"2027-03-{day}T17:00"}
        row = {"name": "Mill", "lat": 48.87, "lon": 2.33, "skills": skills}
        body = {"tasks": [row | {end: hours[end] for end in ends}]}
        added = api("post", "tasks/bulk", body | {"defaults": {"ends_on": "2027-04-02"}}).json()
        return added["created"], added["accepted"][0]["tasks"]

    _, tasks = add(27)
    postpone_tasks(campaign=campaign, tasks=campaign.tasks.all(), days=2)
    assert [add(27), add(29), add(30)[0]] == [(0, tasks), (0, tasks), 1]


def test_a_rescheduled_task_that_was_cancelled_is_restored_once(api, campaign):
    text = "id,lat,lon,date\n1,48.87,2.33,2027-03-{}"
    confirm(api, upload(api, text.format(29)))
    postpone_tasks(campaign=campaign, tasks=campaign.tasks.all(), days=1)
    campaign.tasks.update(cancelled=True)
    created = []
    for restore in (False, True, True, False):
        draft = upload(api, text.format(30))
        api("patch", f"imports/{draft['id']}", {"restore_cancelled": restore})
        created.append(confirm(api, draft)["result"]["created"])
    assert created == [0, 1, 0, 0]
