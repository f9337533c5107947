"""What a publisher confirms is what happens: with double clicks, reloads and two tabs."""

import re
from datetime import timedelta
from zoneinfo import available_timezones, reset_tzpath

import pytest

from crowdveil.accounts.models import Receipt
from crowdveil.campaigns.models import Campaign
from crowdveil.campaigns.readings import review
from crowdveil.campaigns.workers import enrolment, join_codes
from crowdveil.core.tokens import new_code, new_token
from crowdveil.dispatch import trials
from tests.dashboard.people import Publisher
from tests.dashboard.tabs import Tab, tab
from tests.support.factories import (
    advance,
    fresh,
    make_campaign,
    make_offer,
    make_reading,
    make_site,
    make_task,
)
from tests.support.racing import at_once

STALE = "changed after that page was opened"


def copied(response):
    return re.search(r'<input readonly value="([^"]+)"', response.text)[1]


def test_a_second_click_on_create_leads_to_the_same_campaign(owner):
    page = Tab(owner, "/campaigns/new/")
    first, second = (page.press("Create the campaign", name="Trees") for _ in range(2))
    assert Campaign.objects.filter(name="Trees").count() == 1
    assert first.redirect_chain == second.redirect_chain
    assert "not done a second time" in second.text


@pytest.mark.django_db(transaction=True)
def test_clicks_that_arrive_together_act_once():
    owner = Publisher(make_campaign(), "owner")
    page = tab(owner, "workers")
    answers = at_once(*[lambda: page.press("Make invitations", count=3)] * 4)
    assert [answer.status_code for answer in answers] == [200] * 4
    assert owner.campaign.join_codes.count() == 3


def test_the_same_from_a_page_opened_anew_is_done_again(owner, campaign):
    for _ in range(2):
        tab(owner, "workers").press("Make invitations")
    assert campaign.join_codes.count() == 2


def test_going_back_twice_by_a_slip_goes_back_once(owner, campaign):
    owner.press("policy", use="greedy")
    page, older = tab(owner, "policy"), tab(owner, "policy")
    page.press("Go back to planner")
    page.press("Go back to planner")
    assert STALE in older.press("Go back to planner").text
    assert fresh(campaign).policy == "planner"


def test_a_reload_shows_the_same_secret_and_no_table_holds_it(owner, campaign):
    account, team = Tab(owner, "/account/"), tab(owner, "team")
    keys = {copied(account.press("Make a key", name="Sync")) for _ in range(2)}
    links = {copied(team.press("Invite", email="new@example.org")) for _ in range(2)}
    assert len(keys) == len(links) == owner.user.api_keys.filter(name="Sync").count() == 1
    assert owner.web.get(link := links.pop()).status_code == 200
    stored = str([(one.name, one.fingerprint, bytes(one.answer)) for one in Receipt.objects.all()])
    assert keys.pop() not in stored
    assert link.split("/")[-2] not in stored


def test_a_refused_submit_can_be_sent_again_once_it_would_work(owner, campaign):
    page = tab(owner, "team")
    assert "needs an owner" in page.press("Change", role="viewer").text
    Publisher(campaign, "owner")
    page.press("Change", role="viewer")
    assert fresh(owner.membership).role == "viewer"


def test_an_older_tab_does_not_revoke_the_posters_link(owner, campaign):
    older = tab(owner, "workers")
    tab(owner, "workers").press("Make a join link")
    printed = join_codes.public_code(campaign)
    assert STALE in older.press("Make a join link").text
    assert join_codes.public_code(campaign) == printed
    tab(owner, "workers").press("Replace")
    assert join_codes.public_code(campaign) != printed


def test_settings_from_an_older_tab_save_only_what_was_edited(owner, campaign):
    owner.api("patch", "", {"description": "Two\nlines", "default_opens": "07:30:15"})
    older = tab(owner, "settings")
    newer = {"budget": "50", "least_privacy": "strong", "auto_approve": "on", "description": "New"}
    tab(owner, "settings").press("Save the settings", **newer)
    older.press("Save the settings", name="Renamed")
    saved = fresh(campaign)
    assert (saved.name, saved.budget, saved.least_privacy) == ("Renamed", 50, "strong")
    assert (saved.auto_approve, saved.description, saved.default_opens.second) == (True, "New", 15)


