from django.urls import path

from crowdveil.campaigns.dashboard.menu import MenuItem, Section
from crowdveil.campaigns.importing import api
from crowdveil.campaigns.importing import pages as views
from crowdveil.campaigns.roles import Role

pages = [
    path("add-tasks/", views.add_tasks, name="add-tasks"),
    path("add-tasks/map/", views.draw, {"grid": False}, name="add-points"),
    path("add-tasks/grid/", views.draw, {"grid": True}, name="add-grid"),
    path("add-tasks/<int:job_id>/", views.one_import, name="import"),
]
endpoints = [
    path("tasks/bulk", api.BulkView.as_view(), name="bulk-tasks"),
    path("tasks/grid", api.GridView.as_view(), name="grid"),
    path("imports", api.ImportsView.as_view(), name="imports"),
    path("imports/<int:job_id>", api.ImportView.as_view(), name="import"),
    path("imports/<int:job_id>/confirm", api.ConfirmView.as_view(), name="confirm-import"),
]
menu = [MenuItem("Add tasks", "add_location_alt", "add-tasks", Section.PREPARE, 30, Role.OWNER)]
