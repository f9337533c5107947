from django.urls import include, path

from crowdveil.campaigns.discovery import contributed

app_name = "publisher"
urlpatterns = [
    path("campaigns/<int:campaign_id>/", include(contributed("endpoints"))),
]