def test_a_setting_edited_in_both_tabs_is_replaced_only_knowingly(owner, campaign):
    older = tab(owner, "settings")
    tab(owner, "settings").press("Save the settings", budget="50", least_privacy="strong")
    refusal = older.press("Save the settings", budget="70", name="Renamed")
    assert "This became “50.00” after you opened the page" in refusal.text
    assert (fresh(campaign).budget, fresh(campaign).name) == (50, campaign.name)
    older.show(refusal).press("Save the settings")
    saved = fresh(campaign)
    assert (saved.budget, saved.name, saved.least_privacy) == (70, "Renamed", "strong")


def test_a_payout_is_refused_if_more_is_owed_than_was_shown(owner, campaign):
    def approve():
        make_reading(make_task(campaign))
        review.approve_readings(campaign=campaign, readings=campaign.readings.all())

    approve()
    page = tab(owner, "money")
    approve()
    assert "no payout was made" in page.press("Pay everything now").text
    body = {"everything": True, "expected": "5.00"}
    assert owner.api("post", "payouts", body).status_code == 409
    assert owner.api("post", "payouts", body | {"expected": "10.00"}).json()["total"] == "10.00"


def test_an_older_pause_does_not_reopen_a_closed_campaign(owner, campaign):
    older = tab(owner, "overview")
    tab(owner, "overview").press("Close")
    assert STALE in older.press("Pause").text
    assert fresh(campaign).state == "closed"


def test_an_older_task_page_does_not_undo_a_newer_price(owner, campaign):
    task = make_task(campaign)
    older = tab(owner, "task", task.pk)
    tab(owner, "task", task.pk).press("Reprice", reward="9")
    assert STALE in older.press("Reprice", reward="6").text
    older.press("Prioritise", priority="2")
    assert (fresh(task).reward, fresh(task).priority) == (9, 2)


def test_an_older_team_page_does_not_undo_a_newer_role(campaign):
    colleague, owner = Publisher(campaign, "viewer"), Publisher(campaign, "owner")
    older = tab(owner, "team")
    tab(owner, "team").press("Change", role="owner")
    assert STALE in older.press("Change", role="reviewer").text
    assert fresh(colleague.membership).role == "owner"


def test_taking_all_is_refused_if_other_rows_match_now(owner, campaign):
    site = make_site(campaign)
    tasks = [make_task(campaign, site) for _ in range(52)]
    campaign.tasks.filter(pk=tasks[0].pk).update(waiting=True)
    older, change = tab(owner, "tasks", query="?state=open"), {"all_up_to": tasks[-1].pk}
    campaign.tasks.update(waiting=False)
    assert STALE in older.press("Apply", action="cancel", **change).text
    newer = tab(owner, "tasks", query="?state=open")
    make_task(campaign, site)
    assert "52 tasks cancelled" in newer.press("Apply", action="cancel", **change).text


@pytest.mark.parametrize("ending", ["removed", "demoted", "suspended"])
def test_an_owner_cannot_come_back_by_their_own_invitation(owner, campaign, ending):
    leaver = Publisher(campaign, "owner")
    invitation = {"email": "second@example.org", "role": "owner"}
    link = leaver.api("post", "colleagues", invitation).json()["link"]
    kept = owner.api("post", "colleagues", invitation | {"email": "a@example.org"}).json()["link"]
    if ending == "suspended":
        type(leaver.user).objects.filter(pk=leaver.user.pk).update(is_active=False)
    elif ending == "demoted":
        owner.api("put", f"members/{leaver.membership.pk}", {"role": "viewer"})
    else:
        owner.api("delete", f"members/{leaver.membership.pk}")
    assert leaver.web.post(link).status_code == 404
    assert owner.web.get(kept).status_code == 200


