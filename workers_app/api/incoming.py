"""What phones may send. A position is two integers on the grid, so a raw GPS fix is refused."""

import base64
import math
from typing import Any

from drf_spectacular.types import OpenApiTypes
from drf_spectacular.utils import extend_schema_field
from rest_framework import serializers

from crowdveil.campaigns.models import CheckIn, Privacy
from crowdveil.campaigns.models.tasks import LONGEST_SHOWN

LONGEST_FORM_SECONDS = 7 * 86400


class FiniteField(serializers.FloatField):
    """NaN passes every minimum and maximum."""

    def to_internal_value(self, data: Any) -> float:
        if not math.isfinite(number := super().to_internal_value(data)):
            self.fail("invalid")
        return number


@extend_schema_field(OpenApiTypes.BYTE)
class Base64Field(serializers.Field):
    def to_internal_value(self, data: Any) -> bytes:
        try:
            return base64.b64decode(data, validate=True)
        except (TypeError, ValueError):
            raise serializers.ValidationError("Send the file's bytes in base64.") from None


class ClosedSerializer(serializers.Serializer):
    """Refuses fields that it does not know, so that a client which sends `lat` finds out."""

    def to_internal_value(self, data: Any) -> Any:
        if isinstance(data, dict) and (unknown := data.keys() - self.fields.keys()):
            raise serializers.ValidationError(dict.fromkeys(unknown, "There is no such field."))
        return super().to_internal_value(data)


def id_field(**options: Any) -> serializers.Field:
    return serializers.IntegerField(min_value=1, max_value=2**63 - 1, **options)


def token_field() -> serializers.Field:
    return serializers.RegexField(
        r"^[A-Za-z0-9_-]+$",
        min_length=32,
        max_length=200,
        help_text="A random secret that the phone makes, and stores before it sends it.",
    )


def recovery_code_field() -> serializers.Field:
    return serializers.CharField(
        max_length=200, help_text="At least 20 random letters and digits, made by the phone."
    )


class InvitationSerializer(ClosedSerializer):
    code = serializers.CharField(max_length=200, help_text="From the campaign's join link.")


class JoinSerializer(InvitationSerializer):
    token = token_field()
    recovery_code = recovery_code_field()


class RecoverSerializer(ClosedSerializer):
    token = token_field()
    recovery_code = recovery_code_field()


class NoisyPointSerializer(ClosedSerializer):
    """A position with noise added, in thousandths of a degree."""

    lat_e3 = serializers.IntegerField(min_value=-90_000, max_value=90_000)
    lon_e3 = serializers.IntegerField(min_value=-180_000, max_value=180_000)
    privacy = serializers.ChoiceField(Privacy.choices, help_text="The preset it was drawn at.")


class TravelSerializer(ClosedSerializer):
    """How a worker travels, and how much they will do."""

    mode = serializers.ChoiceField(CheckIn.Mode.choices)
    speed_kmh = FiniteField(required=False, min_value=0.5, max_value=200)
    cost_per_km = FiniteField(required=False, min_value=0, max_value=1e9)
    max_leg_km = FiniteField(required=False, min_value=0.01, max_value=20_000)
    max_tasks = serializers.IntegerField(required=False, min_value=1, max_value=10_000)


class CheckInSerializer(TravelSerializer):
    point = NoisyPointSerializer(
        allow_null=True, help_text="Null to carry on from the site of the last task done."
    )
    until = serializers.DateTimeField(help_text="Within 24 hours.")
    starts_at = serializers.DateTimeField(required=False, help_text="Now, if left out.")


def site_moves() -> serializers.Field:
    words = "With `task`: its site's `moves`, from the same list."
    return serializers.IntegerField(required=False, min_value=0, max_value=2**31, help_text=words)


class StartSerializer(TravelSerializer):
    task = id_field(source="task_id", help_text="From the list of open sites.")
    site_moves = site_moves()
    until = serializers.DateTimeField(
        required=False, help_text="To be offered next stops until then, within 24 hours."
    )


class ImpossibleSerializer(ClosedSerializer):
    note = serializers.CharField(required=False, allow_blank=True, max_length=500)


class CircumstancesSerializer(ClosedSerializer):
    now = serializers.RegexField(
        r"\A[0-9]{4}-[0-9]{2}-[0-9]{2}T[0-9]{2}:[0-9]{2}:[0-9]{2}\Z",
        required=False,
        help_text="On the campaign's clock, such as 2027-03-31T14:30:00.",
    )
    site = serializers.DictField(
        child=serializers.CharField(
            max_length=LONGEST_SHOWN, allow_blank=True, trim_whitespace=False
        ),
        required=False,
        help_text="The site's `attributes`, as the phone held them.",
    )


class SubmissionSerializer(ClosedSerializer):
    offer = id_field(source="offer_id", required=False)
    task = id_field(
        source="task_id", required=False, help_text="In place of `offer`, if it was begun offline."
    )
    mode = serializers.ChoiceField(CheckIn.Mode.choices, required=False, help_text="With `task`.")
    site_moves = site_moves()
    form_version = serializers.IntegerField(min_value=1, max_value=2**31 - 1)
    answers = serializers.DictField(default=dict, help_text="By the key of the form's field.")
    photos = serializers.DictField(
        child=Base64Field(), default=dict, help_text="By key, re-encoded with no metadata."
    )
    taken_at = serializers.DateTimeField(required=False)
    form_seconds = FiniteField(
        required=False,
        min_value=0,
        max_value=LONGEST_FORM_SECONDS,
        help_text="How long the form was open.",
    )
    circumstances = CircumstancesSerializer(
        required=False, help_text="What the form's logic saw, so that the server's sees the same."
    )
    site_code = serializers.CharField(
        required=False, allow_blank=True, max_length=200, help_text="As scanned or typed there."
    )
    publishable = serializers.BooleanField(
        default=False, help_text="Whether the worker was told that results may be published."
    )

    def validate(self, attrs: dict[str, Any]) -> dict[str, Any]:
        if ("offer_id" in attrs) == ("task_id" in attrs):
            raise serializers.ValidationError({"offer": "Give either an offer or a task."})
        return attrs
