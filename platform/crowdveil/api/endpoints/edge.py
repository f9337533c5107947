"""The publisher's endpoints for a campaign's edge node."""

from dataclasses import asdict

from django.shortcuts import get_object_or_404
from drf_spectacular.utils import extend_schema
from rest_framework import serializers
from rest_framework.request import Request
from rest_framework.response import Response

from crowdveil.api.base import CampaignView
from crowdveil.core.http.serializers import Strict
from crowdveil.edge import activity, capacity, nodes, training
from crowdveil.edge.models import DEFAULT_SOLVER, Classifier, Node
from crowdveil.edge.parsers import SAFETENSORS_BODY, SafetensorsParser, body_bytes

TAGS = ["Edge"]


class EdgeModelSerializer(serializers.Serializer):
    version = serializers.CharField()
    card = serializers.JSONField(help_text="Its labels, shapes, thresholds and accuracy.")
    stage_seconds = serializers.ListField(
        child=serializers.FloatField(), allow_null=True, help_text="Null until the node has run it."
    )
    photos_per_second = serializers.SerializerMethodField(help_text="As measured on the node.")
    error = serializers.CharField(help_text="Why the node cannot run it, if it cannot.")
    photo = serializers.CharField(help_text="If it was trained here, its photo question's key.")
    question = serializers.CharField(help_text="Likewise its list question's.")
    report = serializers.JSONField(help_text="Likewise its held-out accuracy, also by answer.")

    def get_photos_per_second(self, classifier: Classifier) -> float | None:
        return capacity.photos_per_second(classifier) if classifier.stage_seconds else None


class EdgeNodeSerializer(Strict):
    capacity = serializers.FloatField(
        default=None, allow_null=True, help_text="Kilobytes of jobs a second. Null to measure it."
    )
    solver = serializers.CharField(default=DEFAULT_SOLVER)
    on_phones = serializers.BooleanField(
        default=False, help_text="Lets phones download a model that learned from workers' photos."
    )
    model = EdgeModelSerializer(source="classifier", read_only=True, allow_null=True)
    last_day = serializers.SerializerMethodField()

    def get_last_day(self, node: Node) -> dict[str, int]:
        return asdict(activity.totals(node))


class EdgeSubjectSerializer(Strict):
    question = serializers.CharField(
        max_length=255, required=False, help_text="A list question's key, if there are several."
    )
    photo = serializers.CharField(
        max_length=255, required=False, help_text="A photo question's key, if there are several."
    )


class EdgeTrainingSerializer(serializers.Serializer):
    question = serializers.CharField(source="options.question")
    photo = serializers.CharField(source="options.photo")
    state = serializers.CharField(help_text="queued, running, done or failed.")
    done = serializers.IntegerField(help_text="Photos so far.")
    total = serializers.IntegerField()
    message = serializers.CharField(help_text="Why it failed.")


@extend_schema(tags=TAGS)
class NodeView(CampaignView):
    serializer_class = EdgeNodeSerializer

    def get(self, request: Request, campaign_id: int) -> Response:
        """The edge node, and what it did in the last day."""
        return Response(EdgeNodeSerializer(nodes.node_of(self.campaign)).data)

    def put(self, request: Request, campaign_id: int) -> Response:
        """Give the campaign an edge node, or change it."""
        node = nodes.set_node(campaign=self.campaign, **self.body(EdgeNodeSerializer))
        return Response(EdgeNodeSerializer(node).data)

    def delete(self, request: Request, campaign_id: int) -> Response:
        """Remove the node. Readings keep their labels."""
        nodes.remove_node(self.campaign)
        return Response(status=204)


@extend_schema(tags=TAGS)
class ModelView(CampaignView):
    serializer_class = EdgeModelSerializer
    parser_classes = [SafetensorsParser]

    @extend_schema(request=SAFETENSORS_BODY)
    def put(self, request: Request, campaign_id: int) -> Response:
        """Give the node a model, as written by `crowdveil train-exits`."""
        stored = nodes.set_model(node=nodes.node_of(self.campaign), data=body_bytes(request))
        return Response(EdgeModelSerializer(stored).data)

    def delete(self, request: Request, campaign_id: int) -> Response:
        """Stop labelling photos."""
        nodes.remove_model(self.campaign)
        return Response(status=204)


@extend_schema(tags=TAGS)
class TrainingView(CampaignView):
    serializer_class = EdgeTrainingSerializer

    def get(self, request: Request, campaign_id: int) -> Response:
        """The latest training. Once it is done, the node's `model` has its accuracy."""
        job = get_object_or_404(nodes.trainings_of(self.campaign))
        return Response(EdgeTrainingSerializer(job).data)

    @extend_schema(request=EdgeSubjectSerializer, responses={202: EdgeTrainingSerializer})
    def post(self, request: Request, campaign_id: int) -> Response:
        """Train a model from the approved photos and their answers to a list question."""
        keys = self.body(EdgeSubjectSerializer)
        job = training.ask_to_train(campaign=self.campaign, user=self.user, **keys)
        return Response(EdgeTrainingSerializer(job).data, 202)

    def delete(self, request: Request, campaign_id: int) -> Response:
        """Cancel the training. The node keeps the model that it has."""
        nodes.trainings_of(self.campaign).delete()
        return Response(status=204)
