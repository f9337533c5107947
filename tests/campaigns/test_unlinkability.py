"""Plays an operator who reads the database's files, and a backup, after a purge or an erasure."""

import random
import re
import uuid
from decimal import Decimal

import pytest
from django.apps import apps
from django.db import connection
from scipy.stats import spearmanr

from crowdveil.accounts.models import AuditEntry, Receipt
from crowdveil.campaigns import retention
from crowdveil.campaigns.erasure.readings import delete_reading
from crowdveil.campaigns.models import Account, JoinCode, Reading, Worker
from crowdveil.campaigns.money import payouts
from crowdveil.campaigns.readings import review
from crowdveil.campaigns.readings.submissions import submit_reading
from crowdveil.campaigns.workers import blocking, enrolment, join_codes
from crowdveil.campaigns.workers.own_data import earnings
from crowdveil.core.problems import Code
from crowdveil.core.tokens import new_code, new_token
from tests.dashboard.people import Publisher
from tests.support.bookings import book, period
from tests.support.books import assert_books_balance
from tests.support.factories import (
    advance,
    fresh,
    make_campaign,
    make_offer,
    make_reading,
    make_task,
    make_worker,
    set_clock,
)
from tests.support.operator import backed_up_rows, stored_rows
from tests.support.racing import at_once
from tests.support.refusals import refused

pytestmark = [pytest.mark.django_db(transaction=True), pytest.mark.usefixtures("eager_jobs")]

CROWD = 36


def assert_tells_nothing(rows, truth):
    """No column's order may agree with `truth`, which has a number for each row.

    A rank correlation of 0.75 among 36 comes by chance about once in ten million tries.
    """
    assert len(rows) >= CROWD
    for column in rows[0]:
        values = [(type(row[column]).__name__, row[column]) for row in rows]
        if len(set(values)) > 1:
            ranks = [sorted(set(values)).index(value) for value in values]
            assert abs(spearmanr(ranks, truth).statistic) < 0.75, column


def take_a_reading(task, worker, by_choice):
    """Against an offer, or at a site that the worker chose with no signal."""
    if not by_choice:
        return make_reading(task, worker)
    content = {"reading_id": uuid.uuid4(), "form_version": 1, "answers": {}, "photos": {}}
    return submit_reading(worker=worker, task_id=task.pk, **content)[0]


def tables_that_lead_to_a_claim_code():
    """Every table, with its column for the account. A new one is found without being listed."""
    yield Account._meta.db_table, "id"
    for model in apps.get_models():
        for field in model._meta.fields:
            if field.related_model is Worker:
                assert not model.objects.exists(), f"{model} outlives the purge"
            if field.related_model is Account:
                yield model._meta.db_table, field.column


@pytest.mark.slow
@pytest.mark.parametrize("ending", ["erasure", "purge"])
@pytest.mark.parametrize("automatic", [False, True])
def test_no_order_ties_claim_codes_to_readings(ending, automatic, tmp_path):
    """Each worker joins, works and is approved before the next, so any order would tell all."""
    campaign, crew = set_clock(make_campaign(auto_approve=automatic, retention_days=30)), []
    for _ in range(CROWD):
        crew.append(make_worker(campaign))
        book(crew[-1], period(campaign, days=0.1))
        reading = take_a_reading(make_task(campaign), crew[-1], by_choice=len(crew) % 2)
        review.approve_readings(campaign=campaign, readings=Reading.objects.filter(pk=reading.pk))
        advance(campaign, hours=9)
    turn = {worker.account_id: number for number, worker in enumerate(crew)}
    if automatic:
        payouts.make_payout(campaign=campaign)

    advance(campaign, days=16)
    for worker in crew:  # in the same order again
        if ending == "erasure":
            enrolment.erase(worker=worker)
        else:
            advance(campaign, hours=10)
            retention.purge(fresh(campaign))

    assert Account.objects.count() == CROWD
    for table, column in tables_that_lead_to_a_claim_code():
        if stored_rows(table):
            for rows in (stored_rows(table), backed_up_rows(table, tmp_path)):
                assert_tells_nothing(rows, [turn[row[column]] for row in rows])
    assert fresh(campaign).spent == 5 * CROWD
    assert_books_balance(campaign)


