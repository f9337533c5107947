"""Shifts, offers and readings."""

from uuid import UUID

from django.conf import settings
from drf_spectacular.utils import extend_schema
from rest_framework.request import Request
from rest_framework.response import Response

from crowdveil.campaigns.offers import responding
from crowdveil.campaigns.readings import submissions
from crowdveil.campaigns.tasks import reports
from crowdveil.campaigns.workers import shifts
from workers_app.api import incoming, outgoing
from workers_app.api.base import DeviceView
from workers_app.api.forms import FORMAT_HEADER, admit_client, note_format

TAGS = ["Phone: work"]
POLL_SECONDS = 10


@extend_schema(tags=TAGS, parameters=[FORMAT_HEADER])
class ShiftView(DeviceView):
    @extend_schema(request=incoming.CheckInSerializer, responses=outgoing.ShiftSerializer)
    def put(self, request: Request) -> Response:
        """Check in, or change the shift."""
        shift = self.read(incoming.CheckInSerializer)
        admit_client(request, self.worker)
        point = shift.pop("point") or {}
        check_in = shifts.check_in(worker=self.worker, **point, **shift)
        return self.answer(outgoing.ShiftSerializer, check_in)

    @extend_schema(responses={204: None})
    def delete(self, request: Request) -> Response:
        """End the shift, and give back every open offer."""
        shifts.end_shift(worker=self.worker)
        return Response(status=204)


@extend_schema(tags=TAGS, parameters=[FORMAT_HEADER])
class PollView(DeviceView):
    @extend_schema(operation_id="phone_poll", responses=outgoing.PollSerializer)
    def get(self, request: Request) -> Response:
        """The open offers. It is also the heartbeat: a silent phone gets no new offers."""
        worker, campaign = self.worker, self.worker.campaign
        # A form that the client cannot show ends its shift, so only then need it be told.
        (note_format if worker.check_in else admit_client)(request, worker)
        open_offers = responding.poll(worker=worker)
        news = {
            "now": campaign.now(),
            "campaign_state": campaign.state,
            "shift_ends_at": worker.check_in and worker.check_in.ends_at,
            "offers": open_offers,
            "form_version": vars(open_offers[0])["form_version"] if open_offers else None,
            "announcements_version": campaign.announcements_version,
            "poll_seconds": POLL_SECONDS,
        }
        return self.answer(outgoing.PollSerializer, news)


@extend_schema(tags=TAGS)
class AcceptView(DeviceView):
    @extend_schema(request=None, responses=outgoing.PhoneOfferSerializer)
    def post(self, request: Request, offer_id: int) -> Response:
        """Accept an offer. Only ever on a person's say: a rule on true distance would leak it."""
        offer = responding.accept(worker=self.worker, offer_id=offer_id)
        return self.answer(outgoing.PhoneOfferSerializer, offer)


@extend_schema(tags=TAGS)
class DeclineView(DeviceView):
    @extend_schema(request=None, responses={204: None})
    def post(self, request: Request, offer_id: int) -> Response:
        """Decline an offer, or give back an accepted one. No reason is asked."""
        responding.decline(worker=self.worker, offer_id=offer_id)
        return Response(status=204)


@extend_schema(tags=TAGS)
class ImpossibleView(DeviceView):
    @extend_schema(request=incoming.ImpossibleSerializer, responses={204: None})
    def post(self, request: Request, offer_id: int) -> Response:
        """Report that the task cannot be done there."""
        report = self.read(incoming.ImpossibleSerializer)
        reports.report_impossible(worker=self.worker, offer_id=offer_id, **report)
        return Response(status=204)


@extend_schema(tags=TAGS)
class ReadingView(DeviceView):
    max_body_bytes = settings.DATA_UPLOAD_MAX_MEMORY_SIZE

    @extend_schema(
        request=incoming.SubmissionSerializer,
        responses={201: outgoing.ReceiptSerializer, 200: outgoing.ReceiptSerializer},
    )
    def put(self, request: Request, reading_id: UUID) -> Response:
        """Submit a reading under an identifier that the phone chose.

        An identical repeat gets 200, and other content under the same identifier 409.
        """
        reading, created = submissions.submit_reading(
            worker=self.worker, reading_id=reading_id, **self.read(incoming.SubmissionSerializer)
        )
        return self.answer(outgoing.ReceiptSerializer, reading, 201 if created else 200)
