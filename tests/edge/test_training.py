from collections import Counter
from io import BytesIO

import pytest
from django.core.files.base import ContentFile
from django.urls import reverse
from rest_framework.test import APIClient

from benchmarks.edge.weights import random_weights
from crowdveil.accounts.keys import create_key
from crowdveil.campaigns.erasure.readings import delete_photo, delete_reading
from crowdveil.campaigns.models import Photo
from crowdveil.campaigns.readings.correcting import correct_answers
from crowdveil.campaigns.readings.evidence.flags import Kind, stored_flags
from crowdveil.core.problems import Problem
from crowdveil.demo.scenes import MODEL
from crowdveil.edge import inference, jobs, learning, nodes, training
from crowdveil.edge.models import Classifier, ModelFile, Node
from crowdveil.edge.subjects import examples_for, find_subject, subjects_of
from crowdveil.operations.jobs import run_job
from offloading.split.network import ExitNetwork
from tests.edge.site import Visitor
from tests.support.factories import bare_reading, fresh, jpeg, make_campaign, make_task, make_user
from workers_app.client import RefusedError

CHOICES = [{"name": "red", "label": "<Red>"}, {"name": "blue", "label": "Blue"}, "green"]
COLOUR = {"key": "colour", "label": "Colour", "type": "choice", "choices": CHOICES}
VIEW = {"key": "view", "label": "View", "type": "photo"}
SIGN = {"key": "sign", "label": "Sign", "type": "photo"}


@pytest.fixture(scope="module")
def weights(tmp_path_factory):
    return random_weights(tmp_path_factory.mktemp("weights"), width=1)


@pytest.fixture
def campaign(campaign, eager_jobs, settings, weights, monkeypatch):
    """With five approved readings of each of two colours."""
    settings.EDGE_BACKBONE = str(weights)
    monkeypatch.setattr("offloading.split.latency.CALIBRATION_SECONDS", 0)
    campaign.forms.update(fields=[VIEW, COLOUR, SIGN])
    campaign.owner = make_user()
    campaign.memberships.create(user=campaign.owner, role="owner")
    for colour in ["red", "blue"] * 5:
        add(campaign, colour, colour, state="approved")
    return campaign


@pytest.fixture
def api(campaign):
    key = create_key(user=campaign.owner, name="t")[1]
    return APIClient(headers={"Authorization": f"Bearer {key}"})


@pytest.fixture
def held(monkeypatch):
    """No training begins unless the test begins it."""
    monkeypatch.setattr(training, "queue", lambda job_id: None)


def add(campaign, shown, answer, state="submitted", path="view", answers=None):
    reading = bare_reading(make_task(campaign), answers=answers or {"colour": answer}, state=state)
    reading.save()
    Photo.objects.create(reading=reading, field=path, file=ContentFile(jpeg(colour=shown), "a"))
    return reading


def train(campaign, photo="view"):
    return fresh(training.ask_to_train(campaign=campaign, user=campaign.owner, photo=photo))


def sweep():
    for _ in range(3):
        jobs.sweep_all()


def differing(reading):
    return [flag for flag in stored_flags(fresh(reading).flags) if flag.kind == Kind.LABEL_DIFFERS]


def test_one_button_trains_a_model_and_review_flags_the_photo_that_disagrees(campaign, client):
    wrong, right = add(campaign, "red", "blue"), add(campaign, "blue", "blue")
    client.force_login(campaign.owner)
    url = reverse("dashboard:edge", args=[campaign.pk])
    assert "apacity" not in client.get(url).text

    page = client.post(url, {"train": "train", "subject": "view colour"}, follow=True).text

    assert "<strong>100%</strong> on photos held back" in page
    assert "photos a second" in page
    assert "<td>&lt;Red&gt;</td>" in page
    assert [fresh(one).labels for one in (wrong, right)] == [{"view": "red"}, {"view": "blue"}]
    assert not differing(right)
    review = client.get(reverse("dashboard:review", args=[campaign.pk]), {"flag": "label_differs"})
    assert review.text.count("looks like “&lt;Red&gt;”, but the answer to “Colour” is “Blue”") == 1


def test_the_api_does_the_same(campaign, api):
    url = reverse("publisher:edge", args=[campaign.pk])
    assert api.get(f"{url}/training").status_code == 404
    refusal = api.post(f"{url}/training", {}).json()["errors"][0]
    assert (refusal["field"], refusal["detail"]) == ("photo", "Choose one of view, sign.")

    assert api.post(f"{url}/training", {"photo": "view"}).status_code == 202

    job, node = api.get(f"{url}/training").json(), api.get(url).json()
    assert (job["state"], job["done"], job["total"], job["question"]) == ("done", 10, 10, "colour")
    assert (node["capacity"], node["solver"], node["on_phones"]) == (None, "greedy", False)
    assert (node["model"]["report"]["accuracy"], node["model"]["report"]["guessing"]) == (1, 0.5)
    assert node["model"]["photos_per_second"] > 0


