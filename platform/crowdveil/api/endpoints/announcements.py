"""Writing to all of a campaign's workers."""

from datetime import datetime

from django.db.models import QuerySet
from django.utils.timezone import localtime
from drf_spectacular.utils import extend_schema
from rest_framework import serializers
from rest_framework.request import Request
from rest_framework.response import Response

from crowdveil.api.base import CampaignList, CampaignView
from crowdveil.campaigns.models import Announcement
from crowdveil.campaigns.workers.announcements import announce, shown_until, standing, withdraw
from crowdveil.core.http.serializers import Strict


class AnnouncementSerializer(Strict):
    id = serializers.IntegerField(read_only=True)
    text = serializers.CharField(help_text="A line such as [lang:de] begins each translation.")
    posted_at = serializers.DateTimeField(read_only=True)
    shown_until = serializers.SerializerMethodField()

    def get_shown_until(self, announcement: Announcement) -> datetime:
        return localtime(shown_until(self.context["campaign"], announcement))


@extend_schema(tags=["announcements"], summary="List the announcements that phones show")
class AnnouncementsView(CampaignList):
    queryset = Announcement.objects.all()
    serializer_class = AnnouncementSerializer

    def rows(self) -> QuerySet[Announcement]:
        return standing(self.campaign)

    @extend_schema(summary="Tell every worker", responses={201: AnnouncementSerializer})
    def post(self, request: Request, campaign_id: int) -> Response:
        posted = announce(campaign=self.campaign, **self.body(AnnouncementSerializer))
        return Response(self.get_serializer(posted).data, 201)


@extend_schema(tags=["announcements"], summary="Withdraw an announcement", responses={204: None})
class AnnouncementView(CampaignView):
    def delete(self, request: Request, campaign_id: int, announcement_id: int) -> Response:
        withdraw(campaign=self.campaign, announcement_id=announcement_id)
        return Response(status=204)
