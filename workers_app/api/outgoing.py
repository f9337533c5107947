"""What phones are told. Every field is listed by hand, so that nothing else can slip out."""

from datetime import UTC
from typing import Any

from rest_framework import serializers

from crowdveil.campaigns.models import Campaign, Offer, Privacy, Reading
from crowdveil.campaigns.offers.states import OfferState
from crowdveil.core.currencies import digits_of
from workers_app.api.incoming import NoisyPointSerializer


def money() -> serializers.Field:
    return serializers.DecimalField(max_digits=None, decimal_places=2)


def moment(**options: Any) -> serializers.Field:
    """Naming the zone spares each time a slow look-up of the current one."""
    return serializers.DateTimeField(default_timezone=UTC, **options)


class PhoneCampaignSerializer(serializers.Serializer):
    id = serializers.IntegerField()
    name = serializers.CharField()
    description = serializers.CharField()
    contact = serializers.CharField()
    paid = serializers.BooleanField()
    currency = serializers.CharField()
    currency_digits = serializers.SerializerMethodField(help_text="The decimals to show.")
    least_privacy = serializers.ChoiceField(Privacy.choices)
    retention_days = serializers.IntegerField()
    keep_readings_days = serializers.IntegerField(allow_null=True, help_text="Null: no limit.")
    controller = serializers.CharField(help_text="Who answers for the data, if that is stated.")
    privacy_notice = serializers.CharField(help_text="A web address, or empty.")
    time_zone = serializers.CharField(help_text="In which weekly bookings repeat.")
    site_starts = serializers.BooleanField(help_text="Whether workers may start at a site.")

    def get_currency_digits(self, campaign: Campaign) -> int:
        return digits_of(campaign.currency)


class InvitedSerializer(PhoneCampaignSerializer):
    skills = serializers.ListField(child=serializers.CharField(), help_text="That the code gives.")


class EarningsSerializer(serializers.Serializer):
    claim_code = serializers.CharField()
    owed = money()
    paid = money()
    pending = money()
    readings = serializers.IntegerField()


class ProfileSerializer(serializers.Serializer):
    campaign = PhoneCampaignSerializer()
    earnings = EarningsSerializer()
    has_last_site = serializers.BooleanField(help_text="Whether a check-in may have no point.")
    blocked = serializers.BooleanField()
    limit_too_short = serializers.BooleanField(
        help_text="No offers come from the shift's point: its noise outweighs the longest trip."
    )
    allowance_spent = serializers.BooleanField(
        help_text="No offers come from the shift's point: six went unaccepted in 24 hours."
    )
    newcomers_full = serializers.BooleanField(
        help_text="Offers may wait, as the workers with no approved reading have their share."
    )
    outing_full = serializers.BooleanField(
        help_text="No more offers come until one of a new worker's twelve readings is reviewed."
    )
    skills = serializers.ListField(child=serializers.CharField())
    map = serializers.CharField(allow_null=True, help_text="The version to hold. Null with no map.")
    subscribed = serializers.BooleanField(help_text="Whether the server has a push subscription.")


class OwnPhotoSerializer(serializers.Serializer):
    jpeg = serializers.CharField(help_text="In base64.")


class RecoveredSerializer(ProfileSerializer):
    points = NoisyPointSerializer(many=True, help_text="Save these instead of drawing them again.")


class ShiftSerializer(serializers.Serializer):
    starts_at = moment()
    ends_at = moment()


class PhoneOfferSerializer(serializers.Serializer):
    id = serializers.IntegerField()
    state = serializers.ChoiceField(OfferState.choices)
    task = serializers.IntegerField(source="task_id")
    name = serializers.CharField(source="task.site")
    instructions = serializers.CharField(source="task.site.instructions")
    attributes = serializers.SerializerMethodField(help_text="Those that workers may see.")
    asks_code = serializers.SerializerMethodField(help_text="Whether to ask for the site's code.")
    lat = serializers.FloatField(source="task.site.lat")
    lon = serializers.FloatField(source="task.site.lon")
    reward = money()
    duration_s = serializers.IntegerField(source="task.duration_s")
    appointed = serializers.BooleanField(help_text="The start is set to hide the trip's length.")
    set_off_at = moment()
    starts_at = moment(help_text="As planned.")
    opens_at = moment(help_text="Open the form no earlier.")
    start_by = moment()
    expires_at = moment(help_text="Answer by then or, once accepted, submit.")

    def get_attributes(self, offer: Offer) -> dict[str, str]:
        site = offer.task.site
        return site.shown_attributes(offer.campaign) if site.attributes else {}

    def get_asks_code(self, offer: Offer) -> bool:
        site = offer.task.site
        return bool(site.code) and site.asks_code(offer.campaign)


class PollSerializer(serializers.Serializer):
    now = moment(help_text="The campaign's clock.")
    campaign_state = serializers.ChoiceField(Campaign.State.choices)
    shift_ends_at = moment(allow_null=True)
    offers = PhoneOfferSerializer(many=True, help_text="The open ones, in the route's order.")
    form_version = serializers.IntegerField(allow_null=True, help_text="Null with no offers.")
    announcements_version = serializers.CharField(help_text="Fetch them when it changes.")
    poll_seconds = serializers.IntegerField(help_text="When to ask again.")


class OpenTaskSerializer(serializers.Serializer):
    id = serializers.IntegerField()
    opens_at = moment()
    closes_at = moment(help_text="The latest start.")
    duration_s = serializers.IntegerField()
    reward = money()
    skills = serializers.ListField(child=serializers.CharField())


class OpenSiteSerializer(serializers.Serializer):
    id = serializers.IntegerField()
    name = serializers.CharField()
    instructions = serializers.CharField()
    attributes = serializers.DictField(child=serializers.CharField())
    asks_code = serializers.BooleanField(help_text="Whether to ask for the site's code.")
    lat = serializers.FloatField()
    lon = serializers.FloatField()
    moves = serializers.IntegerField(help_text="How often it has been moved.")
    tasks = OpenTaskSerializer(many=True)


class OpenSitesSerializer(serializers.Serializer):
    form_version = serializers.IntegerField()
    sites = OpenSiteSerializer(many=True)


class ReceiptSerializer(serializers.Serializer):
    id = serializers.UUIDField(source="uuid")
    state = serializers.ChoiceField(Reading.State.choices)
    late = serializers.BooleanField()
