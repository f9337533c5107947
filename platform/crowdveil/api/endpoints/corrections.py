"""Correcting a reading's answers."""

from django.shortcuts import get_object_or_404
from drf_spectacular.utils import extend_schema
from rest_framework import serializers
from rest_framework.request import Request
from rest_framework.response import Response

from crowdveil.accounts.roles import Role
from crowdveil.api.base import CampaignView
from crowdveil.campaigns.models import Reading
from crowdveil.campaigns.readings.correcting import correct_answers, restore_answers
from crowdveil.core.http.serializers import Strict


class AnswersSerializer(serializers.ModelSerializer):
    class Meta:
        model = Reading
        fields = ["answers", "original_answers"]


class CorrectionSerializer(Strict):
    answers = serializers.DictField(
        child=serializers.JSONField(allow_null=True),
        help_text="Only those that change, by key or by a path such as shelves/2/price. Null "
        "leaves one blank.",
    )


@extend_schema(tags=["readings"], responses={200: AnswersSerializer})
class AnswersView(CampaignView):
    serializer_class = AnswersSerializer
    write_role = Role.REVIEWER

    @extend_schema(summary="Read a reading's answers, and the original ones if they were corrected")
    def get(self, request: Request, campaign_id: int, reading_id: int) -> Response:
        reading = get_object_or_404(self.campaign.readings, pk=reading_id)
        return Response(AnswersSerializer(reading).data)

    @extend_schema(summary="Correct some answers", request=CorrectionSerializer)
    def patch(self, request: Request, campaign_id: int, reading_id: int) -> Response:
        changes = self.body(CorrectionSerializer, partial=True).get("answers", {})
        reading = correct_answers(campaign=self.campaign, reading_id=reading_id, changes=changes)
        return Response(AnswersSerializer(reading).data)


@extend_schema(tags=["readings"], summary="Put the original answers back", request=None)
class RestoreAnswersView(CampaignView):
    serializer_class = AnswersSerializer
    write_role = Role.REVIEWER

    def post(self, request: Request, campaign_id: int, reading_id: int) -> Response:
        reading = restore_answers(campaign=self.campaign, reading_id=reading_id)
        return Response(AnswersSerializer(reading).data)
