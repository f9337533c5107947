from django.urls import path

from crowdveil.campaigns.dashboard import campaigns

pages = [path("", campaigns.settings, name="overview")]
