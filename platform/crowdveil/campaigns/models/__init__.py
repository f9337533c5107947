from crowdveil.campaigns.models.access import ColleagueInvitation, JoinCode, Membership
from crowdveil.campaigns.models.announcements import Announcement
from crowdveil.campaigns.models.bookings import Booking
from crowdveil.campaigns.models.campaign import (
    Campaign,
    FormVersion,
    Lease,
    Picture,
    PolicyVersion,
    Privacy,
    ReadingBytes,
)
from crowdveil.campaigns.models.erasure import DeletedReading, DiscardedFile
from crowdveil.campaigns.models.job import Job
from crowdveil.campaigns.models.maps import CampaignMap
from crowdveil.campaigns.models.money import Account, PayoutBatch, PayoutLine
from crowdveil.campaigns.models.offers import Offer
from crowdveil.campaigns.models.outlets import (
    BatchedReading,
    Delivery,
    Feed,
    PublicBatch,
    PublicPage,
    Webhook,
)
from crowdveil.campaigns.models.push import Notice, PushKey, Subscription
from crowdveil.campaigns.models.readings import Photo, Reading
from crowdveil.campaigns.models.rounds import Round
from crowdveil.campaigns.models.tasks import AttributeName, Site, Task
from crowdveil.campaigns.models.trial import Trial
from crowdveil.campaigns.models.workers import CheckIn, Worker

__all__ = [
    "Account",
    "Announcement",
    "AttributeName",
    "BatchedReading",
    "Booking",
    "Campaign",
    "CampaignMap",
    "CheckIn",
    "ColleagueInvitation",
    "DeletedReading",
    "Delivery",
    "DiscardedFile",
    "Feed",
    "FormVersion",
    "Job",
    "JoinCode",
    "Lease",
    "Membership",
    "Notice",
    "Offer",
    "PayoutBatch",
    "PayoutLine",
    "Photo",
    "Picture",
    "PolicyVersion",
    "Privacy",
    "PublicBatch",
    "PublicPage",
    "PushKey",
    "Reading",
    "ReadingBytes",
    "Round",
    "Site",
    "Subscription",
    "Task",
    "Trial",
    "Webhook",
    "Worker",
]
