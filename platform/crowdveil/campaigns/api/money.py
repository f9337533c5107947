"""The ledger's totals, and payouts."""

from django.db.models import QuerySet
from django.http import HttpResponse
from drf_spectacular.types import OpenApiTypes
from drf_spectacular.utils import extend_schema
from rest_framework import serializers
from rest_framework.request import Request
from rest_framework.response import Response

from crowdveil.campaigns.api.base import CampaignFile, CampaignList, CampaignView
from crowdveil.campaigns.downloads import payout_response
from crowdveil.campaigns.ledger import make_payout, owed
from crowdveil.campaigns.models import PayoutBatch
from crowdveil.campaigns.roles import Role
from crowdveil.problems import Code, Problem


class LedgerSerializer(serializers.Serializer):
    currency = serializers.CharField()
    budget = serializers.DecimalField(14, 2, allow_null=True)
    left = serializers.DecimalField(14, 2, allow_null=True)
    reserved = serializers.DecimalField(14, 2)
    owed = serializers.DecimalField(14, 2)
    paid_out = serializers.DecimalField(14, 2)


@extend_schema(tags=["money"], summary="Read the ledger's totals")
class Ledger(CampaignView):
    serializer_class = LedgerSerializer
    read_role = Role.OWNER

    def get(self, request: Request, campaign_id: int) -> Response:
        campaign, unpaid = self.campaign, owed(self.campaign)
        totals = {
            "currency": campaign.currency,
            "budget": campaign.budget,
            "left": campaign.budget_left,
            "reserved": campaign.reserved,
            "owed": unpaid,
            "paid_out": campaign.spent - unpaid,
        }
        return Response(LedgerSerializer(totals).data)


class PayoutSerializer(serializers.ModelSerializer):
    class Meta:
        model = PayoutBatch
        fields = ["id", "total", "created_at"]


@extend_schema(tags=["money"], summary="List payouts")
class Payouts(CampaignList):
    queryset = PayoutBatch.objects.all()
    serializer_class = PayoutSerializer
    read_role = Role.OWNER

    def rows(self) -> QuerySet[PayoutBatch]:
        return self.campaign.payouts.all()

    @extend_schema(
        summary="Settle all that is owed", request=None, responses={201: PayoutSerializer}
    )
    def post(self, request: Request, campaign_id: int) -> Response:
        if (batch := make_payout(campaign=self.campaign, user=self.user)) is None:
            raise Problem(Code.CONFLICT, "Nothing is owed.")
        return Response(PayoutSerializer(batch).data, 201)


@extend_schema(
    tags=["money"], summary="Fetch a payout file", responses={(200, "text/csv"): OpenApiTypes.STR}
)
class PayoutFile(CampaignFile):
    read_role = Role.OWNER

    def get(self, request: Request, campaign_id: int, payout_id: int) -> HttpResponse:
        return payout_response(self.campaign, payout_id)