def test_no_order_ties_an_invitations_label_to_its_account(tmp_path):
    campaign = make_campaign()
    codes = join_codes.invite_workers(campaign=campaign, count=CROWD, label="Named")
    random.Random(0).shuffle(codes)
    for code in codes:
        enrolment.join(code=code.code, token=new_token(), recovery_code=new_code(20))

    turn, table = {code.pk: number for number, code in enumerate(codes)}, JoinCode._meta.db_table
    for rows in (stored_rows(table), backed_up_rows(table, tmp_path)):
        assert_tells_nothing(rows, [turn[row["id"]] for row in rows])
    assert len({row["xmin"] for row in stored_rows(table)}) == 1
    assert JoinCode.objects.filter(used=True, label="Named").count() == CROWD


@pytest.mark.parametrize("reviewed", [False, True])
def test_nothing_marks_the_readings_of_an_author_who_left_or_was_blocked(reviewed):
    campaign = set_clock(make_campaign())
    crew = {name: make_worker(campaign) for name in ("stayed", "left", "blocked")}
    made = {name: [] for name in crew}
    for _ in range(3):
        for name, worker in crew.items():
            made[name].append(make_reading(make_task(campaign), worker))
    enrolment.erase(worker=crew["left"])
    blocking.block_author(reading=made["blocked"][0])
    if reviewed:
        review.approve_readings(campaign=campaign, readings=Reading.objects.all())
    advance(campaign, days=31)
    retention.purge(fresh(campaign))

    rows = stored_rows(Reading._meta.db_table)
    assert [row["id"] for row in rows] == sorted(row["id"] for row in rows)
    for column in rows[0].keys() - {"id", "uuid", "task_id", "place"}:
        assert len({str(row[column]) for row in rows}) == 1, column
    owed = [earnings(worker=crew[name]).owed for name in ("stayed", "blocked")]
    assert owed == [15, 15 if reviewed else 0]
    assert (fresh(campaign).reserved, fresh(campaign).spent) == (0, sum(owed))
    assert_books_balance(campaign)


@pytest.mark.parametrize("last", ["undo", "redo", "approve", "redo undo", "redo approve"])
@pytest.mark.slow
def test_no_change_of_verdict_marks_an_author_who_left_or_was_blocked(last):
    campaign = set_clock(make_campaign())
    crew = [make_worker(campaign) for _ in range(3)]
    made = [make_reading(make_task(campaign), worker) for worker in crew]
    reviewer = Publisher(campaign, "reviewer")

    def judge(verdict):
        body = {"verdict": verdict, "ids": [one.pk for one in made], "note": "Dark"}
        assert reviewer.api("post", "readings/review", body).json() == {"changed": 3}

    judge("approve")
    enrolment.erase(worker=crew[1])
    blocking.block_author(reading=made[2])
    for verdict in ("undo", "approve", "undo", "reject", *last.split()):
        judge(verdict)
    advance(campaign, days=31)
    retention.purge(fresh(campaign))

    rows = stored_rows(Reading._meta.db_table)
    for column in rows[0].keys() - {"id", "uuid", "task_id", "place"}:
        assert len({str(row[column]) for row in rows}) == 1, column
    assert_books_balance(campaign)


def test_a_redo_looks_the_same_whoever_does_it():
    campaign = set_clock(make_campaign())
    reviewer, authors = Publisher(campaign, "reviewer"), [make_worker(campaign) for _ in "12"]
    tasks = [make_task(campaign) for _ in authors]
    for task, author in zip(tasks, authors, strict=True):
        make_reading(task, author)
    reviewer.api("post", "readings/review", {"verdict": "redo", "where": {}, "note": "Dark"})
    advance(campaign, minutes=30)
    for task, worker in zip(tasks, (authors[0], make_worker(campaign)), strict=True):
        make_reading(task, worker)

    listed = reviewer.api("get", "readings").json()["results"]
    rows = list(Reading.objects.order_by("pk").values())
    shown_tasks = reviewer.api("get", "tasks").json()["results"]
    for one, other in (listed[:2], listed[2:], rows[:2], rows[2:], shown_tasks):
        differing = {name for name in one if one[name] != other[name]}
        assert differing <= {"id", "uuid", "key", "task", "task_id", "site"}


