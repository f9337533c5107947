import subprocess
import sys
import time

import pytest
from celery.contrib.testing.worker import start_worker

from crowdveil.celery import app
from crowdveil.demo.scenes import MODEL
from crowdveil.edge import jobs, nodes
from tests.edge.site import TREES, Visitor


def eventually(condition):
    give_up = time.monotonic() + 60
    while not condition():
        assert time.monotonic() < give_up
        time.sleep(0.05)


def test_a_job_goes_over_http_and_through_celery_to_a_stored_label(
    campaign, live_server, monkeypatch
):
    monkeypatch.setattr("crowdveil.edge.slots.PATIENCE_SECONDS", 60)
    with start_worker(app, queues=["edge"], perform_ping_check=False, shutdown_timeout=60):
        node = nodes.set_node(
            campaign=campaign, capacity=300, solver="nash", model=MODEL.read_bytes()
        )
        splitting = Visitor(campaign, url=live_server.url)
        web_app = Visitor(campaign, photo=TREES, url=live_server.url)
        eventually(splitting.edge.prepare)

        outcome = splitting.label()
        for _ in range(2):
            jobs.sweep_all.delay()
        eventually(lambda: web_app.labels)

    assert (outcome.label, outcome.on_phone, outcome.stored) == ("trees", False, True)
    assert splitting.labels == web_app.labels == {"view": "trees"}
    uploaded = node.jobs.get(cut=0)
    assert uploaded.allowance == uploaded.sent_bytes > 3072


@pytest.mark.slow
def test_the_web_process_and_the_client_load_neither_torch_nor_numba():
    code = (
        "import sys, django; django.setup(); "
        "import crowdveil.urls, crowdveil.edge.jobs, workers_app.client.edge; "
        "from crowdveil.edge.nodes import solver_names; solver_names(); "
        "assert not {'torch', 'numba', 'huggingface_hub'} & set(sys.modules)"
    )
    environment = {"DJANGO_SETTINGS_MODULE": "tests.settings", "PYTHONPATH": ":".join(sys.path)}
    subprocess.run([sys.executable, "-c", code], env=environment, check=True)
