"""Readings, their photos and their review. Nothing here leads from a reading to a worker."""

from functools import cached_property

from django.db.models import QuerySet
from django.http import FileResponse
from django.shortcuts import get_object_or_404
from django.urls import reverse
from drf_spectacular.types import OpenApiTypes
from drf_spectacular.utils import extend_schema, extend_schema_field
from rest_framework import serializers
from rest_framework.request import Request
from rest_framework.response import Response

from crowdveil.accounts.roles import Role
from crowdveil.api.base import CampaignFile, CampaignList, CampaignView
from crowdveil.api.bodies import Changed, Chosen, take_chosen
from crowdveil.api.endpoints.tasks import SiteBriefSerializer
from crowdveil.campaigns.erasure.readings import delete_photo, delete_reading
from crowdveil.campaigns.models import Reading
from crowdveil.campaigns.readings.evidence.flags import Kind, all_flags
from crowdveil.campaigns.readings.outliers import Outlier, outliers_of
from crowdveil.campaigns.readings.verdicts import VERDICTS, pass_verdict
from crowdveil.campaigns.selection import ReadingSelection, unless_flagged
from crowdveil.campaigns.workers.blocking import block_author
from crowdveil.core.http.links import public_link
from crowdveil.results.downloads import photo_response


class FlagSerializer(serializers.Serializer):
    kind = serializers.ChoiceField(Kind.choices)
    field = serializers.CharField(help_text="The path of its photo or answer, or empty.")
    cause = serializers.CharField(help_text="In English.")


class ReadingSerializer(serializers.ModelSerializer):
    site = SiteBriefSerializer(source="task.site")
    form_version = serializers.IntegerField(source="form.version")
    photos = serializers.SerializerMethodField(help_text="Addresses, by the question's key.")
    outliers = serializers.SerializerMethodField(help_text="The keys of flagged numbers.")
    flags = serializers.SerializerMethodField(help_text="Why a person should look at it.")

    class Meta:
        model = Reading
        fields = [
            *("id", "task", "site", "taken_at", "form_version", "answers", "photos", "labels"),
            *("flags", "outliers", "state", "late", "unasked", "review_note", "reward", "credited"),
            *("sent_back", "outdated", "original_answers"),
        ]

    def get_photos(self, reading: Reading) -> dict[str, str]:
        return {
            photo.field: public_link(
                self.context["request"],
                reverse("publisher:photo", args=[reading.campaign_id, photo.pk]),
            )
            for photo in reading.photos.all()
        }

    def get_outliers(self, reading: Reading) -> list[str]:
        return [flag.key for flag in self.outlying.get(reading.pk, [])]

    @extend_schema_field(FlagSerializer(many=True))
    def get_flags(self, reading: Reading) -> list[dict[str, str]]:
        flags = all_flags(reading.flags, self.outlying.get(reading.pk, []))
        return [flag._asdict() for flag in flags]

    @cached_property
    def outlying(self) -> dict[int, list[Outlier]]:
        return outliers_of(self.context["campaign"])


@extend_schema(tags=["readings"], summary="List readings, oldest first")
class ReadingsView(CampaignList):
    queryset = Reading.objects.all()
    serializer_class = ReadingSerializer
    filterset_class = ReadingSelection

    def rows(self) -> QuerySet[Reading]:
        return self.campaign.readings.select_related("task__site").prefetch_related(
            "form", "photos"
        )


@extend_schema(tags=["readings"])
class OneReadingView(CampaignView):
    serializer_class = ReadingSerializer

    @extend_schema(summary="Read a reading")
    def get(self, request: Request, campaign_id: int, reading_id: int) -> Response:
        reading = get_object_or_404(self.campaign.readings, pk=reading_id)
        return Response(self.get_serializer(reading).data)

    @extend_schema(summary="Delete a reading and its photos. Its reward stays owed")
    def delete(self, request: Request, campaign_id: int, reading_id: int) -> Response:
        delete_reading(campaign=self.campaign, reading_id=reading_id)
        return Response(status=204)


class ReviewSerializer(Chosen):
    verdict = serializers.ChoiceField(list(VERDICTS), help_text="An owner may pay for surplus.")
    note = serializers.CharField(
        max_length=500,
        required=False,
        allow_blank=True,
        help_text="For the author. A redo needs one.",
    )


class Reviewed(Changed):
    skipped_flagged = serializers.IntegerField(
        required=False, help_text="Approving by `where` skips the flagged, unless it asks for them."
    )
    only_paid = serializers.IntegerField(
        required=False, help_text="Found no slot, so they were paid as promised and stay surplus."
    )


@extend_schema(tags=["readings"], summary="Pass or undo a verdict on readings", responses=Reviewed)
class ReviewView(CampaignView):
    serializer_class = ReviewSerializer
    write_role = Role.REVIEWER

    def post(self, request: Request, campaign_id: int) -> Response:
        body = self.body(ReviewSerializer)
        rows, where, skipped = self.campaign.readings.all(), body.get("where"), 0
        with take_chosen(body, ReadingSelection, self.campaign, rows) as readings:
            if body["verdict"] == "approve" and where is not None:
                readings, skipped = unless_flagged(self.campaign, readings, where)
            changed, only_paid = pass_verdict(by=self.membership, readings=readings, **body)
        left = {"skipped_flagged": skipped, "only_paid": only_paid}
        return Response({"changed": changed} | {key: count for key, count in left.items() if count})


@extend_schema(
    tags=["readings"], summary="Block a reading's author", request=None, responses={204: None}
)
class BlockAuthorView(CampaignView):
    write_role = Role.REVIEWER

    def post(self, request: Request, campaign_id: int, reading_id: int) -> Response:
        block_author(reading=get_object_or_404(self.campaign.readings, pk=reading_id))
        return Response(status=204)


@extend_schema(tags=["readings"])
class PhotoView(CampaignFile):
    @extend_schema(summary="Fetch a photo", responses={(200, "image/jpeg"): OpenApiTypes.BINARY})
    def get(self, request: Request, campaign_id: int, photo_id: int) -> FileResponse:
        return photo_response(self.campaign, photo_id)

    @extend_schema(summary="Delete a photo", responses={204: None})
    def delete(self, request: Request, campaign_id: int, photo_id: int) -> Response:
        delete_photo(campaign=self.campaign, photo_id=photo_id)
        return Response(status=204)