@pytest.mark.slow
def test_the_audit_log_does_not_say_which_reading_a_blocked_account_made(tmp_path):
    """Each author is blocked as their reading is rejected, by a colleague who does nothing else."""
    campaign = set_clock(make_campaign())
    for _ in range(CROWD):
        colleague, reading = Publisher(campaign, "reviewer"), make_reading(make_task(campaign))
        colleague.api("post", "readings/review", {"verdict": "reject", "ids": [reading.pk]})
        colleague.api("post", f"readings/{reading.pk}/block", headers={"Idempotency-Key": "1"})
    table = AuditEntry._meta.db_table
    written_in = {row["xmin"] for row in stored_rows(table)} - {0}
    assert AuditEntry.objects.filter(what="Blocked a worker.").exclude(user=None).count() == CROWD
    advance(campaign, days=31)
    retention.purge(fresh(campaign))

    for rows in (stored_rows(table), backed_up_rows(table, tmp_path)):
        blocks = [row for row in rows if row["what"] == "Blocked a worker."]
        assert len(blocks) == CROWD
        for column in blocks[0].keys() - {"id", "place"}:
            assert len({str(row[column]) for row in blocks}) == 1, column
        rejections = [row for row in rows if row not in blocks]
        in_turn = [int(re.search(r"\((\d+)\)", row["what"])[1]) for row in rejections]
        assert_tells_nothing([{"place": row["place"]} for row in rejections], in_turn)
    assert not written_in & {row["xmin"] for row in stored_rows(table)}
    assert not any(b"block" in bytes(one.answer) for one in Receipt.objects.all())


@pytest.mark.slow
def test_no_order_ties_claim_codes_to_readings_that_were_deleted():
    campaign = set_clock(make_campaign(auto_approve=True))
    crew = [make_worker(campaign) for _ in range(CROWD)]
    for reading in [make_reading(make_task(campaign), worker) for worker in crew]:
        delete_reading(campaign=campaign, reading_id=reading.pk)
    turn = {worker.account_id: number for number, worker in enumerate(crew)}
    for table, column in ((Account._meta.db_table, "id"), (Worker._meta.db_table, "account_id")):
        rows = [row | {"check_in_id": None} for row in stored_rows(table)]  # the purge's to take
        assert_tells_nothing(rows, [turn[row[column]] for row in rows])


def test_a_retry_is_still_told_from_a_clash_once_the_link_has_gone():
    campaign = set_clock(make_campaign())
    worker = make_worker(campaign)
    content = {"worker": worker, "reading_id": uuid.uuid4(), "form_version": 1, "photos": {}}
    first = make_offer(make_task(campaign), worker, accepted=True)
    reading, _ = submit_reading(offer_id=first.pk, answers={}, **content)
    advance(campaign, days=31)
    retention.purge(fresh(campaign))

    assert submit_reading(offer_id=first.pk, answers={}, **content) == (reading, False)
    second = make_offer(make_task(campaign), other := make_worker(campaign), accepted=True)
    with refused(Code.ID_REUSED):
        submit_reading(offer_id=second.pk, answers={}, **content | {"worker": other})


@pytest.mark.skipif(connection.vendor != "sqlite", reason="PostgreSQL has its own log")
def test_an_erased_workers_digests_are_in_no_file():
    campaign = make_campaign(auto_approve=True)
    worker = make_worker(campaign)
    make_reading(make_task(campaign, reward=Decimal(1)), worker)
    name = str(connection.settings_dict["NAME"])

    def files():
        return b"".join(open(name + ending, "rb").read() for ending in ("", "-wal"))  # noqa: PTH123

    assert worker.recovery_digest.encode() in files()
    enrolment.erase(worker=worker)
    assert worker.recovery_digest.encode() not in files()
    assert worker.token_digest.encode() not in files()


def test_recovering_during_an_erasure_or_a_purge_is_answered():
    campaign = set_clock(make_campaign())
    leaving, staying = [make_worker(campaign) for _ in range(4)], make_worker(campaign)

    def recover(worker):
        return lambda: earnings(
            worker=enrolment.recover(recovery_code=worker.recovery_code, token=new_token())
        )

    for worker in leaving:
        outcome, _ = at_once(recover(worker), lambda worker=worker: enrolment.erase(worker=worker))
        refusal = getattr(outcome, "code", None) in (Code.UNKNOWN_CODE, Code.NOT_AUTHENTICATED)
        assert refusal or outcome.owed == 0
    advance(campaign, days=31)
    outcome, _ = at_once(recover(staying), lambda: retention.purge(fresh(campaign)))
    assert outcome.claim_code == staying.account.claim_code
    assert fresh(staying).token_digest != staying.token_digest
