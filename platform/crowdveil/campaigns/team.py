"""A campaign's publishers: inviting colleagues, and changing their roles."""

from datetime import timedelta
from typing import NamedTuple

from celery import Task
from django.contrib.auth.models import User
from django.db import transaction
from django.db.models import Q, QuerySet
from django.http import HttpRequest
from django.urls import reverse
from django.utils import timezone

from crowdveil.accounts import audit
from crowdveil.accounts.keys import read_only_keys, revoke_key
from crowdveil.accounts.roles import Role
from crowdveil.campaigns.access import allows
from crowdveil.campaigns.models import Campaign, ColleagueInvitation, Membership
from crowdveil.core import mail
from crowdveil.core.http.links import public_link
from crowdveil.core.problems import Code, Problem
from crowdveil.core.tokens import digest, new_token

INVITATION_DAYS = 7


class Invited(NamedTuple):
    invitation: ColleagueInvitation
    link: str  # cannot be had again
    mailed: bool  # a job will try to send it


def invite_colleague(*, request: HttpRequest, campaign: Campaign, email: str, role: str) -> Invited:
    """Makes an invitation to the team, and mails it if the server can.

    The link is what admits: an address alone never does, since nobody has verified it.
    """
    token = new_token()
    with transaction.atomic():
        campaign.colleague_invitations.filter(email__iexact=email).delete()
        invitation = campaign.colleague_invitations.create(
            email=email,
            role=role,
            invited_by_id=request.user.pk,
            digest=digest(token),
            expires_at=timezone.now() + timedelta(days=INVITATION_DAYS),
        )
        audit.record(f"Invited {email} as {role}.")
    link = public_link(request, reverse("dashboard:invitation", args=[token]))
    mailed = mail.queue(mail_invitation, invitation.pk, str(request.user), link)
    return Invited(invitation, link, mailed)


@mail.mail_job
def mail_invitation(job: Task, invitation_id: int, inviter: str, link: str) -> None:
    """Sends nothing if the invitation has been used, withdrawn or replaced meanwhile."""
    if invitation := pending_invitations().filter(pk=invitation_id).first():
        name = invitation.campaign.name
        mail.send(
            job,
            to=invitation.email,
            subject=f"Join “{name}” on Crowdveil",
            text=f"{inviter} invites you to the campaign “{name}” as {invitation.role}.\n\n"
            f"{link}\n\nThe link works once, for {INVITATION_DAYS} days.",
        )


def pending_invitations() -> QuerySet[ColleagueInvitation]:
    """Selects those that work. None does while whoever made it is suspended."""
    unexpired = ColleagueInvitation.objects.filter(expires_at__gt=timezone.now())
    return unexpired.exclude(invited_by__is_active=False)


def withdraw_invitation(*, campaign: Campaign, invitation_id: int) -> None:
    found = campaign.colleague_invitations.filter(pk=invitation_id).first()
    if found is None or not found.delete()[0]:
        cause = "That invitation has already been used or withdrawn. See who is in the team."
        raise Problem(Code.NOT_FOUND, cause)
    audit.record(f"Withdrew the invitation of {found.email}.")


def invitation_for(token: str) -> ColleagueInvitation | None:
    return pending_invitations().select_related("campaign").filter(digest=digest(token)).first()


@transaction.atomic
def accept_invitation(*, invitation: ColleagueInvitation, user: User) -> None:
    if not pending_invitations().filter(pk=invitation.pk).delete()[0]:
        raise Problem(Code.UNKNOWN_CODE, "This invitation has been used or withdrawn.")
    member, _ = invitation.campaign.memberships.get_or_create(
        user=user, defaults={"role": invitation.role}
    )
    if not allows(member, invitation.role):
        change_role(member=member, role=invitation.role)
    with audit.acting(audit.Actor(user, audit.Door.DASHBOARD, invitation.campaign_id)):
        audit.record(f"Joined as {member.role}, by the invitation of {invitation.email}.")


@transaction.atomic
def change_role(*, member: Membership, role: str) -> None:
    if role != Role.OWNER:
        _stop_owning(member)
    if role != member.role:
        audit.record(f"Changed the role of {member.user} from {member.role} to {role}.")
    member.role = role
    member.save(update_fields=["role"])


@transaction.atomic
def remove_member(*, member: Membership) -> None:
    _stop_owning(member)
    member.delete()
    for key in read_only_keys(member.campaign_id).filter(user=member.user_id):
        revoke_key(user=key.user, key_id=key.pk)  # or it would work again if they came back
    audit.record(f"Removed {member.user} from the team.")


def _stop_owning(member: Membership) -> None:
    """Requires another owner, and withdraws the invitations by which this one could come back."""
    # Locked, so that two owners who leave at once cannot each count on the other.
    owners = member.campaign.memberships.filter(role=Role.OWNER).select_for_update().order_by("pk")
    if list(owners) == [member]:
        raise Problem(Code.CONFLICT, "A campaign needs an owner. Make someone else one first.")
    if member in owners:
        theirs = Q(invited_by=member.user_id) | Q(invited_by=None)
        member.campaign.colleague_invitations.filter(theirs).delete()
