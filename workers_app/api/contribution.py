"""Shows a worker what their readings have added up to."""

from drf_spectacular.utils import extend_schema
from rest_framework import serializers
from rest_framework.request import Request
from rest_framework.response import Response

from crowdveil.campaigns.workers.contribution import contribution
from workers_app.api.accounts import TAGS
from workers_app.api.base import DeviceView


class ContributionSerializer(serializers.Serializer):
    counted = serializers.IntegerField(help_text="The worker's readings that fill a slot.")
    sites = serializers.IntegerField(help_text="Where those were taken.")
    sites_alone = serializers.IntegerField(help_text="Those of them with no other reading.")
    readings_in = serializers.IntegerField(help_text="From everyone.")
    readings_wanted = serializers.IntegerField()


@extend_schema(tags=TAGS)
class ContributionView(DeviceView):
    @extend_schema(responses=ContributionSerializer)
    def get(self, request: Request) -> Response:
        """The worker's readings that are not yet purged, beside the campaign's progress."""
        return self.answer(ContributionSerializer, contribution(worker=self.worker))
