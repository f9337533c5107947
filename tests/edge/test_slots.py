import json
from datetime import timedelta

import pytest
from django.utils import timezone

from crowdveil.core.problems import Problem
from crowdveil.dispatch.rounds import run_round
from crowdveil.edge import nodes, slots
from crowdveil.edge.models import Classifier, EdgeJob
from offloading.solvers import GAME
from tests.edge.site import SLOW, Visitor
from tests.support.factories import bare_reading, make_task, make_worker
from workers_app.client import RefusedError

SOLVERS = [*(name for name in GAME.built_in if name != "d-drl"), "perddqn", "exact", "greedy"]


def crowd(node, count, **facts):
    task, facts = make_task(node.campaign), {"bandwidth_kbps": 4096, "local_ms": 1024} | facts
    readings = node.campaign.readings.bulk_create(bare_reading(task) for _ in range(count))
    return EdgeJob.objects.bulk_create(
        EdgeJob(node=node, reading=reading, field="view", size=30_000, work=0.1, **facts)
        for reading in readings
    )


def share_granted(node, count):
    """Of the bytes that so many phones ask to upload in one slot."""
    jobs = crowd(node, count)
    slots.solve_slot(node)
    decided = node.jobs.filter(pk__in=[job.pk for job in jobs], state="decided")
    assert len(decided) == count
    return sum(job.allowance for job in decided) / sum(job.size for job in jobs)


@pytest.mark.parametrize("solver", SOLVERS)
def test_a_lone_phone_may_upload_and_a_crowd_is_rationed(node, solver):
    node.solver = solver
    assert share_granted(node, 1) > 0.8
    assert 0.25 < share_granted(node, 16) < 0.95


def test_work_left_from_earlier_slots_keeps_phones_local(node):
    node.solver = "greedy"
    crowd(node, 20, state="queued", sent_bytes=30_000)
    assert share_granted(node, 1) == 0


def test_the_default_solver_answers_on_arrival_and_stores_nothing_of_the_link(node, stalled):
    nodes.set_node(campaign=node.campaign)
    job = Visitor(node.campaign).post(cut=0)
    assert (job["state"], job["allowance"]) == ("decided", 4000)
    assert node.jobs.values_list("bandwidth_kbps", "local_ms").get() == (None, None)
    assert not node.slots.exists()


def test_a_busy_node_keeps_itself_for_the_phones_that_gain_most(node):
    nodes.set_node(campaign=node.campaign)
    quicker, slower = Visitor(node.campaign), Visitor(node.campaign)
    crowd(node, 4, state="queued", sent_bytes=1)
    node.jobs.update(posted_at=timezone.now() + timedelta(minutes=1))
    assert (quicker.post(local_ms=128)["offload"], slower.post()["offload"]) == (False, True)


def test_a_queue_costs_more_when_others_keep_arriving(node):
    nodes.set_node(campaign=node.campaign)
    early, late = Visitor(node.campaign), Visitor(node.campaign)
    recent = {"posted_at": timezone.now() + timedelta(minutes=1)}
    crowd(node, 4, state="queued", sent_bytes=1, **recent)
    assert early.post(local_ms=512)["offload"]
    crowd(node, 20, state="done", **recent)
    assert not late.post(local_ms=512)["offload"]


def test_capacity_is_measured_unless_it_is_set(node):
    Classifier.objects.update(stage_seconds=[0.02, 0, 0], handling_seconds=0.01)
    Visitor(node.campaign).post(size=3000, cut=0)
    nodes.set_node(campaign=node.campaign)
    Visitor(node.campaign).post(size=3000, cut=0)
    assert [job.work for job in node.jobs.order_by("pk")] == pytest.approx([0.01, 0.03])


def test_only_a_later_cut_asks_anew(node):
    nodes.set_node(campaign=node.campaign)
    visitor = Visitor(node.campaign)
    asks = [{"cut": 1, "bandwidth_kbps": 16}, {"cut": 1}, {}, {"cut": 2}]
    assert [visitor.post(**ask)["allowance"] for ask in asks] == [0, 0, 0, 4000]


