"""SQL that is written out gives what the ORM gives."""

import sys
import uuid
from datetime import UTC, date, datetime, time, timedelta
from decimal import Decimal
from inspect import signature

import pytest
from django.db import IntegrityError, connection, models, transaction
from django.db.models import Exists, Model, OuterRef, Subquery
from django.db.models.functions import Greatest
from django.test.utils import isolate_apps

import crowdveil.urls  # noqa: F401 (so that every query exists)
from crowdveil.campaigns import schedule
from crowdveil.campaigns.models import CheckIn, FormVersion, Lease, Offer, Task, Worker
from crowdveil.campaigns.offers import responding
from crowdveil.campaigns.readings import submissions
from crowdveil.campaigns.workers import enrolment, shifts
from crowdveil.core.db.sql import Select, execute, insert_columns, update_each
from tests.support.factories import make_campaign, make_offer, make_site, make_task, make_worker


def by_token(token_digest):
    workers = Worker.objects.filter(token_digest=token_digest)
    open_offers = Offer.objects.filter(worker=OuterRef("pk"), ended_at=None)
    workers = workers.annotate(may_have_offers=Exists(open_offers))
    return workers.select_related("campaign", "check_in")


def open_offers(worker_id, now):
    forms = FormVersion.objects.filter(campaign=OuterRef("campaign")).order_by("-version")
    site = [
        f"task__site__{name}"
        for name in ("key", "name", "instructions", "attributes", "lat", "lon", "code")
    ]
    return (
        Offer.objects.filter(worker=worker_id, ended_at=None, expires_at__gte=now)
        .select_related("task__site")
        .only(*(field.name for field in Offer._meta.concrete_fields), "task__duration_s", *site)
        .annotate(form_version=Subquery(forms.values("version")[:1]))
        .order_by("starts_at", "pk")
    )


def own_offer(worker_id, offer_id):
    offers = Offer.objects.filter(pk=offer_id, worker=worker_id)
    return offers.select_related("task__site", "check_in")


def with_shift(worker_id, unanswered):
    offers = Offer.objects.filter(worker=worker_id, ended_at=None, state=unanswered)
    workers = Worker.objects.filter(pk=worker_id).select_related("check_in").only("check_in")
    return workers.annotate(has_unanswered=Exists(offers))


def form(campaign_id, version):
    return FormVersion.objects.filter(campaign=campaign_id, version=version)


BY_THE_ORM = {
    enrolment._by_token: by_token,
    responding._open_offers: open_offers,
    responding._own_offer: own_offer,
    shifts._with_shift: with_shift,
    submissions._form: form,
}


def every_select():
    ours = [module for name, module in sys.modules.items() if name.startswith("crowdveil.")]
    found = {
        name: each for module in ours for name, each in vars(module).items() if type(each) is Select
    }
    assert found
    return pytest.mark.parametrize(
        "query", [found[name] for name in sorted(found)], ids=sorted(found)
    )


@pytest.fixture
def callers(campaign):
    """Arguments by name, for workers who share nothing. The last is idle and off shift."""
    callers = []
    for where in (campaign, make_campaign(budget="99.10"), make_campaign()):
        worker = make_worker(where, skills=["meter"], cost_per_km=0.25)
        make_offer(make_task(where, reward=2), worker, starts_in=timedelta(minutes=9))
        offer = make_offer(make_task(where), worker, accepted=True)
        overdue = make_offer(make_task(where), worker)
        Offer.objects.filter(pk=overdue.pk).update(expires_at=where.now())
        where.forms.create(version=2 + len(callers), fields=[])
        callers.append(
            {
                "campaign_id": where.pk,
                "worker_id": worker.pk,
                "token_digest": worker.token_digest,
                "offer_id": offer.pk,
                "now": where.now() + timedelta(seconds=1, microseconds=7),
                "version": 1,
                "unanswered": "offered",
            }
        )
    shifts.end_shift(worker=worker)
    worker.check_ins.all().delete()
    return callers


def contents(value, seen=(), extra=()):
    """A model's loaded values with their types, and those of the models that came with it."""
    if not isinstance(value, Model):
        return type(value), str(value)
    state = value._state
    related = {name: row for name, row in state.fields_cache.items() if row not in seen}
    loaded = {name: each for name, each in vars(value).items() if name != "_state"} | related
    loaded |= {name: int(loaded[name]) for name in extra}  # SQLite has no type for truth
    inner = {name: contents(each, (*seen, value)) for name, each in loaded.items()}
    return type(value), state.db, state.adding, inner


def rows_after(change):
    with transaction.atomic():
        change()
        rows = [list(model.objects.order_by("pk").values()) for model in (CheckIn, Worker)]
        transaction.set_rollback(True)
    return rows


@every_select()
def test_a_select_gives_the_models_that_the_orm_gives(query, callers):
    build, found = BY_THE_ORM[query], 0
    strangers = [callers[0] | {"worker_id": callers[1]["worker_id"], "token_digest": "it's %s"}]
    for caller in callers + strangers:
        given = {name: caller[name] for name in signature(build).parameters}
        expected = [contents(row, extra=query.extra) for row in build(**given)]
        assert [contents(row, extra=query.extra) for row in query(**given)] == expected
        found += bool(expected)
    assert found >= 2


