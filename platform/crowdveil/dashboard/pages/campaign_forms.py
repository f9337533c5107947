"""A campaign's settings, in a publisher's words."""

from collections.abc import Iterator
from functools import cache
from typing import Any
from zoneinfo import available_timezones

from django import forms

from crowdveil.campaigns.attributes import names_of
from crowdveil.campaigns.lifecycle import FIXED_ONCE_LIVE, SETTING_NAMES, SETTINGS
from crowdveil.campaigns.models import Campaign, Privacy

WORDING = {
    "name": ("Name", "Workers see it when they join."),
    "description": ("What it is for", "Optional. Workers read this before they consent."),
    "contact": ("Whom workers can ask", "Optional. An email address or a phone number."),
    "time_zone": ("Time zone", "Where the work happens. Changing it moves no task."),
    "paid": ("Workers are", "Fixed once the campaign has gone live, as is the currency."),
    "currency": ("Currency", "Three letters, such as EUR."),
    "budget": ("Budget", "Offers stop when it is used up. Empty means no limit."),
    "min_pay": ("Minimum pay", "The least that a stop must leave a worker after travel costs."),
    "cost_per_km": ("Travel cost per km", "What a kilometre is taken to cost a worker."),
    "controller": (
        "Data controller",
        "Who answers for the data. Workers read it before they join.",
    ),
    "privacy_notice": ("Privacy notice", "Its web address, which workers can open."),
    "keep_readings_days": (
        "Days to keep readings",
        "They are then deleted with their photos, and leave the results. Empty means no limit.",
    ),
    "least_privacy": ("Least privacy level", "A worker may choose more noise, never less."),
    "retention_days": (
        "Days to keep workers' data",
        "Noisy points, and who made which reading, are then erased. "
        "A reward is owed for any reading that you have not reviewed by then. "
        "More than a week shows where regular walkers live more closely.",
    ),
    "site_starts": (
        "Let workers start at any open site",
        "Anyone who joins then sees the list of open sites. Turn it off to keep that private.",
    ),
    "auto_approve": (
        "Approve readings automatically",
        "Rewards are then owed at once, and stay owed if you reject a reading later. "
        "A flagged reading still waits for a reviewer.",
    ),
    "least_form_seconds": (
        "Least seconds to fill in the form",
        "A faster reading is flagged. Empty means 1.5 for each answer and 4 for each photo.",
    ),
    "check_photos": (
        "Flag photos that are dark, blank or seen before",
        "Turn it off if yours are meant to be, as of the night sky or from a fixed stand.",
    ),
    "ask_site_codes": (
        "Ask workers for site codes",
        "Only at sites that have one. Make them under Site codes, and put the signs up first.",
    ),
    "shown_attributes": (
        "Attributes",
        "The other columns of the files that you import. Workers see only those that you tick.",
    ),
    "starts_on": ("First day", ""),
    "ends_on": ("Last day", ""),
    "default_opens": ("Window opens", ""),
    "default_closes": ("Window closes", "The latest start."),
    "default_duration_min": ("Minutes per task", ""),
    "default_readings": ("Readings per task", "Each comes from a different worker's account."),
    "default_reward": ("Reward per reading", "Any task can have its own."),
    "publisher_weight": ("Weight of your gain", "Raise it to favour value for money."),
    "worker_weight": ("Weight of workers' gain", "Raise it to favour short, well-paid trips."),
    "queue_cost": ("Cost of an hour's backlog", "Raise it to spread work over more people."),
    "max_leg_km": ("Longest trip to one task, km", "The furthest that a volunteer is sent."),
    "detour": ("Detour factor", "Street distance over straight-line distance."),
    "round_seconds": ("Seconds between rounds", "New tasks and check-ins start one sooner."),
    "lead_minutes": ("Minutes' notice", "How long before setting off a worker gets an offer."),
}
PRIVACY_LEVELS = [
    (Privacy.LIGHT, "Light: about 200 m off"),
    (Privacy.STANDARD, "Standard: about 500 m off"),
    (Privacy.STRONG, "Strong: about 1 km off"),
]
ONLY_PAID = {"currency", "budget", "min_pay", "cost_per_km", "default_reward", "queue_cost"}
ONLY_UNPAID = {"max_leg_km"}


@cache
def time_zones() -> list[tuple[str, str]]:
    return [
        (name, name.replace("_", " ")) for name in sorted(available_timezones() - {"localtime"})
    ]


class SettingsForm(forms.Form):
    """Takes its fields from the model but never touches a row: `configuration` does that."""

    names = SETTING_NAMES

    def __init__(self, *, campaign: Campaign, **options: Any) -> None:
        super().__init__(initial=forms.model_to_dict(campaign, self.names), **options)
        made = forms.fields_for_model(Campaign, self.names, widgets=self.widgets())
        made["time_zone"] = forms.ChoiceField(choices=time_zones())
        made["paid"] = forms.TypedChoiceField(
            choices=[(True, "Paid for each reading"), (False, "Unpaid volunteers")],
            coerce=lambda text: text == "True",
            widget=forms.RadioSelect,
        )
        made["privacy_notice"] = forms.URLField(
            max_length=500, required=False, assume_scheme="https", widget=forms.TextInput
        )
        made["least_privacy"] = forms.ChoiceField(choices=PRIVACY_LEVELS)
        known = [*campaign.shown_attributes, *(names_of(campaign) if campaign.pk else [])]
        made["shown_attributes"] = forms.MultipleChoiceField(
            choices=[(name, name) for name in dict.fromkeys(known)],
            widget=forms.CheckboxSelectMultiple,
            required=False,
        )
        for name in self.names:
            field = self.fields[name] = made[name]
            field.label, field.help_text = WORDING[name]
            field.disabled = name in FIXED_ONCE_LIVE and campaign.state != Campaign.State.DRAFT
            if name in ONLY_PAID | ONLY_UNPAID:
                field.widget.attrs["data-only"] = "paid" if name in ONLY_PAID else "unpaid"

    @staticmethod
    def widgets() -> dict[str, Any]:
        day = forms.DateInput({"type": "date"}, "%Y-%m-%d")
        hour = forms.TimeInput({"type": "time"}, "%H:%M")
        return {
            "description": forms.Textarea({"rows": 3}),
            "starts_on": day,
            "ends_on": day,
            "default_opens": hour,
            "default_closes": hour,
        }

    def clean_currency(self) -> str:
        return self.cleaned_data["currency"].upper()

    def sections(self) -> Iterator[tuple[str, list[forms.BoundField]]]:
        for title, names in SETTINGS.items():
            yield title, [self[name] for name in names]


class NewCampaignForm(SettingsForm):
    names = ["name", "time_zone", "description", "paid", "currency", "budget", "default_reward"]
