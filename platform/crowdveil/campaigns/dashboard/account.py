"""A publisher's own account, and the administrator's list of everyone's."""

from django import forms
from django.contrib import messages
from django.contrib.auth import update_session_auth_hash
from django.contrib.auth.decorators import login_required
from django.contrib.auth.forms import PasswordChangeForm
from django.contrib.auth.models import User
from django.core.exceptions import PermissionDenied
from django.http import HttpRequest, HttpResponse
from django.shortcuts import redirect, render
from django.views.decorators.cache import never_cache

from crowdveil.campaigns.dashboard.access import paginate, signed_in
from crowdveil.campaigns.dashboard.forms import chosen_ids, posted
from crowdveil.campaigns.dashboard.signing_in import NewPasswordForm
from crowdveil.campaigns.keys import create_key, revoke_key
from crowdveil.campaigns.passwords import reset_link


class KeyForm(forms.Form):
    name = forms.CharField(label="What is the key for?", max_length=100)


@never_cache
@login_required
def account(request: HttpRequest) -> HttpResponse:
    user, secret = signed_in(request), ""
    if revoked := chosen_ids(request, "revoke"):
        revoke_key(user=user, key_id=revoked[0])
        messages.success(request, "The key no longer works.")
        return redirect("dashboard:account")
    form = posted(request, KeyForm)
    if form.is_valid():
        _, secret = create_key(user=user, name=form.cleaned_data["name"])
        form = KeyForm()
    keys = user.api_keys.filter(revoked_at=None).order_by("-pk")
    context = {"form": form, "keys": keys, "secret": secret}
    return render(request, "dashboard/accounts/account.html", context)


class ChangePasswordForm(NewPasswordForm, PasswordChangeForm):
    pass


class ChangeEmailForm(forms.ModelForm):
    password = forms.CharField(label="Your password", strip=False, widget=forms.PasswordInput)

    class Meta:
        model = User
        fields = ["email"]
        help_texts = {"email": "Links to reset your password go here."}

    def clean_password(self) -> None:
        if not self.instance.check_password(self.cleaned_data["password"]):
            raise forms.ValidationError("That is not your password.")


@login_required
def change_password(request: HttpRequest) -> HttpResponse:
    form = posted(request, ChangePasswordForm, user=request.user)
    return _change(request, form, "password")


@login_required
def change_email(request: HttpRequest) -> HttpResponse:
    form = posted(request, ChangeEmailForm, instance=request.user)
    return _change(request, form, "email address")


def _change(request: HttpRequest, form: forms.ModelForm, what: str) -> HttpResponse:
    if form.is_valid():
        update_session_auth_hash(request, form.save())
        messages.success(request, f"Your {what} is changed.")
        return redirect("dashboard:account")
    return render(request, "dashboard/accounts/change.html", {"form": form, "what": what})


class PersonForm(forms.ModelForm):
    class Meta:
        model = User
        fields = ["username", "email", "is_superuser"]
        labels = {"username": "User name", "is_superuser": "Administrator"}
        help_texts = {"username": "", "is_superuser": "Can use this page, and so let you back in."}

    def clean_username(self) -> str:
        if User.objects.filter(username__iexact=self.cleaned_data["username"]).exists():
            raise forms.ValidationError("Somebody has that name already.")
        return self.cleaned_data["username"]


@never_cache
@login_required
def people(request: HttpRequest) -> HttpResponse:
    if not signed_in(request).is_superuser:
        raise PermissionDenied("Only an administrator of this server can manage its accounts.")
    others = User.objects.exclude(pk=signed_in(request).pk)
    for action, is_active in (("suspend", False), ("restore", True)):
        if others.filter(pk__in=chosen_ids(request, action)).update(is_active=is_active):
            return redirect("dashboard:people")
    person = others.filter(pk__in=chosen_ids(request, "reset")).first()
    form = PersonForm() if person else posted(request, PersonForm)
    if form.is_valid():
        form.instance.set_unusable_password()
        person, form = form.save(), PersonForm()
    context = {
        "page": paginate(request, User.objects.order_by("username")),
        "form": form,
        "person": person,
        "link": person and reset_link(request, person),
    }
    return render(request, "dashboard/accounts/people.html", context)
