from django.urls import path

from crowdveil.campaigns.dashboard.menu import MenuItem, Section
from crowdveil.campaigns.results import api
from crowdveil.campaigns.results import pages as views

pages = [
    path("results/", views.results, name="results"),
    path("results/<slug:table>.<slug:suffix>", views.download, name="export"),
]
endpoints = [
    path("results", api.ResultsView.as_view(), name="results"),
    path("results/sites", api.SiteResultsView.as_view(), name="site-results"),
    path("results/tasks", api.TaskResultsView.as_view(), name="task-results"),
    path("exports/<slug:table>.<slug:suffix>", api.ExportView.as_view(), name="export"),
]
menu = [MenuItem("Results", "insights", "results", Section.OUTCOME, order=10)]
