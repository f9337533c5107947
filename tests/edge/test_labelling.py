import time
from dataclasses import replace
from datetime import timedelta
from threading import Event

import numpy as np
import pytest
from django.db.models import F

from crowdveil.campaigns.models import Photo
from crowdveil.demo.scenes import LABELS, MODEL, draw_scene
from crowdveil.edge import activity, jobs, labelling, nodes
from crowdveil.edge.models import Classifier
from crowdveil.edge.slots import PATIENCE_SECONDS
from offloading.split import wire
from offloading.split.card import read_model, version_of, write_model
from offloading.split.network import ExitNetwork
from tests.edge.site import LOPSIDED, QUICK, SLOW, TREES, Visitor
from workers_app.client import RefusedError

CARD, WEIGHTS = read_model(MODEL.read_bytes())
VERSION = version_of(MODEL.read_bytes())
GOOD = wire.pack(np.zeros(CARD.shapes[1], np.float32))


def send(visitor, content=GOOD, cut=1, version=VERSION):
    return visitor.phone.request(
        "PUT",
        f"{visitor.path}/activations",
        content=content,
        params={"cut": cut, "version": version},
        headers={"Content-Type": "application/octet-stream"},
    )


def age(node, **span):
    node.jobs.update(posted_at=F("posted_at") - timedelta(**span))


def test_a_sure_first_head_answers_on_the_phone_and_no_activations_leave(node):
    visitor = Visitor(node.campaign, LOPSIDED)
    outcome = visitor.label(kbps=16)
    assert (outcome.on_phone, outcome.stored, visitor.labels) == (True, True, {"view": "trees"})
    assert not any("activations" in request.url.path for request in visitor.sent)
    assert activity.totals(node).exited_early == 1


def test_an_unsure_phone_sends_activations_which_are_erased_once_used(node):
    nodes.set_model(node=node, data=write_model(replace(CARD, thresholds=[0, 0]), WEIGHTS))
    visitor = Visitor(node.campaign, LOPSIDED)

    outcome = visitor.label(kbps=16)

    job = node.jobs.get()
    assert (outcome.cut, outcome.on_phone, visitor.labels) == (1, False, {"view": "trees"})
    assert (job.sent_bytes, job.activations, job.early) == (len(GOOD), None, False)


def test_a_phone_that_times_itself_labels_too(node):
    assert Visitor(node.campaign, stage_seconds=None).label().label == "trees"


def test_a_phone_that_is_quicker_alone_makes_one_request_and_waits_for_no_slot(node, stalled):
    visitor = Visitor(node.campaign, QUICK)
    visitor.edge.prepare()
    visitor.sent.clear()
    assert visitor.label().stored
    assert [request.url.path.split("/")[-1] for request in visitor.sent] == ["label"]


def test_the_wait_for_a_slot_counts_against_the_node(node, monkeypatch):
    monkeypatch.setattr("crowdveil.edge.slots.SLOT_SECONDS", 1)
    assert Visitor(node.campaign, SLOW).label().on_phone
    assert node.jobs.get().size == 0


@pytest.mark.slow
def test_a_phone_does_not_ask_a_server_that_has_lately_been_slow_to_answer(node, monkeypatch):
    visitor, take_label = Visitor(node.campaign, SLOW), labelling.take_label
    monkeypatch.setattr(labelling, "take_label", lambda **job: [time.sleep(1), take_label(**job)])
    visitor.label(kbps=0)
    visitor.sent.clear()
    assert visitor.label().on_phone
    assert [request.url.path.rpartition("/")[2] for request in visitor.sent] == ["label"]


def test_a_phone_that_was_turned_away_asks_again_when_a_later_cut_saves_more(node, monkeypatch):
    nodes.set_model(node=node, data=write_model(replace(CARD, thresholds=[0, 0]), WEIGHTS))
    nodes.set_node(campaign=node.campaign)
    backlogs = iter([1000, 0])
    monkeypatch.setattr("crowdveil.edge.capacity.backlog", lambda node: next(backlogs))

    outcome = Visitor(node.campaign, (0.2, 90, 90)).label()

    assert (outcome.cut, outcome.on_phone, outcome.label) == (1, False, "trees")


def test_a_phone_learns_of_a_new_model_or_of_none_from_the_nodes_refusal(node):
    visitor = Visitor(node.campaign, QUICK)
    visitor.edge.prepare()
    nodes.set_model(node=node, data=write_model(replace(CARD, labels=["a", "b", "c"]), WEIGHTS))
    assert (visitor.label().label, visitor.labels) == ("c", {"view": "c"})
    nodes.remove_node(node.campaign)
    assert visitor.label() is None


def test_with_no_decision_in_time_the_phone_computes_locally(node, stalled, monkeypatch):
    monkeypatch.setattr("crowdveil.edge.slots.PATIENCE_SECONDS", 0.2)
    visitor = Visitor(node.campaign, SLOW)
    outcome = visitor.label()
    assert visitor.sent[2].url.path.endswith(visitor.path)
    assert (outcome.cut, outcome.on_phone, visitor.labels) == (3, True, {"view": "trees"})


def test_with_no_answer_to_its_activations_the_phone_finishes_and_its_label_stands(
    node, monkeypatch
):
    uploaded, run = Event(), ExitNetwork.run
    monkeypatch.setattr("crowdveil.edge.slots.PATIENCE_SECONDS", 600)
    monkeypatch.setattr("crowdveil.edge.labelling.wake", lambda *message: uploaded.set())
    monkeypatch.setattr(ExitNetwork, "run", lambda *given: uploaded.wait(60) and run(*given))
    visitor = Visitor(node.campaign, SLOW)

    outcome = visitor.label()
    again = visitor.label(draw_scene("road", np.random.default_rng(0)))

    assert (outcome.cut, outcome.on_phone, again.label) == (0, True, "trees")
    assert visitor.labels == {"view": "trees"}


