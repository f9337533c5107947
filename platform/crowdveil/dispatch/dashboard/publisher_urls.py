from django.urls import path

from crowdveil.campaigns.dashboard.menu import MenuItem, Section
from crowdveil.dispatch.dashboard import live, rounds

pages = [
    path("live/", live.live, name="live"),
    path("live/update/", live.update, name="live-update"),
    path("live/sites/<int:site_id>/", live.popup, name="live-popup"),
    path("rounds/", rounds.rounds, name="rounds"),
]

menu = [
    MenuItem("Live", "radar", "live", Section.RUN, 10),
    MenuItem("Rounds", "cycle", "rounds", Section.RUN, 30),
]
