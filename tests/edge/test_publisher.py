from dataclasses import replace

import pytest
from django.core.files.uploadedfile import SimpleUploadedFile
from django.urls import reverse
from rest_framework.test import APIClient

from crowdveil.accounts.keys import create_key
from crowdveil.demo.scenes import MODEL
from crowdveil.edge import activity
from crowdveil.edge.models import Node
from offloading.split.card import read_model, write_model
from tests.edge.site import LOPSIDED, Visitor
from tests.support.factories import make_user


@pytest.fixture
def owner(campaign, client):
    user = make_user()
    campaign.memberships.create(user=user, role="owner")
    client.force_login(user)
    return user


def save(client, campaign, model):
    form = {"solver": "nash", "model": SimpleUploadedFile("m", model)}
    return client.post(reverse("dashboard:edge", args=[campaign.pk]), form, follow=True)


def test_an_owner_adds_a_node_whose_labels_stay_text(campaign, owner, client, eager_jobs):
    card, weights = read_model(MODEL.read_bytes())
    page = save(client, campaign, write_model(replace(card, labels=["<b>", "b", "c"]), weights))
    assert "In use" in page.text
    assert "&lt;b&gt;, b, c" in page.text
    assert Node.objects.values_list("capacity", "solver").get() == (None, "nash")

    client.post(page.request["PATH_INFO"], {"remove": "node"})
    assert not Node.objects.exists()


def test_the_page_keeps_a_capacity_from_the_api_until_it_is_told_to_measure(node, owner, client):
    url = reverse("dashboard:edge", args=[node.campaign_id])
    assert "fixed at 300 kB" in client.post(url, {"solver": "greedy"}, follow=True).text
    client.post(url, {"solver": "greedy", "measure": "measure", "on_phones": "on"})
    assert Node.objects.values_list("capacity", "on_phones").get() == (None, True)


def test_a_file_that_is_no_model_saves_nothing(campaign, owner, client):
    assert "not a model file" in save(client, campaign, b"PK\x03\x04").text
    assert not Node.objects.exists()


def test_the_page_shows_load_latency_and_early_exits(node, owner, client):
    Visitor(node.campaign).label()
    Visitor(node.campaign, LOPSIDED).label(kbps=16)

    page = client.get(reverse("dashboard:edge", args=[node.campaign_id]))

    totals, periods = page.context["totals"], activity.timeline(node)
    assert (totals.labelled, totals.on_phone, totals.split, totals.sent_bytes) == (2, 1, 1, 3216)
    assert sum(p.load for p in periods) >= sum(p.used for p in periods) > 0
    assert periods[0].median_seconds > 0
    assert "<strong>100%</strong>" in page.text
    assert page.text.count("data-chart=") == 2


def test_the_api_does_the_same(campaign, owner, eager_jobs):
    api = APIClient(headers={"Authorization": f"Bearer {create_key(user=owner, name='t')[1]}"})
    url = reverse("publisher:edge", args=[campaign.pk])
    assert api.get(url).status_code == 404
    assert api.put(url, {"capacity": 9, "solver": "x"}).json()["errors"][0]["field"] == "solver"
    for field, value in [("capacity", "nan"), ("capacity", 0), ("modle", 1)]:
        refusal = api.put(url, {"capacity": 9, "solver": "nash", field: value}).json()
        assert refusal["errors"][0]["field"] == field
    assert api.put(url, {"capacity": 9, "solver": "nash"}).json()["model"] is None

    api.put(f"{url}/model", MODEL.read_bytes(), content_type="application/octet-stream")

    assert len(api.get(url).json()["model"]["stage_seconds"]) == 3
    assert [api.delete(f"{url}/model").status_code, api.get(url).json()["model"]] == [204, None]
    assert [api.delete(url).status_code, api.get(url).status_code] == [204, 404]
