"""Short names for Unfold's components, and the dashboard's own: `{% load dashboard %}`."""

import json
from decimal import Decimal
from functools import cache
from typing import Any

from django import template
from django.conf import settings
from django.core.serializers.json import DjangoJSONEncoder
from django.forms.utils import flatatt
from django.template.loader import render_to_string
from django.templatetags.static import static
from django.urls import reverse
from django.utils.formats import date_format
from django.utils.html import format_html
from django.utils.safestring import SafeString
from django.utils.timezone import localtime

from crowdveil.accounts.roles import Role
from crowdveil.campaigns.access import allows
from crowdveil.campaigns.models import Campaign, CampaignMap, Reading, Task
from crowdveil.campaigns.readings.evidence.flags import stored_flags
from crowdveil.core.currencies import written
from crowdveil.core.tokens import fingerprint
from crowdveil.dashboard.menu import sections_for
from crowdveil.dashboard.pages.overview_steps import next_step, steps_of
from crowdveil.dispatch.trials import policy_today
from crowdveil.forms.wording import first_version
from crowdveil.maps.stored import map_of

register = template.Library()

STATE_COLOURS = {
    "success": {"live", "done", "approved"},
    "info": {"offered", "submitted"},
    "primary": {"accepted"},
    "warning": {"paused", "open", "surplus"},
    "danger": {"rejected", "waiting"},
}


@register.simple_tag
def icon(name: str) -> str:
    """Draws a Material Symbol, hidden from screen readers."""
    return format_html('<span class="material-symbols-outlined" aria-hidden="true">{}</span>', name)


@register.simple_tag
def button(text: str, **options: Any) -> str:
    """Draws Unfold's button. Options that it does not know become attributes, with - for _."""
    symbol = icon(options.pop("icon")) if "icon" in options else ""
    href, variant, size = (options.pop(key, None) for key in ("href", "variant", "size"))
    named = {key: options.pop(key, None) or None for key in ("name", "value")}
    attrs = {key.replace("_", "-"): value for key, value in (named | options).items()}
    outline = _button_outline(bool(href), variant, size)
    return format_html(outline, href=href, attrs=flatatt(attrs), symbol=symbol, text=text)


@cache
def _button_outline(is_link: bool, variant: str | None, size: str | None) -> str:
    """Renders each kind of button once, since a page of readings has hundreds."""
    gaps = {"href": "{href}" * is_link, "extra_attrs": "{attrs}", "children": "{symbol}{text}"}
    html = render_to_string(
        "unfold/components/button.html", gaps | {"variant": variant, "size": size}
    )
    return " ".join(html.split())


@register.simple_tag
def shown(*values: Any) -> str:
    """Has a form carry what its page showed, for `stale.unchanged`. Several values are a list."""
    mark = fingerprint(values[0] if len(values) == 1 else values)
    return format_html('<input type="hidden" name="shown" value="{}">', mark)


@register.simple_block_tag
def card(content: SafeString, title: str = "") -> str:
    children = format_html('<div class="stack">{}</div>', content)
    return render_to_string("unfold/components/card.html", {"title": title, "children": children})


@register.simple_block_tag(name="emptypage")
def empty_page(content: SafeString, symbol: str, title: str) -> str:
    """Draws what a page shows before it has any rows: what it is for, and what to do next."""
    return format_html('<div class="empty">{}<h2>{}</h2>{}</div>', icon(symbol), title, content)


@register.inclusion_tag("unfold/helpers/label.html")
def badge(text: str, variant: str = "") -> dict[str, str]:
    return {"text": text, "variant": variant, "size": "md"}


@register.inclusion_tag("unfold/helpers/label.html")
def state(value: str, label: str = "") -> dict[str, str]:
    """Draws a badge in the colour that this state has on every page."""
    variant = next((colour for colour, states in STATE_COLOURS.items() if value in states), "")
    return badge(label or value, variant)


@register.simple_tag(name="map", takes_context=True)
def map_element(
    context: template.RequestContext, element_id: str, size: str = "", streets_only: bool = False
) -> str:
    """Draws the element for `map.js`, which shows tiles or else the campaign's own streets."""
    data = {"tiles": "" if streets_only else settings.TILE_URL}
    data["attribution"] = settings.TILE_ATTRIBUTION
    membership = getattr(context.request, "membership", None)
    if membership and (stored := map_of(membership.campaign)) and stored.drawing_file:
        lines = reverse("dashboard:street-lines", args=[stored.campaign_id])
        data["streets"] = f"{lines}?map={stored.digest[:16]}"
        data["source"] = stored.source
        if stored.source == CampaignMap.Source.GENERATED:  # tiles would show another city
            data["tiles"] = ""
    return format_html(
        '<div id="{}" class="map {}"{}></div><script src="{}"></script>',
        element_id,
        size,
        flatatt({f"data-{name}": value for name, value in data.items()}),
        static("leaflet/leaflet.js"),
    )


@register.simple_tag
def chart(config: dict[str, Any], label: str) -> str:
    """Draws a Chart.js chart from its configuration."""
    return format_html(
        '<div class="chart"><canvas data-chart="{}" role="img" aria-label="{}"></canvas></div>',
        json.dumps(config, cls=DjangoJSONEncoder),
        label,
    )


register.filter(first_version)
register.filter(stored_flags)


@register.filter
def money(amount: Decimal | None, campaign: Campaign) -> str:
    exact = written(Decimal(f"{amount or 0:.2f}"), campaign.currency)
    return exact.replace(" ", "\N{NO-BREAK SPACE}")


@register.filter
def deletion_warning(reading: Reading) -> str:
    question = "Delete this reading and its photos for good?"
    if reading.reserved:
        return f"{question} Its reward becomes owed. To pay nothing, reject it first."
    return f"{question} Its reward stays owed." if reading.credited else question


@register.filter
def window(task: Task) -> str:
    opens, closes = localtime(task.opens_at), localtime(task.closes_at)
    end = "H:i" if opens.date() == closes.date() else "D j M, H:i"
    return f"{date_format(opens, 'D j M, H:i')} – {date_format(closes, end)}"


@register.inclusion_tag("dashboard/parts/sidebar.html", takes_context=True)
def sidebar(context: template.RequestContext) -> dict[str, Any]:
    request = context.request
    shown = {"request": request, "here": request.resolver_match and request.resolver_match.url_name}
    if (membership := getattr(request, "membership", None)) is None:
        return shown
    campaign = membership.campaign
    guided = campaign.state == Campaign.State.DRAFT and allows(membership, Role.OWNER)
    return shown | {
        "campaign": campaign,
        "sections": sections_for(membership, request.path),
        "next_step": next_step(steps_of(campaign)) if guided else None,
    }


register.filter("may", allows)
register.filter("policy_today", policy_today)
