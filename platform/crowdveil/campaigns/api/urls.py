from django.urls import include, path

from crowdveil.campaigns.api.campaigns import Campaigns, OneCampaign
from crowdveil.campaigns.discovery import contributed

app_name = "publisher"
urlpatterns = [
    path("campaigns", Campaigns.as_view(), name="campaigns"),
    path("campaigns/<int:campaign_id>", OneCampaign.as_view(), name="campaign"),
    path("campaigns/<int:campaign_id>/", include(contributed("endpoints"))),
]
