"""Requests about a long form with logic, from publishers and from phones."""

import json
from collections.abc import Iterator
from functools import partial

from django.contrib.auth.models import User

from benchmarks.breadth import inputs
from benchmarks.breadth.campaign import RunningCampaign
from benchmarks.breadth.routes.timed_request import TimedRequest, bulk
from benchmarks.breadth.routes.uploads import form_file, picture_file
from crowdveil.campaigns.forms import publish_form
from crowdveil.campaigns.offers import responding
from crowdveil.forms.files import read_form

LONG = "a long form"


def about_forms(running: RunningCampaign, owner: User) -> Iterator[TimedRequest]:
    campaign, offer, files = running.campaign, running.offer, {"format": "multipart"}
    read = read_form(form_file(running).read())
    form = {"language": read.language, "fields": read.fields}
    reading = {"offer": offer.pk, "form_version": 2, "answers": inputs.answers(running.scale)}
    newer_phone = {"headers": {"crowdveil-form-format": "2"}}

    def update_phones() -> None:
        campaign.workers.update(form_format=2)

    def publish() -> None:
        update_phones()
        publish_form(campaign=campaign, fields=read.fields, language=read.language)

    def accept() -> None:
        responding.accept(worker=offer.worker, offer_id=offer.pk)
        publish()

    post = partial(TimedRequest, answers_in_json=True)
    yield bulk("POST {page}/form/import/", {"file": form_file(running)}, LONG, answers_in_json=True)
    yield post("POST {page}/form/pictures/", {"file": picture_file()})
    yield post("POST {page}/form/preview/", {"form": json.dumps(form)}, LONG)
    yield post("POST {page}/form/", {"form": json.dumps(form), "based_on": 1}, LONG, update_phones)
    workbook = {"file": form_file(running)}
    yield bulk("POST {api}/form/import", workbook, LONG, before=update_phones, options=files)
    yield TimedRequest("PUT {api}/form", form, LONG, update_phones)
    yield bulk("PUT {api}/form", form, "one that every phone is too old for")
    yield TimedRequest("POST {api}/pictures", {"file": picture_file()}, options=files)
    yield TimedRequest("DELETE {api}/pictures/{picture_id}")
    for request in ("GET {page}/form/", "GET {api}/form"):
        yield TimedRequest(request, note=LONG, before=publish)
    yield TimedRequest("GET {phone}/forms/2", None, LONG, publish, options=newer_phone)
    yield TimedRequest(
        "PUT {phone}/readings/{new_uuid}", reading, LONG, accept, options=newer_phone
    )
