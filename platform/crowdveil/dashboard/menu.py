"""A campaign's menu, in the order in which a publisher needs it."""

from collections.abc import Callable
from dataclasses import dataclass
from enum import Enum
from operator import attrgetter
from typing import NamedTuple

from django.urls import reverse

from crowdveil.accounts.roles import Role
from crowdveil.campaigns.access import allows
from crowdveil.campaigns.models import Campaign, Membership
from crowdveil.campaigns.progress import reported_sites, unreviewed


class Section(Enum):
    TOP = ""
    PREPARE = "Prepare"
    RUN = "Run"
    OUTCOME = "Outcome"
    MANAGE = "Manage"
    ADVANCED = "Advanced"


@dataclass(frozen=True)
class MenuItem:
    title: str
    icon: str
    url_name: str
    section: Section
    role: Role = Role.VIEWER
    shown: Callable[[Campaign], bool] = lambda campaign: True
    count: Callable[[Campaign], int] = lambda campaign: 0  # things that wait for this person


MENU = [
    MenuItem("Overview", "home", "overview", Section.TOP),
    MenuItem("Form", "edit_note", "form", Section.PREPARE),
    MenuItem("Tasks", "location_on", "tasks", Section.PREPARE),
    MenuItem("Add tasks", "add_location_alt", "add-tasks", Section.PREPARE, Role.OWNER),
    MenuItem("Streets", "map", "streets", Section.PREPARE),
    MenuItem("Site codes", "signpost", "site-codes", Section.PREPARE, Role.OWNER),
    MenuItem("Workers", "qr_code_2", "workers", Section.PREPARE, Role.OWNER),
    MenuItem("Live", "radar", "live", Section.RUN),
    MenuItem("Coming days", "calendar_month", "coming-days", Section.RUN),
    MenuItem("Review", "fact_check", "review", Section.RUN, count=unreviewed),
    MenuItem("Reports", "flag", "reported", Section.RUN, count=reported_sites),
    MenuItem("Announcements", "campaign", "announcements", Section.RUN),
    MenuItem("Results", "insights", "results", Section.OUTCOME),
    MenuItem("Data out", "output", "webhooks", Section.OUTCOME, Role.OWNER),
    MenuItem("Money", "payments", "money", Section.OUTCOME, Role.OWNER, shown=attrgetter("paid")),
    MenuItem("Settings", "tune", "settings", Section.MANAGE, Role.OWNER),
    MenuItem("Team", "group", "team", Section.MANAGE, Role.OWNER),
    MenuItem("Audit log", "history", "audit-log", Section.MANAGE, Role.OWNER),
    MenuItem("Rounds", "cycle", "rounds", Section.ADVANCED),
    MenuItem("Policy", "route", "policy", Section.ADVANCED),
    MenuItem("What if", "science", "what-if", Section.ADVANCED),
    MenuItem("Edge", "memory", "edge", Section.ADVANCED),
]
AFTER_DELETION = ("money", "audit-log")


class Link(NamedTuple):
    title: str
    icon: str
    href: str
    waiting: int
    current: bool


def title_at(path: str, campaign_id: int | None) -> str:
    """Names the item of the menu under which an address lies."""
    if campaign_id is None:
        return "Account"
    titles = {reverse(f"dashboard:{one.url_name}", args=[campaign_id]): one.title for one in MENU}
    return titles[
        max((href for href in titles if path.startswith(href)), key=len, default=min(titles))
    ]


def sections_for(membership: Membership, path: str) -> list[tuple[str, list[Link]]]:
    campaign = membership.campaign
    hrefs = {
        item: reverse(f"dashboard:{item.url_name}", args=[campaign.pk])
        for item in MENU
        if allows(membership, item.role) and item.shown(campaign)
        if not campaign.deleted_at or item.url_name in AFTER_DELETION
    }
    current = max((href for href in hrefs.values() if path.startswith(href)), key=len, default="")
    sections: dict[Section, list[Link]] = {section: [] for section in Section}
    for item, href in hrefs.items():
        link = Link(item.title, item.icon, href, item.count(campaign), href == current)
        sections[item.section].append(link)
    return [(section.value, links) for section, links in sections.items() if links]
