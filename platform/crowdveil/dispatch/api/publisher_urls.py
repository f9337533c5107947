from django.urls import path

from crowdveil.dispatch.api import views

endpoints = [
    path("status", views.Status.as_view(), name="status"),
    path("rounds", views.Rounds.as_view(), name="rounds"),
]