def test_revoking_what_was_used_says_so(owner, campaign):
    (code,) = join_codes.invite_workers(campaign=campaign, count=1)
    link = owner.api("post", "colleagues", {"email": "a@example.org", "role": "viewer"}).json()
    workers, team = tab(owner, "workers"), tab(owner, "team")
    enrolment.join(code=code.code, token=new_token(), recovery_code=new_code(20))
    Publisher(make_campaign(), "owner").web.post(link["link"])
    assert "has been used" in workers.press("Revoke").text
    assert owner.api("delete", f"invitations/{code.pk}").status_code == 409
    assert "already been used" in team.press("Withdraw").text


def test_rejecting_asks_first_and_a_bulk_undo_says_what_it_could_not_do(reviewer, campaign):
    readings = [make_reading(make_task(campaign)) for _ in range(2)]
    (reject, _) = (
        one for one in tab(reviewer, "review").buttons if one["text"].strip() == "Reject"
    )
    assert reject["data-asks"].startswith("Reject this reading?")
    ids = [reading.pk for reading in readings]
    reviewer.press("review", reject="ticked", ids=ids)
    make_offer(readings[0].task, accepted=True)
    told = reviewer.press("review", query="state=rejected", approve="ticked", ids=ids).text
    assert "1 reading approved" in told
    assert "1 could not be approved" in told


def test_during_a_trial_every_page_names_the_days_policy(owner, campaign):
    make_task(campaign)
    trials.start_trial(campaign=campaign, policies=["greedy", "matching"], exploration=0)
    drawn = trials.draw_at(campaign, campaign.now()).policy
    for name in ("overview", "live", "policy"):
        assert f"{drawn}, on trial" in owner.see(name).text
    assert "In use" not in owner.see("policy").text


@pytest.mark.parametrize("state", ["closed", "paused"])
def test_a_window_that_passes_with_no_rounds_is_not_counted_as_open(owner, campaign, state):
    task = make_task(campaign)
    owner.api("patch", "", {"state": state})
    advance(campaign, hours=6)
    assert owner.api("get", "status").json()["tasks"]["missed"] == 1
    assert "Change this task" not in owner.see("task", task.pk).text


def test_a_closed_campaign_offers_no_button_that_would_do_nothing(owner, campaign):
    task = make_task(campaign, closes_at=campaign.now() + timedelta(days=9))
    make_reading(task)
    owner.api("patch", "", {"state": "closed"})
    assert "Apply" not in owner.see("tasks").text
    assert "Change this task" not in owner.see("task", task.pk).text
    assert "offered again" not in owner.see("review").text


@pytest.mark.parametrize(
    ("typed", "name"),
    [
        ("öster", "Österreich"),
        ("ÖSTER", "O\u0308sterreich"),
        ("οδοσ", "ΟΔΟΣ"),
        ("ул. (м", "УЛ. (Мира)"),
    ],
)
def test_a_search_finds_any_letter_case(owner, campaign, typed, name):
    for each in (name, "Elsewhere"):
        make_task(campaign, make_site(campaign, name=each))
    found = owner.api("get", "tasks", {"search": typed}).json()["results"]
    assert [task["site"]["name"] for task in found] == [name]


def test_a_state_tab_keeps_the_filter_and_counts_within_it(owner, campaign):
    for name in ("Mill", "Mill", "Pond"):
        reading = make_reading(make_task(campaign, make_site(campaign, name=name)))
    text = owner.see("tasks", search="mill").text
    assert '<a href="?search=mill&amp;state=done">Done <span class="muted">2<' in text
    assert (
        f"?task={reading.task_id}&amp;state=rejected"
        in owner.see("review", task=reading.task_id).text
    )


def test_browsers_older_names_for_zones_are_known_with_no_zones_on_the_system():
    reset_tzpath([])
    try:
        assert {"Asia/Calcutta", "Europe/Kiev"} <= available_timezones()
    finally:
        reset_tzpath()


def test_the_advanced_pages_are_under_one_heading(owner):
    title, links = owner.see("overview").context["sections"][-1]
    assert (title, [link.title for link in links]) == (
        "Advanced",
        ["Rounds", "Policy", "What if", "Edge"],
    )
