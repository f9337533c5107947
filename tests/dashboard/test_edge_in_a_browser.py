"""Training a photo model from the Edge page, in a browser."""

import numpy as np
import pytest
from django.core.files.base import ContentFile
from playwright.sync_api import expect

from benchmarks.edge.weights import random_weights
from crowdveil.campaigns.models import Photo
from crowdveil.demo.scenes import LABELS, draw_scene
from crowdveil.edge import training
from crowdveil.operations.jobs import run_job
from tests.support.browser import keep_picture, sign_in
from tests.support.factories import bare_reading, make_task

pytestmark = [pytest.mark.slow, pytest.mark.django_db(transaction=True)]
FORM = [
    {"key": "view", "label": "View", "type": "photo"},
    {"key": "kind", "label": "What is there?", "type": "choice", "choices": LABELS},
]


def test_a_double_click_trains_once_and_the_page_follows_it_to_a_flag(
    page, live_server, owner, eager_jobs, settings, tmp_path, monkeypatch
):
    campaign, rng, queued = owner.campaign, np.random.default_rng(0), []
    settings.EDGE_BACKBONE = str(random_weights(tmp_path / "weights", width=1))
    monkeypatch.setattr(training, "queue", queued.append)
    campaign.forms.update(fields=FORM)
    examples = [(label, label, "approved") for label in LABELS * 15]
    for shown, answer, state in [*examples, *[("road", "trees", "submitted")] * 3]:
        reading = bare_reading(make_task(campaign), answers={"kind": answer}, state=state)
        reading.save()
        file = ContentFile(draw_scene(shown, rng), "photo")
        Photo.objects.create(reading=reading, field="view", file=file)

    sign_in(page, owner.web, live_server)
    page.goto(f"/campaigns/{campaign.pk}/edge/")
    keep_picture(page, "edge-before")
    page.get_by_role("button", name="Train").dblclick()
    expect(page.get_by_text("Waiting for its turn")).to_be_visible(timeout=60_000)
    assert len(queued) == 1
    keep_picture(page, "edge-training")
    run_job(*queued)

    expect(page.get_by_text("on photos held back")).to_be_visible(timeout=60_000)
    page.get_by_text("Phones, solver and your own model").click()
    keep_picture(page, "edge-trained")
    page.locator("#model").get_by_role("link", name="Review").click()
    expect(page.get_by_text("looks like “road”").first).to_be_visible(timeout=60_000)
    keep_picture(page, "edge-flag")