def test_with_no_signal_the_label_is_worked_out_and_stored_later(node):
    visitor = Visitor(node.campaign, QUICK)
    visitor.edge.prepare()
    visitor.has_signal = False
    outcome = visitor.label(kbps=0)
    assert (outcome.label, outcome.stored, visitor.labels) == ("trees", False, {})

    visitor.has_signal = True
    assert visitor.label().stored


def test_a_node_with_no_model_still_gives_shares(node):
    Classifier.objects.all().delete()
    visitor = Visitor(node.campaign)
    assert visitor.label() is None
    assert (
        visitor.edge.share(visitor.reading_id, "view", size=900, local_seconds=2, kbps=500) == 900
    )


@pytest.mark.parametrize(
    ("change", "field"),
    [
        ({"content": b""}, "activations"),
        ({"content": b"\x80\x04not safetensors"}, "activations"),
        ({"content": wire.pack(np.full(CARD.shapes[1], np.nan), quantise=False)}, "activations"),
        ({"content": wire.pack(np.zeros(CARD.shapes[1]), quantise=False)}, "activations"),
        ({"cut": 2}, "activations"),
        ({"cut": 3}, "cut"),
        ({"cut": "x"}, "cut"),
        ({"version": "old"}, "version"),
    ],
)
@pytest.mark.slow
def test_a_malformed_or_oversized_tensor_is_refused_and_the_job_lives_on(node, change, field):
    visitor = Visitor(node.campaign)
    visitor.post(size=len(GOOD))
    with pytest.raises(RefusedError) as refusal:
        send(visitor, **change)

    assert list(refusal.value.errors) == [field]
    assert send(visitor)["label"] == send(visitor)["label"] in LABELS


def test_only_the_models_labels_are_stored(node):
    visitor = Visitor(node.campaign)
    with pytest.raises(RefusedError, match="no such label"):
        visitor.phone.request(
            "PUT", f"{visitor.path}/label", json={"version": VERSION, "label": "=1+1", "exit": 0}
        )
    assert visitor.labels == {}


def test_nobody_reaches_anothers_job_or_a_field_that_is_not_there(node):
    owner, other = Visitor(node.campaign), Visitor(node.campaign)
    owner.post()
    other.reading_id, other.path, owner.path = owner.reading_id, owner.path, f"{owner.path}2"
    for attempt in (other.post, other.job, other.label, lambda: send(other), owner.post):
        with pytest.raises(RefusedError) as refusal:
            attempt()
        assert refusal.value.status == 404


def test_the_node_labels_every_stored_photo_after_one_sweeps_grace(node, monkeypatch):
    monkeypatch.setattr("crowdveil.edge.sweep.PHOTOS_AT_ONCE", 3)
    damaged, *visitors = [Visitor(node.campaign, photo=TREES) for _ in range(5)]
    Photo.objects.order_by("pk").first().file.storage.delete(Photo.objects.earliest("pk").file.name)

    jobs.sweep_all()
    assert not node.jobs.exists()
    jobs.sweep_all()
    jobs.sweep_all()

    assert [visitor.labels for visitor in visitors] == [{"view": "trees"}] * 4
    assert (damaged.labels, damaged.job()["state"]) == ({}, "dropped")


def test_the_node_takes_over_from_a_phone_that_falls_silent_and_forgets_after_a_day(node, stalled):
    visitor = Visitor(node.campaign, photo=TREES)
    visitor.post()
    age(node, minutes=2)
    jobs.sweep_all()
    assert visitor.labels == {"view": "trees"}

    age(node, hours=24)
    jobs.sweep_all()
    jobs.sweep_all()
    assert (node.jobs.count(), visitor.labels) == (0, {"view": "trees"})


def test_photos_that_were_queued_when_the_model_went_are_labelled_by_the_next(node, monkeypatch):
    visitor = Visitor(node.campaign, photo=TREES)
    with monkeypatch.context() as busy:
        busy.setattr("crowdveil.edge.sweep.wake", lambda *message: None)
        jobs.sweep_all()
        jobs.sweep_all()
    Classifier.objects.all().delete()
    jobs.sweep_all()
    assert visitor.job()["state"] == "dropped"

    nodes.set_model(node=node, data=write_model(CARD, WEIGHTS))
    jobs.sweep_all()
    assert visitor.labels == {"view": "trees"}


def test_runs_that_carry_on_a_backlog_expire_before_a_phone_loses_patience(node, monkeypatch):
    monkeypatch.setattr("crowdveil.edge.inference.TURN_SECONDS", 0)
    Visitor(node.campaign, photo=TREES).post()
    node.jobs.update(state="queued")
    sent = []
    monkeypatch.setattr(jobs.run_model, "apply_async", lambda *_, **options: sent.append(options))
    jobs.run_model(node.pk)
    assert [options["expires"] < PATIENCE_SECONDS / 2 for options in sent] == [True]


def test_weights_that_do_not_fit_are_reported_and_never_reach_phones(node):
    nodes.set_model(node=node, data=write_model(replace(CARD, width=2), WEIGHTS))
    assert "do not fit" in Classifier.objects.get().error
    assert Visitor(node.campaign).label() is None


def test_a_campaign_with_no_node_labels_nothing(campaign):
    assert Visitor(campaign).label() is None
