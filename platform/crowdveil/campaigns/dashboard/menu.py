"""A campaign's menu, in the order in which a publisher needs it."""

from collections.abc import Callable
from dataclasses import dataclass
from enum import Enum
from typing import NamedTuple

from django.urls import reverse

from crowdveil.campaigns.discovery import contributed
from crowdveil.campaigns.models import Campaign, Membership
from crowdveil.campaigns.roles import Role, allows


class Section(Enum):
    TOP = ""
    PREPARE = "Prepare"
    RUN = "Run"
    OUTCOME = "Outcome"
    MANAGE = "Manage"


@dataclass(frozen=True)
class MenuItem:
    title: str
    icon: str
    url_name: str
    section: Section
    order: int = 50
    role: Role = Role.VIEWER
    shown: Callable[[Campaign], bool] = lambda campaign: True
    count: Callable[[Campaign], int] = lambda campaign: 0  # things that wait for this person


class Link(NamedTuple):
    title: str
    icon: str
    href: str
    waiting: int
    current: bool


def sections_for(membership: Membership, path: str) -> list[tuple[str, list[Link]]]:
    campaign = membership.campaign
    hrefs = {
        item: reverse(f"dashboard:{item.url_name}", args=[campaign.pk])
        for item in sorted(contributed("menu"), key=lambda item: item.order)
        if allows(membership, item.role) and item.shown(campaign)
    }
    current = max((href for href in hrefs.values() if path.startswith(href)), key=len, default="")
    sections: dict[Section, list[Link]] = {section: [] for section in Section}
    for item, href in hrefs.items():
        link = Link(item.title, item.icon, href, item.count(campaign), href == current)
        sections[item.section].append(link)
    return [(section.value, links) for section, links in sections.items() if links]
