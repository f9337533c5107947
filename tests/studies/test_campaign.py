"""Trials, the export and studies, on the real database."""

import json
import sys
import uuid
from dataclasses import replace
from datetime import timedelta

import numpy as np
import pytest

from assignment.offline import improve, support, what_if
from assignment.offline.replay import replay
from assignment.offline.transitions import behaviour_in
from assignment.policies import load_policy
from crowdveil import cli
from crowdveil.campaigns.offers import responding
from crowdveil.campaigns.policies import choose_policy
from crowdveil.campaigns.readings.submissions import submit_reading
from crowdveil.campaigns.workers import shifts
from crowdveil.dispatch import trials
from crowdveil.dispatch.rounds import run_round
from crowdveil.studies.export import read_log
from crowdveil.studies.folder import read_folder
from tests.dashboard.people import Publisher, faults
from tests.support import bookings
from tests.support.factories import (
    LAT,
    LON,
    advance,
    fresh,
    make_campaign,
    make_reading,
    make_task,
    make_worker,
    set_clock,
)


@pytest.fixture
def campaign(db):
    return set_clock(make_campaign(policy="ppo", auto_approve=True))


def play_day(campaign, crew, hours=2):
    """Each hour has three tasks, a round and their readings. Ends at the same time tomorrow."""
    begins = campaign.now()
    for worker in crew:
        point = {"lat_e3": round(1000 * LAT), "lon_e3": round(1000 * LON)}
        until = begins + timedelta(hours=hours)
        shifts.check_in(worker=worker, privacy="light", mode="bike", until=until, **point)
    for _ in range(hours):
        closes = campaign.now() + timedelta(minutes=30)
        for step in range(3):
            make_task(
                campaign, lat=LAT + step / 1000, published_at=campaign.now(), closes_at=closes
            )
        for worker in crew:
            responding.poll(worker=worker)
        run_round(campaign.pk)
        taken = [
            (worker, responding.accept(worker=worker, offer_id=offer.pk))
            for worker in crew
            for offer in responding.poll(worker=worker)
        ]
        advance(campaign, minutes=20)
        for worker, offer in taken:
            form = {"form_version": 1, "answers": {}, "photos": {}, "form_seconds": 200}
            submit_reading(worker=worker, offer_id=offer.pk, reading_id=uuid.uuid4(), **form)
        advance(campaign, minutes=40)
    set_clock(campaign, begins + timedelta(days=1))


@pytest.fixture
def study(owner, eager_jobs, django_capture_on_commit_callbacks):
    """Asks through the API, lets the job run, and gives the study."""

    def ask(kind, **body):
        with django_capture_on_commit_callbacks(execute=True):
            response = owner.api("post", f"studies/{kind}", body, format="json")
        assert response.status_code == 202
        return owner.api("get", f"studies/{response.json()['id']}").json()

    return ask


@pytest.fixture
def command(monkeypatch, capsys):
    def run(*arguments):
        monkeypatch.setattr(sys, "argv", ["crowdveil", *map(str, arguments)])
        return cli.main(), "".join(capsys.readouterr())

    return run


@pytest.mark.slow
def test_from_a_trial_to_a_promotion_and_back(
    campaign, owner, study, command, monkeypatch, tmp_path
):
    # A campaign this small stands in for a week or two.
    monkeypatch.setattr(support, "LEAST_READINGS", 6)
    monkeypatch.setattr(what_if, "DRAWS", 2)
    few = {"LEAST_DAYS": 3, "LEAST_PERIODS": 6, "LEAST_PRICED": 0, "REPLAYS": 3}
    for name, value in few.items():
        monkeypatch.setattr(improve, name, value)
    owner.press("what-if", start="start", policies=["ppo", "planner"], explore="on")
    crew = [make_worker(campaign, on_shift=False) for _ in range(3)]
    for _ in range(6):
        play_day(campaign, crew)

    log = read_log(campaign)
    assert sorted(day.draw.policy for day in log.days) == ["planner"] * 3 + ["ppo"] * 3
    assert sum(len(day.readings.task) for day in log.days) == campaign.readings.count() > 20
    explored = [day for day in log.days if day.draw.exploration]
    seen, meant = behaviour_in(explored)
    assert np.allclose(meant, load_policy("ppo").act(seen), atol=1e-4)
    assert not np.allclose(meant[0], explored[0].rounds.action[0], atol=0.1)

    asked = study("what-if", crew=0.1, privacy="strong")
    coverage = asked["result"]["answer"]["outcomes"][0]
    assert coverage["what_if"]["mean"] < coverage["as_logged"]["mean"]
    assert "sampled around the noisy ones" in owner.see("study", asked["id"]).text

    assert command("export-logs", campaign.pk, "--out", tmp_path / "logs")[0] == 0
    status, printed = command("what-if", tmp_path / "logs", "--crew", 0.1, "--privacy", "strong")
    assert status == 0
    assert f"{100 * coverage['what_if']['mean']:.1f} (" in printed
    status, printed = command("improve", tmp_path / "logs", "--out", tmp_path / "new", "--json")
    assert json.loads(printed)["days"] == 3
    load_policy("ppo", (tmp_path / "new").read_bytes())

    improved = study("improve")
    version = improved["result"]["candidate"]["version"]
    assert fresh(campaign).policy_version is None  # nothing is promoted by itself
    page = owner.see("study", improved["id"]).text
    assert f"{improved['result']['candidate']['rule_gain']['mean']:+.1f}%</strong>95%" in page
    owner.press("study", improved["id"], promote="promote")
    play_day(campaign, crew, hours=1)
    assert campaign.rounds.latest("at").version == version
    owner.press("policy", back="back")
    play_day(campaign, crew, hours=1)
    assert campaign.rounds.latest("at").version == load_policy("ppo").version != version
    assert [day.draw.policy for day in read_log(campaign).days[-2:]] == [f"ppo {version}", "ppo"]


