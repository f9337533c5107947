"""The door to every page that needs a publisher to be signed in."""

from collections.abc import Callable
from functools import wraps
from typing import Any, cast

from django.contrib.auth.decorators import login_required
from django.contrib.auth.models import User
from django.core.paginator import Page, Paginator
from django.db.models import QuerySet
from django.http import HttpRequest
from django.http.response import HttpResponseBase
from django.utils import timezone

from crowdveil.accounts.audit import Actor, Door
from crowdveil.accounts.roles import Role
from crowdveil.campaigns.access import membership_for
from crowdveil.campaigns.sweep import catch_up
from crowdveil.dashboard.submits import carry_out

View = Callable[..., HttpResponseBase]
ROWS_PER_PAGE = 50


def campaign_page(
    read: Role, write: Role = Role.OWNER, *, even_deleted: bool = False
) -> Callable[[View], View]:
    """Checks the role, then calls the view with the campaign, in the campaign's time zone."""

    def decorate(view: View) -> View:
        @login_required
        @wraps(view)
        def guarded(request: HttpRequest, campaign_id: int, **arguments: Any) -> HttpResponseBase:
            role = read if request.method in ("GET", "HEAD") else write
            user = signed_in(request)
            membership = membership_for(user, campaign_id, role, even_deleted=even_deleted)
            request.membership = membership  # type: ignore[attr-defined]
            campaign, actor = membership.campaign, Actor(user, Door.DASHBOARD, campaign_id)
            catch_up(campaign)
            with timezone.override(campaign.zone):
                return carry_out(request, actor, lambda: view(request, campaign, **arguments))

        return guarded

    return decorate


def own_page(view: View) -> View:
    """Guards a page that belongs to no campaign."""

    @login_required
    @wraps(view)
    def guarded(request: HttpRequest, **arguments: Any) -> HttpResponseBase:
        actor = Actor(signed_in(request), Door.DASHBOARD)
        return carry_out(request, actor, lambda: view(request, **arguments))

    return guarded


def signed_in(request: HttpRequest) -> User:
    """Returns the user of a view that has already required one."""
    return cast(User, request.user)


def paginate(request: HttpRequest, rows: QuerySet[Any], size: int = ROWS_PER_PAGE) -> Page:
    return Paginator(rows, size).get_page(request.GET.get("page"))
