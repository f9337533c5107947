"""Addresses that leave the dashboard, on paper or in a message."""

import logging
from urllib.parse import urlsplit

from django.conf import settings
from django.core.mail import send_mail
from django.http import HttpRequest

log = logging.getLogger(__name__)


def public_link(request: HttpRequest, path: str) -> str:
    return (settings.PUBLIC_URL or f"{request.scheme}://{request.get_host()}") + path


def trouble_for_phones(link: str) -> str:
    """Why a phone could not use this link, if it could not."""
    address = urlsplit(link)
    if address.hostname in ("localhost", "127.0.0.1", "::1"):
        return f"They lead to {address.netloc}, which only this computer can reach."
    if address.scheme != "https":
        return "They are not HTTPS, and without it a phone's browser will not give its location."
    return ""


def mail(*, to: str, subject: str, text: str) -> bool:
    """Whether it was sent. An install needs no mail server: links can be passed on by hand."""
    if not settings.HAS_MAIL:
        return False
    try:
        return bool(send_mail(" ".join(subject.split()), text, None, [to]))
    except OSError as error:
        log.warning("The mail server did not take a message: %s", type(error).__name__)
        return False
