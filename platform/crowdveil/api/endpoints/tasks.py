"""Reading and changing tasks and sites. `importing` adds them."""

from django.db.models import QuerySet
from django.shortcuts import get_object_or_404
from drf_spectacular.utils import extend_schema
from rest_framework import serializers
from rest_framework.request import Request
from rest_framework.response import Response

from crowdveil.accounts.roles import Role
from crowdveil.api.base import CampaignList, CampaignView
from crowdveil.api.bodies import Changed, Chosen, take_chosen
from crowdveil.campaigns.models import Site, Task
from crowdveil.campaigns.models.base import between
from crowdveil.campaigns.progress import why_no_offer
from crowdveil.campaigns.selection import SiteSelection, TaskSelection
from crowdveil.campaigns.tasks.actions import ACTIONS, change_tasks
from crowdveil.campaigns.tasks.moving import correct_site
from crowdveil.campaigns.tasks.reports import reopen_site
from crowdveil.campaigns.workers.blocking import block_abandoner, block_reporter
from crowdveil.core.http.serializers import Strict
from crowdveil.maps.requests import prepare_for_new_sites


class SiteSerializer(serializers.ModelSerializer):
    class Meta:
        model = Site
        fields = [
            "id",
            "key",
            "name",
            "lat",
            "lon",
            "instructions",
            "attributes",
            "reported",
            "impossible",
            "impossible_note",
        ]


class SiteBriefSerializer(serializers.ModelSerializer):
    class Meta:
        model = Site
        fields = ["id", "key", "name", "lat", "lon", "attributes"]


class TaskSerializer(serializers.ModelSerializer):
    site = SiteBriefSerializer()
    state = serializers.ChoiceField(Task.State.choices)
    why_no_offer = serializers.SerializerMethodField()

    class Meta:
        model = Task
        fields = [
            *("id", "key", "site", "opens_at", "closes_at", "duration_s", "reward", "value"),
            *("priority", "skills", "readings_wanted", "filled", "held", "state", "why_no_offer"),
        ]

    def get_why_no_offer(self, task: Task) -> str:
        return why_no_offer(self.context["campaign"], task)


@extend_schema(tags=["tasks"], summary="List tasks")
class TasksView(CampaignList):
    queryset = Task.objects.all()
    serializer_class = TaskSerializer
    filterset_class = TaskSelection

    def rows(self) -> QuerySet[Task]:
        return self.campaign.tasks.select_related("site")


@extend_schema(tags=["tasks"], summary="Read a task")
class OneTaskView(CampaignView):
    serializer_class = TaskSerializer

    def get(self, request: Request, campaign_id: int, task_id: int) -> Response:
        task = get_object_or_404(self.campaign.tasks, pk=task_id)
        return Response(self.get_serializer(task).data)


class TaskChangeSerializer(Chosen):
    action = serializers.ChoiceField(list(ACTIONS))
    reward = serializers.DecimalField(14, 2, required=False, help_text="For reprice.")
    value = serializers.DecimalField(14, 2, required=False, help_text="Optional, for reprice.")
    priority = serializers.FloatField(required=False, help_text="For prioritise.")
    readings_wanted = serializers.IntegerField(required=False, help_text="For set_readings.")
    opens_at = serializers.DateTimeField(required=False, help_text="For reschedule.")
    closes_at = serializers.DateTimeField(required=False, help_text="For reschedule.")
    days = serializers.IntegerField(required=False, help_text="For postpone. Below 0 is sooner.")


@extend_schema(tags=["tasks"], summary="Change many tasks at once", responses=Changed)
class TaskChangesView(CampaignView):
    serializer_class = TaskChangeSerializer

    def post(self, request: Request, campaign_id: int) -> Response:
        body = self.body(TaskChangeSerializer)
        with take_chosen(body, TaskSelection, self.campaign, self.campaign.tasks.all()) as tasks:
            return Response({"changed": change_tasks(campaign=self.campaign, tasks=tasks, **body)})


@extend_schema(tags=["tasks"], summary="List sites")
class SitesView(CampaignList):
    queryset = Site.objects.all()
    serializer_class = SiteSerializer
    filterset_class = SiteSelection

    def rows(self) -> QuerySet[Site]:
        return self.campaign.sites.all()


class SiteChangeSerializer(Strict):
    name = serializers.CharField(max_length=200, allow_blank=True)
    lat = serializers.FloatField(validators=between(-90, 90))
    lon = serializers.FloatField(validators=between(-180, 180))


@extend_schema(tags=["tasks"])
class OneSiteView(CampaignView):
    serializer_class = SiteSerializer

    @extend_schema(summary="Read a site")
    def get(self, request: Request, campaign_id: int, site_id: int) -> Response:
        return Response(SiteSerializer(get_object_or_404(self.campaign.sites, pk=site_id)).data)

    @extend_schema(summary="Rename or move a site", request=SiteChangeSerializer)
    def patch(self, request: Request, campaign_id: int, site_id: int) -> Response:
        changes = self.body(SiteChangeSerializer, partial=True)
        site = correct_site(campaign=self.campaign, site_id=site_id, **changes)
        prepare_for_new_sites(self.campaign)
        return Response(SiteSerializer(site).data)


@extend_schema(tags=["tasks"], summary="Offer a reported site's tasks again", request=None)
class ReopenSiteView(CampaignView):
    serializer_class = SiteSerializer

    def post(self, request: Request, campaign_id: int, site_id: int) -> Response:
        site = get_object_or_404(self.campaign.sites, pk=site_id)
        reopen_site(site=site)
        return Response(SiteSerializer(site).data)


@extend_schema(
    tags=["tasks"], summary="Block whoever reported a site", request=None, responses={204: None}
)
class BlockReporterView(CampaignView):
    write_role = Role.REVIEWER

    def post(self, request: Request, campaign_id: int, site_id: int) -> Response:
        block_reporter(site=get_object_or_404(self.campaign.sites, pk=site_id))
        return Response(status=204)


@extend_schema(
    tags=["tasks"], summary="Block who last abandoned a task", request=None, responses={204: None}
)
class BlockAbandonerView(CampaignView):
    write_role = Role.REVIEWER

    def post(self, request: Request, campaign_id: int, task_id: int) -> Response:
        block_abandoner(task=get_object_or_404(self.campaign.tasks, pk=task_id))
        return Response(status=204)