def test_only_the_trained_photo_question_and_known_answers_are_judged(campaign):
    train(campaign)
    sign, unlearned = add(campaign, "red", "blue", path="sign"), add(campaign, "red", "green")
    blank, later = add(campaign, "red", None), add(campaign, "red", "blue")
    sweep()
    assert [len(differing(one)) for one in (sign, unlearned, blank, later)] == [0, 0, 0, 1]
    assert fresh(sign).labels == {}

    nodes.set_model(node=Node.objects.get(), data=MODEL.read_bytes())
    sweep()
    assert fresh(sign).labels.keys() == {"sign"}


@pytest.mark.parametrize("automatic", [False, True])
def test_an_approval_is_questioned_only_if_no_person_gave_it(campaign, automatic):
    campaign.auto_approve = automatic
    campaign.save()
    train(campaign)
    reading = add(campaign, "red", "blue", state="approved")
    sweep()
    assert (len(differing(reading)), fresh(reading).state) == (automatic, "approved")


def test_a_correction_or_a_deleted_photo_takes_the_flag_away(campaign):
    corrected, erased = add(campaign, "red", "blue"), add(campaign, "red", "blue")
    train(campaign)
    assert len(differing(corrected) + differing(erased)) == 2

    correct_answers(campaign=campaign, reading_id=corrected.pk, changes={"colour": "red"})
    delete_photo(campaign=campaign, photo_id=erased.photos.get().pk)
    sweep()

    assert [fresh(one).flags for one in (corrected, erased)] == [None, None]
    assert fresh(erased).labels == {}


def test_a_photo_that_is_deleted_while_the_network_runs_leaves_no_label(campaign, monkeypatch):
    reading, read = add(campaign, "red", "blue"), inference.read_photo

    def read_and_delete(file, side):
        content = BytesIO(file.read())
        delete_photo(campaign=campaign, photo_id=reading.photos.get().pk)
        return read(content, side)

    monkeypatch.setattr(inference, "read_photo", read_and_delete)
    train(campaign)
    assert (fresh(reading).labels, fresh(reading).flags, reading.photos.count()) == ({}, None, 0)


def test_in_a_repeat_each_photo_meets_its_own_entrys_answer(campaign):
    repeat = {"key": "doors", "label": "Door", "type": "repeat", "fields": [VIEW, COLOUR]}
    campaign.forms.create(version=2, fields=[repeat, SIGN])
    answers = {"doors": [{"colour": "red"}, {"colour": "blue"}]}
    for path, shown in [("doors/1/view", "red"), ("doors/2/view", "blue")] * 5:
        add(campaign, shown, None, "approved", path, answers)
    first, second = (
        add(campaign, "red", None, path=f"doors/{n}/view", answers=answers) for n in "12"
    )

    train(campaign)

    assert not differing(first)
    assert "the answer to “Door 2: Colour” is “Blue”" in differing(second)[0].cause


def test_a_model_no_better_than_guessing_raises_no_flags(campaign):
    for answer in ["red", "blue"] * 5:
        add(campaign, "grey", answer, "approved", "sign")
    waiting = [add(campaign, "grey", answer, path="sign") for answer in ("red", "blue")]
    train(campaign, "sign")
    assert [(len(fresh(one).labels), fresh(one).flags) for one in waiting] == [(1, None)] * 2


def test_training_again_renews_the_labels_and_flags_that_await_review(campaign):
    reading = add(campaign, "green", "red")
    train(campaign)
    sweep()
    for _ in range(5):
        add(campaign, "green", "green", "approved")
    train(campaign)
    assert fresh(reading).labels == {"view": "green"}
    assert [flag.cause.count("“green”") for flag in differing(reading)] == [1]


def test_a_model_does_not_outlive_a_photo_that_it_learned_from(campaign):
    spare = add(campaign, "darkred", "red", "approved")
    train(campaign)
    first = Classifier.objects.get().version

    delete_reading(campaign=campaign, reading_id=spare.pk)
    sweep()
    second = Classifier.objects.get()
    assert (second.version != first, second.report["photos"]) == (True, 10)

    delete_photo(campaign=campaign, photo_id=Photo.objects.earliest("pk").pk)
    sweep()
    assert not ModelFile.objects.exists()
    assert "So far: Blue 5, <Red> 4." in nodes.trainings_of(campaign).get().message


