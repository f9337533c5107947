from django.contrib.auth.views import LogoutView
from django.urls import include, path

from crowdveil.campaigns.dashboard import account, campaigns, people, signing_in
from crowdveil.campaigns.discovery import contributed

app_name = "dashboard"
urlpatterns = [
    path("", campaigns.home, name="home"),
    path("campaigns/new/", campaigns.new, name="new-campaign"),
    path("campaigns/<int:campaign_id>/", include(contributed("pages"))),
    path("account/", account.account, name="account"),
    path("account/password/", account.change_password, name="change-password"),
    path("account/email/", account.change_email, name="change-email"),
    path("account/people/", people.people, name="people"),
    path("account/login/", signing_in.Login.as_view(), name="login"),
    path("account/logout/", LogoutView.as_view(), name="logout"),
    path("account/forgot/", signing_in.forgot, name="forgot"),
    path("account/reset/<uidb64>/<token>/", signing_in.Reset.as_view(), name="reset"),
    path("account/invitation/<token>/", signing_in.invitation, name="invitation"),
]
