from django.urls import path

from crowdveil.campaigns.dashboard.menu import MenuItem, Section
from crowdveil.dispatch.logs import api
from crowdveil.dispatch.logs import pages as views

pages = [
    path("what-if/", views.what_if, name="what-if"),
    path("what-if/<int:study_id>/", views.study, name="study"),
]

endpoints = [
    path("trial", api.TrialView.as_view(), name="trial"),
    path("studies", api.Studies.as_view(), name="studies"),
    path("studies/what-if", api.WhatIf.as_view(), name="what-if"),
    path("studies/improve", api.Improve.as_view(), name="improve"),
    path("studies/<int:study_id>", api.Study.as_view(), name="study"),
]

menu = [MenuItem("What if", "science", "what-if", Section.OUTCOME, 30)]
