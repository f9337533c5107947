"""What the organisers have to say: to everyone, and about a worker's own readings."""

import json
from typing import Any

from django.http import HttpResponseBase
from django.utils.cache import get_conditional_response
from drf_spectacular.utils import extend_schema
from rest_framework import serializers
from rest_framework.request import Request
from rest_framework.response import Response

from crowdveil.campaigns.models import Reading
from crowdveil.campaigns.offers import responding
from crowdveil.campaigns.offers.states import OfferState
from crowdveil.campaigns.workers.announcements import shown_until, standing
from crowdveil.campaigns.workers.history import history
from crowdveil.core.tokens import digest
from workers_app.api.base import DeviceView
from workers_app.api.outgoing import moment

TAGS = ["Phone: news"]


class PhoneAnnouncementSerializer(serializers.Serializer):
    id = serializers.IntegerField()
    text = serializers.CharField(help_text="A line such as [lang:de] begins each translation.")
    posted_at = moment()
    shown_until = moment()


class PhoneAnnouncementsSerializer(serializers.Serializer):
    version = serializers.CharField(help_text="Fetch them again when a poll names another.")
    announcements = PhoneAnnouncementSerializer(many=True, help_text="The latest first.")


class OwnReadingSerializer(serializers.Serializer):
    id = serializers.UUIDField(source="row.uuid", help_text="As the phone chose it.")
    task = serializers.IntegerField(source="row.task_id")
    site = serializers.IntegerField(source="row.site_id")
    name = serializers.CharField(help_text="Of its site.")
    taken_at = moment(source="row.taken_at")
    state = serializers.ChoiceField(Reading.State.choices, source="row.state")
    note = serializers.CharField(source="row.review_note", help_text="Why it was rejected.")
    sent_back = serializers.BooleanField(
        source="row.sent_back", help_text="It was rejected, and the worker may do its task again."
    )
    redo_by = moment(allow_null=True, help_text="The latest start, while that is still possible.")


class HistorySerializer(serializers.Serializer):
    readings = OwnReadingSerializer(many=True, help_text="The latest first.")


class OfferOutcomeSerializer(serializers.Serializer):
    state = serializers.ChoiceField(OfferState.choices)
    cause = serializers.CharField(help_text="Why it ended, where its state does not say.")


@extend_schema(tags=TAGS)
class AnnouncementsView(DeviceView):
    @extend_schema(operation_id="phone_announcements", responses=PhoneAnnouncementsSerializer)
    def get(self, request: Request) -> Response:
        """The announcements. Every worker gets the same, in all their languages."""
        campaign = self.worker.campaign
        listed: list[dict[str, Any]] = [
            vars(one) | {"shown_until": shown_until(campaign, one)} for one in standing(campaign)
        ]
        content = {"version": campaign.announcements_version, "announcements": listed}
        return self.answer(PhoneAnnouncementsSerializer, content)


@extend_schema(tags=TAGS)
class HistoryView(DeviceView):
    @extend_schema(operation_id="phone_readings", responses={200: HistorySerializer, 304: None})
    def get(self, request: Request) -> HttpResponseBase:
        """The worker's readings with their verdicts. After the purge only the phone has them."""
        response = self.answer(HistorySerializer, {"readings": history(worker=self.worker)})
        response["ETag"] = etag = f'W/"{digest(json.dumps(response.data))[:32]}"'
        return get_conditional_response(request, etag, response=response) or response


@extend_schema(tags=TAGS)
class OfferOutcomeView(DeviceView):
    @extend_schema(operation_id="phone_offer", responses=OfferOutcomeSerializer)
    def get(self, request: Request, offer_id: int) -> Response:
        """What became of an offer, such as one that has left the poll."""
        return self.answer(OfferOutcomeSerializer, responding.own_offer(self.worker, offer_id))
