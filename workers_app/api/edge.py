"""Edge jobs. Each belongs to a reading that is already stored, so it shows no new place."""

from uuid import UUID

from django.http import Http404, HttpResponse
from django.shortcuts import get_object_or_404
from django.urls import path
from drf_spectacular.types import OpenApiTypes
from drf_spectacular.utils import extend_schema
from rest_framework import serializers
from rest_framework.request import Request
from rest_framework.response import Response

from crowdveil.campaigns.models import Reading
from crowdveil.edge import capacity, labelling, nodes, slots
from crowdveil.edge.models import EdgeJob, ModelFile, Node
from crowdveil.edge.parsers import SAFETENSORS_BODY, SafetensorsParser, body_bytes
from offloading.link import BANDWIDTH_STEPS_KBPS
from workers_app.api.base import DeviceView
from workers_app.api.incoming import ClosedSerializer

TAGS = ["Phone: edge"]
MAX_JOB_BYTES = 10**9
MAX_LOCAL_MS = 2**24
MAX_CUT = 100


class PhoneNodeSerializer(serializers.Serializer):
    version = serializers.CharField(allow_null=True, help_text="Of the model, if there is one.")
    stage_seconds = serializers.ListField(child=serializers.FloatField(), allow_null=True)
    patience_seconds = serializers.FloatField(help_text="Then compute on the phone.")
    slot_seconds = serializers.FloatField(help_text="The wait for a share. 0 if it comes at once.")
    field = serializers.CharField(
        allow_null=True, help_text="The one photo question that the model is for. Null for any."
    )


class PostedJobSerializer(ClosedSerializer):
    size = serializers.IntegerField(
        min_value=0, max_value=MAX_JOB_BYTES, help_text="Bytes, if all of it were uploaded."
    )
    bandwidth_kbps = serializers.ChoiceField(
        BANDWIDTH_STEPS_KBPS,
        error_messages={"invalid_choice": f"Send the nearest of {BANDWIDTH_STEPS_KBPS}."},
    )
    local_ms = serializers.IntegerField(
        min_value=1, max_value=MAX_LOCAL_MS, help_text="On the phone alone, as a power of two."
    )
    cut = serializers.IntegerField(
        min_value=0,
        max_value=MAX_CUT,
        required=False,
        help_text="For the model's jobs, how many stages the phone has run. A later cut asks anew.",
    )


class CutSerializer(ClosedSerializer):
    version = serializers.CharField()
    cut = serializers.IntegerField(help_text="How many stages the phone has run.")


class PhoneLabelSerializer(ClosedSerializer):
    version = serializers.CharField()
    label = serializers.CharField(trim_whitespace=False)  # type: ignore[assignment]
    exit = serializers.IntegerField(help_text="The stage that answered, from 0.")


class EdgeJobSerializer(serializers.Serializer):
    state = serializers.CharField(help_text=", ".join(EdgeJob.State.values))
    allowance = serializers.IntegerField(allow_null=True, help_text="Bytes that may be sent.")
    offload = serializers.BooleanField(allow_null=True, help_text="A binary solver's answer.")
    label = serializers.SerializerMethodField()  # type: ignore[assignment]
    wait_seconds = serializers.SerializerMethodField(help_text="Until the node has the label.")

    def get_wait_seconds(self, job: EdgeJob) -> float | None:
        return capacity.seconds_to_label(job)

    def get_label(self, job: EdgeJob) -> str | None:
        return job.reading.labels.get(job.field)


class EdgeView(DeviceView):
    def node(self) -> Node:
        self.worker.require_standing()
        node = nodes.node_of(self.worker.campaign)
        node.campaign = self.worker.campaign
        return node

    def reading(self, reading_id: UUID) -> Reading:
        return get_object_or_404(Reading, uuid=reading_id, offer__worker=self.worker)

    def job(self, reading_id: UUID, field: str) -> EdgeJob:
        own = EdgeJob.objects.filter(reading__offer__worker=self.worker).select_related("reading")
        return get_object_or_404(own.defer("activations"), reading__uuid=reading_id, field=field)

    def show(self, reading_id: UUID, field: str) -> Response:
        return self.answer(EdgeJobSerializer, self.job(reading_id, field))


