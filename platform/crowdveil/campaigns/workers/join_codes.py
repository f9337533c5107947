"""The codes by which workers join: one public link, and single-use invitations."""

from collections.abc import Iterable

import segno
from django.db import transaction
from django.db.models import QuerySet
from django.utils import timezone

from crowdveil.accounts import audit
from crowdveil.campaigns.locks import locked
from crowdveil.campaigns.models import Campaign, JoinCode
from crowdveil.campaigns.skills import admit_skills
from crowdveil.core.problems import Code, Problem
from crowdveil.pointfiles.tasks import split_skills

MAX_INVITATIONS_AT_ONCE = 500


def public_code(campaign: Campaign) -> JoinCode | None:
    return campaign.join_codes.filter(single_use=False, revoked_at=None).last()


@transaction.atomic
def replace_public_code(*, campaign: Campaign) -> JoinCode:
    revoke_public_code(campaign=campaign)
    audit.record("Made a join link.")
    return campaign.join_codes.create()


def revoke_public_code(*, campaign: Campaign) -> None:
    """Stops the public link from working. Workers who have joined stay."""
    if revoke(campaign.join_codes.filter(single_use=False)):
        audit.record("Revoked the join link.")


def unused_invitations(campaign: Campaign) -> QuerySet[JoinCode]:
    return campaign.join_codes.filter(single_use=True, used=False, revoked_at=None).order_by("pk")


def invite_workers(
    *, campaign: Campaign, count: int, skills: Iterable[str] = (), label: str = ""
) -> list[JoinCode]:
    if not 1 <= count <= MAX_INVITATIONS_AT_ONCE:
        cause = f"Make from 1 to {MAX_INVITATIONS_AT_ONCE} at a time."
        raise Problem(Code.INVALID, cause, field="count")
    names = list(split_skills(",".join(skills)))  # as tasks' are, or they would never match
    with locked(campaign):
        admit_skills(campaign, [names])
        audit.record(f"Made {audit.counted('invitation', count)} for workers.")
        return JoinCode.objects.bulk_create(
            JoinCode(campaign=campaign, single_use=True, skills=names, label=label)
            for _ in range(count)
        )


def revoke_invitation(*, campaign: Campaign, invitation_id: int) -> None:
    with locked(campaign):
        invitation = campaign.join_codes.filter(single_use=True, pk=invitation_id)
        if (used := invitation.values_list("used", flat=True).first()) is None:
            raise Problem(Code.NOT_FOUND, "There is no such invitation.")
        if used:
            cause = "That invitation has been used, so its worker has joined and stays."
            raise Problem(Code.CONFLICT, cause)
        if revoke(invitation):
            audit.record("Revoked an invitation for a worker.")


def revoke(codes: QuerySet[JoinCode]) -> int:
    return codes.filter(revoked_at=None).update(revoked_at=timezone.now())


def qr_code(text: str) -> str:
    """Draws a QR code as an SVG image, in a data address. Phones cannot read the Micro kind."""
    return segno.make_qr(text, error="m").svg_data_uri(border=4, light="#fff", omitsize=True)
