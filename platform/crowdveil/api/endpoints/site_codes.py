"""The codes that are put up at sites. Only owners see them."""

from django.db.models import QuerySet
from drf_spectacular.utils import extend_schema
from rest_framework import serializers
from rest_framework.request import Request
from rest_framework.response import Response

from crowdveil.accounts.roles import Role
from crowdveil.api.base import CampaignList, CampaignView
from crowdveil.api.bodies import Changed, Chosen, take_chosen
from crowdveil.campaigns.models import Site
from crowdveil.campaigns.readings.evidence.site_codes import ACTIONS, change_codes
from crowdveil.campaigns.selection import SiteSelection


class SiteCodeSerializer(serializers.ModelSerializer):
    code = serializers.CharField(help_text="All that its QR code holds. Empty with none.")

    class Meta:
        model = Site
        fields = ["id", "key", "name", "lat", "lon", "code"]


@extend_schema(tags=["tasks"], summary="List sites with their codes")
class SiteCodesView(CampaignList):
    queryset = Site.objects.all()
    serializer_class = SiteCodeSerializer
    filterset_class = SiteSelection
    read_role = Role.OWNER

    def rows(self) -> QuerySet[Site]:
        return self.campaign.sites.all()


class CodeChangeSerializer(Chosen):
    action = serializers.ChoiceField(
        list(ACTIONS),
        help_text="`make` skips the sites that have a code already.",
    )


@extend_schema(tags=["tasks"], summary="Make, replace or remove sites' codes", responses=Changed)
class CodeChangesView(CampaignView):
    serializer_class = CodeChangeSerializer

    def post(self, request: Request, campaign_id: int) -> Response:
        body = self.body(CodeChangeSerializer)
        with take_chosen(body, SiteSelection, self.campaign, self.campaign.sites.all()) as sites:
            return Response({"changed": change_codes(campaign=self.campaign, sites=sites, **body)})
