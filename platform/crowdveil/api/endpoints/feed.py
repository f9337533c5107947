"""Readings in bulk for another system: what has changed, and their photos."""

import re
from typing import Any

from django.http import StreamingHttpResponse
from drf_spectacular.types import OpenApiTypes
from drf_spectacular.utils import extend_schema
from rest_framework import serializers
from rest_framework.request import Request
from rest_framework.response import Response
from rest_framework.utils.urls import replace_query_param

from crowdveil.api.base import CampaignFile, Pages
from crowdveil.api.endpoints import readings
from crowdveil.campaigns.models import Reading
from crowdveil.campaigns.selection import ReadingSelection, select_readings
from crowdveil.core.problems import Code, Problem
from crowdveil.results.feed import changes_since
from crowdveil.results.photo_archive import photos_response


class FeedQuerySerializer(serializers.Serializer):
    changed_since = serializers.DateTimeField(
        required=False,
        help_text="The last answer's `changed_until`, or any time. It takes no other filter.",
    )


class FeedPages(Pages):
    def get_paginated_response_schema(self, schema: Any) -> Any:
        page = super().get_paginated_response_schema(schema)
        only = "Only with `changed_since`."
        page["properties"] |= {
            "deleted": {"type": "array", "items": {"type": "integer"}, "description": only},
            "changed_until": {"type": "string", "description": only},
        }
        return page


@extend_schema(parameters=[FeedQuerySerializer])
class ReadingsView(readings.ReadingsView):
    pagination_class = FeedPages

    def get(self, request: Request, campaign_id: int) -> Response:
        if "changed_since" not in request.query_params:
            return super().get(request, campaign_id)
        if others := request.query_params.keys() - {"changed_since", "limit", "format"}:
            cause = "With changed_since, this would hide the readings that stop matching it."
            raise Problem(Code.INVALID, errors=dict.fromkeys(others, cause))
        # An offset's plus sign arrives as a space unless it was escaped.
        since = re.sub(
            r"(?<=\d:\d\d)([\d:.]{0,20}) (?=[\d:]+$)", r"\1+", request.query_params["changed_since"]
        )
        query = FeedQuerySerializer(data={"changed_since": since})
        query.is_valid(raise_exception=True)
        limit = Pages().get_page_size(request) or Pages.page_size
        found = changes_since(
            self.campaign, query.validated_data["changed_since"], limit, self.rows()
        )
        following = replace_query_param(request.build_absolute_uri(), "changed_since", found.until)
        return Response(
            {
                "next": following if found.more else None,
                "previous": None,
                "results": self.get_serializer(found.readings, many=True).data,
                "deleted": found.deleted,
                "changed_until": found.until,
            }
        )


@extend_schema(
    tags=["readings"],
    summary="Download the photos of readings, as a ZIP file",
    filters=True,
    responses={(200, "application/zip"): OpenApiTypes.BINARY},
)
class PhotosView(CampaignFile):
    queryset = Reading.objects.none()  # names the model for the schema
    filterset_class = ReadingSelection

    def get(self, request: Request, campaign_id: int) -> StreamingHttpResponse:
        return photos_response(self.campaign, select_readings(self.campaign, request.query_params))
