"""What every publisher endpoint shares: the API key, the role check and pagination."""

from typing import Any, cast

from django.contrib.auth.models import User
from django.utils import timezone
from drf_spectacular.extensions import OpenApiAuthenticationExtension
from rest_framework.authentication import TokenAuthentication
from rest_framework.exceptions import AuthenticationFailed
from rest_framework.generics import GenericAPIView
from rest_framework.pagination import CursorPagination
from rest_framework.permissions import SAFE_METHODS, IsAuthenticated
from rest_framework.request import Request

from crowdveil.campaigns.keys import key_for
from crowdveil.campaigns.models import ApiKey, Campaign, Membership
from crowdveil.campaigns.roles import Role, membership_for


class KeyAuthentication(TokenAuthentication):
    keyword = "Bearer"

    def authenticate_credentials(self, key: str) -> tuple[User, ApiKey]:
        if (found := key_for(key)) is None:
            raise AuthenticationFailed("This API key is unknown or was revoked.")
        return found.user, found


class KeyScheme(OpenApiAuthenticationExtension):
    target_class = KeyAuthentication
    name = "apiKey"

    def get_security_definition(self, auto_schema: Any) -> dict[str, str]:
        description = "A publisher's key, from the dashboard's account page."
        return {"type": "http", "scheme": "bearer", "description": description}


class Pages(CursorPagination):
    ordering = "pk"
    page_size = 100
    page_size_query_param = "limit"
    max_page_size = 1000


class PublisherView(GenericAPIView):
    authentication_classes = [KeyAuthentication]
    permission_classes = [IsAuthenticated]
    pagination_class: type[Pages] | None = Pages

    @property
    def user(self) -> User:
        return cast(User, self.request.user)


class CampaignView(PublisherView):
    read_role = Role.VIEWER
    write_role = Role.OWNER
    membership: Membership
    campaign: Campaign

    def initial(self, request: Request, *args: Any, **kwargs: Any) -> None:
        super().initial(request, *args, **kwargs)
        role = self.read_role if request.method in SAFE_METHODS else self.write_role
        self.membership = membership_for(self.user, kwargs["campaign_id"], role)
        self.campaign = self.membership.campaign
        timezone.activate(self.campaign.zone)

    def dispatch(self, *args: Any, **kwargs: Any) -> Any:
        with timezone.override(None):  # the campaign's zone must not outlive the request
            return super().dispatch(*args, **kwargs)