@isolate_apps("crowdveil.campaigns")
def test_a_select_reads_any_common_kind_of_field(transactional_db):
    class Sample(Model):
        amount = models.DecimalField(max_digits=20, decimal_places=2, default=Decimal("1.10"))
        token = models.UUIDField(default=uuid.uuid4, db_column="order")
        moment = models.DateTimeField(default=datetime(2027, 1, 2, 3, 4, 5, 6, UTC))
        day = models.DateField(default=date(2027, 1, 2))
        hour = models.TimeField(default=time(8))
        flag = models.BooleanField(default=True)
        content = models.BinaryField(default=b"%s")
        document = models.JSONField(default=dict)
        twice = models.GeneratedField(
            expression=models.F("amount") * 2,
            output_field=models.DecimalField(max_digits=20, decimal_places=2),
            db_persist=True,
        )

        class Meta:
            app_label = "campaigns"

        def __str__(self):
            return "A sample"

    with connection.schema_editor() as editor:
        editor.create_model(Sample)
    try:
        Sample.objects.create()
        (found,) = Select(Sample, "SELECT {columns} FROM campaigns_sample sample")()
        assert contents(found) == contents(Sample.objects.get())
    finally:
        with connection.schema_editor() as editor:
            editor.delete_model(Sample)


@pytest.mark.parametrize("hours", [-1, 0, 48])
def test_cutting_a_shift_short_changes_what_the_orm_changes(callers, hours):
    worker_id, now = callers[0]["worker_id"], callers[0]["now"] + timedelta(hours=hours)
    unfinished = CheckIn.objects.filter(worker=worker_id, ends_at__gt=now)
    expected = rows_after(lambda: unfinished.update(ends_at=Greatest("starts_at", now)))
    assert (expected == rows_after(lambda: None)) == (hours == 48)
    assert rows_after(lambda: shifts._cut_short(worker_id, now)) == expected


def test_putting_on_shift_changes_what_the_orm_changes(callers):
    worker_id, now = callers[0]["worker_id"], callers[0]["now"]
    shift = CheckIn.objects.get(worker=worker_id)
    Worker.objects.update(check_in=None)
    worker = Worker.objects.filter(pk=worker_id)
    expected = rows_after(lambda: worker.update(check_in=shift, last_seen_at=now))
    assert expected != rows_after(lambda: None)
    assert rows_after(lambda: shifts._put_on_shift(worker_id, shift.pk, now)) == expected


@pytest.mark.parametrize("nudged", [False, True])
def test_a_nudge_is_seen_in_its_own_campaign(campaign, nudged):
    Lease.objects.filter(pk=make_campaign().pk).update(nudged=not nudged)
    Lease.objects.filter(pk=campaign.pk).update(nudged=nudged)
    assert schedule._is_nudged(campaign.pk) is nudged


def test_inserted_columns_are_the_rows_that_the_orm_makes(campaign):
    now, keys, rewards = campaign.now(), ["a", "it's %s", "a"], ["1.10", "0", "3"]
    site = make_site(campaign)
    same = {"campaign": campaign, "site": site, "published_at": now}
    same |= {"opens_at": now, "closes_at": now}

    def stored():
        return [row | {"id": None} for row in Task.objects.order_by("pk").values()]

    tasks = [Task(key=k, reward=r, **same) for k, r in zip(keys, rewards, strict=True)]
    Task.objects.bulk_create(tasks, ignore_conflicts=True)
    expected = stored()
    Task.objects.all().delete()
    assert insert_columns(Task(**same), key=(keys, None), reward=(rewards, Decimal)) == 2
    assert stored() == expected


def test_updating_each_row_stores_what_the_orm_stores(campaign):
    tasks, names = [make_task(campaign) for _ in range(3)], ["opens_at", "value", "skills"]
    for step, task in enumerate(tasks[:2]):
        task.opens_at -= timedelta(hours=step, microseconds=1)
        task.value, task.skills = Decimal("1.10") if step else None, ["it's %s"] * step
        task.key = "not saved"

    def stored_by(update):
        with transaction.atomic():
            update(tasks[:2], names)
            stored = list(Task.objects.order_by("pk").values())
            transaction.set_rollback(True)
        return stored

    assert stored_by(update_each) == stored_by(Task.objects.bulk_update)


def test_a_broken_constraint_raises_djangos_error(campaign):
    make_task(campaign)
    with pytest.raises(IntegrityError), transaction.atomic():
        execute("UPDATE campaigns_task SET held = %(held)s", held=-1)


def test_postgresql_keeps_the_plans_of_these_queries_alone(campaign):
    if connection.vendor != "postgresql":
        pytest.skip("needs PostgreSQL")
    submissions._form(campaign_id=campaign.pk, version=1)
    campaign.sites.count()
    with connection.cursor() as cursor:
        cursor.execute("SELECT string_agg(statement, ' ') FROM pg_prepared_statements")
        (kept,) = cursor.fetchone()
    assert "FROM campaigns_formversion formversion" in kept
    assert "COUNT" not in kept