def test_logs_from_one_policy_get_an_explanation_and_no_number(campaign, owner, study):
    play_day(campaign, [make_worker(campaign)], hours=1)
    asked = study("what-if", policy="greedy")
    assert list(asked["result"]) == ["refusal"]
    assert "The logs come from one policy, ppo" in owner.see("study", asked["id"]).text
    assert "exploration" in study("improve")["result"]["refusal"]["why"]
    assert not campaign.policy_versions.exists()


def test_a_trial_gets_only_whole_days(campaign):
    crew, begins = [make_worker(campaign)], campaign.now()
    play_day(campaign, crew, hours=1)
    set_clock(campaign, begins + timedelta(hours=2))
    trial = trials.start_trial(campaign=campaign, policies=["greedy", "favour-bike"], exploration=0)
    play_day(campaign, crew, hours=1)  # the rest of a day that has had rounds
    play_day(campaign, crew, hours=1)
    play_day(campaign, crew, hours=1)
    set_clock(campaign, campaign.now() - timedelta(hours=22))
    choose_policy(campaign=campaign, name="ppo")  # the same as before the trial, and still ends it
    play_day(campaign, crew, hours=1)
    assert [day.draw.trial for day in read_log(campaign).days] == [0, trial.pk, 0]


def test_the_export_names_nobody_and_links_no_shift_to_a_task(campaign, command, tmp_path):
    worker, task = make_worker(campaign), make_task(campaign, lat=LAT + 0.00437)
    make_task(campaign)
    make_reading(task, worker)
    advance(campaign, hours=1)
    until = campaign.now() + timedelta(hours=5)
    shifts.check_in(
        worker=worker, lat_e3=None, lon_e3=None, privacy="light", mode="bike", until=until
    )
    run_round(campaign.pk)
    advance(campaign, hours=2)
    shifts.end_shift(worker=worker)
    assert "no day" in command("export-logs", campaign.pk, "--out", tmp_path / "logs")[1]
    advance(campaign, days=1)

    status, printed = command("export-logs", campaign.pk, "--out", tmp_path / "logs")
    assert (status, "delete it by 2030-06-10" in printed) == (0, True)
    text = "".join(file.read_text() for file in tmp_path.rglob("*.*"))
    assert worker.pseudonym not in text
    crew = read_log(campaign).days[0].scenario.workers
    assert crew.lat.tolist() == [LAT, LAT]  # the second began at the task's site
    assert sorted(crew.end - crew.start) == [3600, 7200]  # as worked, not as planned
    advance(campaign, days=campaign.retention_days - 1)
    assert read_log(campaign).days == []  # even if the purge is late


def test_a_booked_shift_is_replayed_with_an_outing(campaign, command, tmp_path):
    bookings.tasks_on(campaign, 4)
    bookings.accepted(make_worker(campaign, on_shift=False))
    set_clock(campaign, bookings.period(campaign)[0])
    make_task(campaign)
    make_worker(campaign)
    run_round(campaign.pk)
    advance(campaign, days=1)
    assert command("export-logs", campaign.pk, "--out", tmp_path / "logs")[0] == 0
    day = read_folder(tmp_path / "logs").days[-1]
    assert sorted(day.scenario.workers.is_booked) == [False, True]
    assert replay(replace(day, decline_rate=0), load_policy("ppo"), 0)[0] >= 0.8


@pytest.mark.parametrize(
    ("method", "path", "body", "field"),
    [
        ("put", "trial", {"policies": ["planner"], "exploration": 0.5}, "policies"),
        ("put", "trial", {"policies": ["ppo", "ppo 123"]}, "policies"),
        ("put", "trial", {"policies": ["ppo"], "exploration": 9}, "exploration"),
        ("post", "studies/what-if", {"crew": 1000}, "crew"),
        ("post", "studies/what-if", {"policy": "ppo 123"}, "policy"),
        ("post", "studies/what-if", {"privacy": "total"}, "privacy"),
    ],
)
def test_bad_input_names_its_field(owner, method, path, body, field):
    assert faults(owner.api(method, path, body, format="json")) == [field]


def test_one_study_runs_at_a_time_and_belongs_to_its_campaign(owner):
    first = owner.api("post", "studies/improve").json()["id"]
    assert owner.api("post", "studies/improve").json()["id"] == first
    assert owner.api("post", "studies/what-if", {}, format="json").status_code == 409
    stranger = Publisher(make_campaign(), "owner")
    assert stranger.api("delete", f"studies/{first}").status_code == 404
    assert stranger.web.get(stranger.address("study", first)).status_code == 404
    assert "Waiting for its turn" in owner.see("study", first).text
    owner.press("study", first, delete="delete")
    assert "What if: 2 times the crew" in owner.press("what-if", ask="ask", crew=2).text
