"""Links that let a publisher choose a new password."""

from django.contrib.auth.models import User
from django.contrib.auth.tokens import default_token_generator
from django.core.cache import cache
from django.http import HttpRequest
from django.urls import reverse
from django.utils.http import urlsafe_base64_encode

from crowdveil.campaigns.links import mail, public_link

SECONDS_BETWEEN_MAILS = 300


def reset_link(request: HttpRequest, user: User) -> str:
    """Works once, for three days. A campaign's owner may not make one for a colleague: it would
    open the colleague's other campaigns too."""
    parts = urlsafe_base64_encode(str(user.pk).encode()), default_token_generator.make_token(user)
    return public_link(request, reverse("dashboard:reset", args=parts))


def mail_reset_links(request: HttpRequest, email: str) -> None:
    for user in User.objects.filter(email__iexact=email, is_active=True):
        if cache.add(f"reset-mail:{user.pk}", True, SECONDS_BETWEEN_MAILS):
            mail(
                to=user.email,
                subject="Choose a new Crowdveil password",
                text=f"Your user name is {user.username}. Choose a new password here:\n\n"
                f"{reset_link(request, user)}\n\nIf you did not ask for this, ignore it.",
            )