@extend_schema(tags=TAGS)
class PhoneNodeView(EdgeView):
    @extend_schema(responses=PhoneNodeSerializer)
    def get(self, request: Request) -> Response:
        """The campaign's edge node. It is the same for every phone, wherever that is."""
        classifier = nodes.classifier_for_phones(node := self.node())
        facts = {
            "version": classifier and classifier.version,
            "stage_seconds": classifier and classifier.stage_seconds,
            "patience_seconds": slots.PATIENCE_SECONDS,
            "slot_seconds": slots.slot_seconds(node),
            "field": (classifier and classifier.photo) or None,
        }
        return self.answer(PhoneNodeSerializer, facts)


@extend_schema(tags=TAGS)
class PhoneModelView(EdgeView):
    @extend_schema(responses={(200, SafetensorsParser.media_type): OpenApiTypes.BINARY})
    def get(self, request: Request) -> HttpResponse:
        """The node's model, as safetensors. Its version is the start of its SHA-256."""
        classifier = nodes.classifier_for_phones(self.node())
        if classifier is None or classifier.outlives_a_photo():
            raise Http404("The node has no model for phones.")
        file = get_object_or_404(ModelFile, classifier=classifier)
        return HttpResponse(bytes(file.data), SafetensorsParser.media_type)


@extend_schema(tags=TAGS, responses=EdgeJobSerializer)
class JobView(EdgeView):
    @extend_schema(request=PostedJobSerializer)
    def put(self, request: Request, reading_id: UUID, field: str) -> Response:
        """Post the job for one field of a reading, to be given a share of the node."""
        facts = self.read(PostedJobSerializer)
        slots.post_job(node=self.node(), reading=self.reading(reading_id), field=field, **facts)
        return self.show(reading_id, field)

    def get(self, request: Request, reading_id: UUID, field: str) -> Response:
        """The job's share once its slot is solved, and its label once there is one."""
        return self.show(reading_id, field)


@extend_schema(tags=TAGS, responses=EdgeJobSerializer)
class ActivationsView(EdgeView):
    parser_classes = [SafetensorsParser]
    max_body_bytes = 2 * 2**20

    @extend_schema(request=SAFETENSORS_BODY, parameters=[CutSerializer])
    def put(self, request: Request, reading_id: UUID, field: str) -> Response:
        """Send the activations at a cut, as safetensors, for the node to finish."""
        self.worker.require_standing()
        query = CutSerializer(data=request.query_params.dict())
        query.is_valid(raise_exception=True)
        job = self.job(reading_id, field)
        labelling.take_activations(job=job, data=body_bytes(request), **query.validated_data)
        return self.show(reading_id, field)


@extend_schema(tags=TAGS, responses=EdgeJobSerializer)
class LabelView(EdgeView):
    @extend_schema(request=PhoneLabelSerializer)
    def put(self, request: Request, reading_id: UUID, field: str) -> Response:
        """Report a label that the phone worked out itself. The first label for a field stands."""
        answer = self.read(PhoneLabelSerializer)
        labelling.take_label(
            node=self.node(), reading=self.reading(reading_id), field=field, **answer
        )
        return self.show(reading_id, field)


JOB = "edge/jobs/<uuid:reading_id>/<slug:field>"
urlpatterns = [
    path("edge", PhoneNodeView.as_view(), name="edge"),
    path("edge/model", PhoneModelView.as_view(), name="edge-model"),
    path(JOB, JobView.as_view(), name="edge-job"),
    path(f"{JOB}/activations", ActivationsView.as_view(), name="edge-activations"),
    path(f"{JOB}/label", LabelView.as_view(), name="edge-label"),
]
