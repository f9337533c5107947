from django.urls import path

from crowdveil.campaigns.dashboard.menu import MenuItem, Section
from crowdveil.edge import api, page

pages = [path("edge/", page.edge, name="edge")]
endpoints = [
    path("edge", api.NodeView.as_view(), name="edge"),
    path("edge/model", api.ModelView.as_view(), name="edge-model"),
]
menu = [MenuItem("Edge", "memory", "edge", Section.RUN, order=40)]