def test_jobs_that_arrive_together_share_one_slot(node, monkeypatch):
    messages, visitors = [], [Visitor(node.campaign) for _ in range(3)]
    monkeypatch.setattr(slots, "SLOT_SECONDS", 60)
    monkeypatch.setattr(slots, "wake", lambda job, node, delay: messages.append(job))
    assert [visitor.post()["state"] for visitor in visitors * 2] == ["waiting"] * 6

    slots.solve_slot(node)

    assert messages == ["solve_slot"]
    assert [visitor.job()["allowance"] for visitor in visitors] == [4000] * 3
    assert slots.solve_slot(node) is None


def test_a_binary_solver_says_yes_or_no(node):
    nodes.set_node(campaign=node.campaign, capacity=300, solver="perddqn")
    yes, no = Visitor(node.campaign).post(), Visitor(node.campaign).post(bandwidth_kbps=16)
    assert (yes["offload"], yes["allowance"], no["offload"], no["allowance"]) == (
        True,
        4000,
        False,
        0,
    )


@pytest.mark.parametrize("solver", ["nash", "all-offload"])
@pytest.mark.parametrize("nothing", ["bandwidth_kbps", "size"])
def test_no_bandwidth_or_no_data_gets_no_allowance(node, solver, nothing):
    nodes.set_node(campaign=node.campaign, capacity=300, solver=solver)
    assert Visitor(node.campaign).post(**{nothing: 0})["allowance"] == 0


@pytest.mark.parametrize(
    "change", [{"size": -1}, {"bandwidth_kbps": 1234}, {"distance": 80}, {"local_ms": 0}]
)
def test_a_negative_size_or_a_precise_link_is_refused(node, change):
    with pytest.raises(RefusedError) as refusal:
        Visitor(node.campaign).post(**change)
    assert refusal.value.errors.keys() == change.keys()
    assert not node.jobs.exists()


def test_links_within_one_step_send_the_same_bytes_and_the_step_is_then_erased(node):
    def requests(kbps):
        visitor = Visitor(node.campaign, stage_seconds=(60, 0.3, 0.3))
        visitor.label(kbps=kbps)
        return [(request.url.query, request.content) for request in visitor.sent]

    near, far = requests(2000), requests(520)

    assert near == far
    assert json.loads(near[2][1]) == {
        "size": 3216,
        "bandwidth_kbps": 1024,
        "local_ms": 65536,
        "cut": 0,
    }
    assert set(node.jobs.values_list("bandwidth_kbps", "local_ms")) == {(None, None)}


@pytest.mark.parametrize(
    "change",
    [{"solver": "magic"}, {"solver": "d-drl"}, {"capacity": 0}, {"capacity": float("nan")}],
)
def test_bad_settings_are_refused(campaign, change):
    with pytest.raises(Problem) as refusal:
        nodes.set_node(campaign=campaign, **{"capacity": 1, "solver": "nash"} | change)
    assert refusal.value.errors.keys() == change.keys()


def explode(game, seed):
    raise RuntimeError("out of cheese")


@pytest.mark.parametrize(
    ("solver", "cause"), [("explode", "out of cheese"), ("uninstalled", "no solver named")]
)
def test_a_failing_plug_in_leaves_phones_local_and_offers_flowing(node, monkeypatch, solver, cause):
    monkeypatch.setitem(GAME.built_in, "explode", f"{__name__}:explode")
    node.solver = solver
    node.save(update_fields=["solver"])
    visitor = Visitor(node.campaign, SLOW)

    outcome = visitor.label()

    assert (outcome.on_phone, visitor.labels) == (True, {"view": "trees"})
    assert cause in node.slots.get().error
    node.campaign.policy = "greedy"
    node.campaign.save()
    make_worker(node.campaign)
    task = make_task(node.campaign)
    run_round(node.campaign.pk)
    assert task.offers.count() == 1