def test_phones_get_the_model_only_if_an_owner_says_so_and_never_after_a_deletion(campaign):
    train(campaign)
    visitor, red = Visitor(campaign), jpeg(colour="red")
    claim = {"version": Classifier.objects.get().version, "label": "red", "exit": 0}
    assert visitor.label(red) is None
    with pytest.raises(RefusedError, match="does not run this model"):
        visitor.phone.request("PUT", f"{visitor.path}/label", json=claim)
    with pytest.raises(RefusedError):
        visitor.phone.download("edge/model")

    nodes.set_node(campaign=campaign, on_phones=True)
    outcome = visitor.label(red)
    assert (outcome.label, outcome.on_phone, visitor.labels) == ("red", False, {"view": "red"})
    assert 0 < Node.objects.get().jobs.get(cut=0).sent_bytes < 5000
    assert visitor.edge.label(visitor.reading_id, "sign", red, kbps=900) is None

    delete_photo(campaign=campaign, photo_id=Photo.objects.earliest("pk").pk)
    with pytest.raises(RefusedError):
        visitor.phone.download("edge/model")


def test_the_phone_and_the_node_work_on_the_very_same_pixels(campaign, monkeypatch):
    train(campaign)
    nodes.set_node(campaign=campaign, on_phones=True)
    visitor, inputs, run = Visitor(campaign), [], ExitNetwork.run
    visitor.edge.prepare()

    def recorded(network, values, *rest, **options):
        inputs.append(values)
        return run(network, values, *rest, **options)

    monkeypatch.setattr(ExitNetwork, "run", recorded)
    assert not visitor.label().on_phone
    on_one_side, on_the_other = inputs[:2]
    assert (on_one_side == on_the_other).all()


def test_only_approved_photos_of_answers_with_enough_readings_are_examples(campaign, monkeypatch):
    for state in ["submitted", "rejected", "surplus"] * 2 + ["approved"] * 4:
        add(campaign, "green", "green", state)
    latest = [add(campaign, "red", "red", "approved").pk for _ in range(3)]
    monkeypatch.setattr("crowdveil.edge.subjects.LEAST_SHARE", 1)
    monkeypatch.setattr("crowdveil.edge.subjects.MOST_EXAMPLES", 12)

    examples = examples_for(campaign, find_subject(campaign, "view"))

    assert Counter(one.answer for one in examples) == {"red": 6, "blue": 5}
    assert set(latest) < {one.reading for one in examples}


def test_what_is_lacking_is_said_at_once_and_adds_no_node(campaign):
    with pytest.raises(Problem, match=r"each need 5 approved readings .* So far: none"):
        train(campaign, "sign")
    with pytest.raises(Problem, match="needs a photo question"):
        find_subject(make_campaign())
    assert not Node.objects.exists()
    assert [subject.photo.key for subject in subjects_of(campaign)] == ["view", "sign"]


def test_a_second_press_is_the_same_training_and_the_page_shows_its_progress(
    campaign, held, client
):
    assert train(campaign) == train(campaign)
    nodes.trainings_of(campaign).update(state="running", done=4)
    client.force_login(campaign.owner)
    page = client.get(reverse("dashboard:edge", args=[campaign.pk])).text
    assert "Looked at 4 of 10 photos" in page
    assert 'hx-trigger="every 2s"' in page


@pytest.mark.parametrize("path", ["", "/model", "/training"])
def test_a_training_that_is_cancelled_as_it_ends_installs_nothing(
    campaign, held, api, monkeypatch, path
):
    job, report = train(campaign), learning._report
    url = reverse("publisher:edge", args=[campaign.pk]) + path
    monkeypatch.setattr(learning, "_report", lambda *facts: api.delete(url) and report(*facts))
    run_job(job.pk)
    assert not Classifier.objects.exists()
    assert not nodes.trainings_of(campaign).exists()


def test_a_lost_file_is_left_out(campaign):
    lost = add(campaign, "red", "red", "approved").photos.get().file
    lost.storage.delete(lost.name)
    train(campaign)
    assert Classifier.objects.get().report["photos"] == 10


def test_only_training_asks_the_hub_and_its_failure_keeps_the_old_model(
    campaign, settings, monkeypatch
):
    asked, settings.EDGE_BACKBONE = [], ""

    def no_hub(name, *file, **options):
        asked.append(name)
        raise OSError("no route")

    monkeypatch.setattr("huggingface_hub.hf_hub_download", no_hub)
    nodes.set_node(campaign=campaign, model=MODEL.read_bytes())
    sweep()
    assert not asked

    job = train(campaign)

    assert (asked, job.state) == (["timm/resnet18.a1_in1k"], "failed")
    assert "EDGE_BACKBONE" in job.message
    assert Classifier.objects.get().question == ""
