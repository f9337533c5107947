"""Web Push: the server's key, and the phone's subscription.

The package `push` is imported on first use, since its libraries are slow to load.
"""

from django.conf import settings
from django.urls import path
from drf_spectacular.utils import extend_schema
from rest_framework import serializers
from rest_framework.request import Request
from rest_framework.response import Response

from workers_app.api.base import DeviceView
from workers_app.api.incoming import ClosedSerializer

BASE64URL = r"^[A-Za-z0-9_-]+={0,2}$"


class SubscriptionKeysSerializer(ClosedSerializer):
    p256dh = serializers.RegexField(BASE64URL, max_length=100)
    auth = serializers.RegexField(BASE64URL, max_length=30)


class SubscriptionSerializer(ClosedSerializer):
    endpoint = serializers.RegexField(r"^[!-~]+$", max_length=4000)
    keys = SubscriptionKeysSerializer()


class PushKeySerializer(serializers.Serializer):
    key = serializers.CharField(
        allow_null=True, help_text="The VAPID key in base64url. Null if push is turned off."
    )


@extend_schema(tags=["Phone: account"])
class PushView(DeviceView):
    @extend_schema(responses=PushKeySerializer)
    def get(self, request: Request) -> Response:
        """The key with which to subscribe at the phone's push service."""
        from crowdveil.push import messages

        key = messages.public_key() if settings.PUSH_SERVICES else None
        return self.answer(PushKeySerializer, {"key": key})

    @extend_schema(request=SubscriptionSerializer, responses={204: None})
    def put(self, request: Request) -> Response:
        """Hear of offers and changes with the app closed. It replaces any earlier subscription."""
        from crowdveil.push import subscriptions

        given = self.read(SubscriptionSerializer)
        subscriptions.subscribe(worker=self.worker, endpoint=given["endpoint"], **given["keys"])
        return Response(status=204)

    @extend_schema(responses={204: None})
    def delete(self, request: Request) -> Response:
        """Stop the messages, and erase the subscription."""
        from crowdveil.push import subscriptions

        subscriptions.unsubscribe(worker=self.worker)
        return Response(status=204)


urlpatterns = [path("push", PushView.as_view(), name="push")]
