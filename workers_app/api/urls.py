from django.urls import path

from workers_app.api import (
    accounts,
    bookings,
    contribution,
    edge,
    forms,
    maps,
    news,
    push,
    sites,
    work,
)

app_name = "phone"
urlpatterns = [
    path("offers", work.PollView.as_view(), name="poll"),
    path("offers/<int:offer_id>", news.OfferOutcomeView.as_view(), name="offer"),
    path("offers/<int:offer_id>/accept", work.AcceptView.as_view(), name="accept"),
    path("offers/<int:offer_id>/decline", work.DeclineView.as_view(), name="decline"),
    path("offers/<int:offer_id>/impossible", work.ImpossibleView.as_view(), name="impossible"),
    path("shift", work.ShiftView.as_view(), name="shift"),
    path("sites", sites.SitesView.as_view(), name="sites"),
    path("starts", sites.StartView.as_view(), name="start"),
    path("forms/<int:version>", forms.FormView.as_view(), name="form"),
    path("pictures", forms.PicturesView.as_view(), name="pictures"),
    path("announcements", news.AnnouncementsView.as_view(), name="announcements"),
    path("readings", news.HistoryView.as_view(), name="readings"),
    path("readings/<uuid:reading_id>", work.ReadingView.as_view(), name="reading"),
    path("invitation", accounts.JoinCodeView.as_view(), name="invitation"),
    path("join", accounts.JoinView.as_view(), name="join"),
    path("recover", accounts.RecoverView.as_view(), name="recover"),
    path("account", accounts.AccountView.as_view(), name="account"),
    path("account/data", accounts.OwnDataView.as_view(), name="own-data"),
    path("account/contribution", contribution.ContributionView.as_view(), name="contribution"),
    path("account/photos/<int:photo_id>", accounts.OwnPhotoView.as_view(), name="own-photo"),
    path("account/skills", accounts.SkillsView.as_view(), name="skills"),
    *bookings.urlpatterns,
    *edge.urlpatterns,
    *maps.urlpatterns,
    *push.urlpatterns,
]
