"""Correcting one reading's answers."""

from collections.abc import Iterable
from contextlib import suppress
from typing import Any

from django import forms
from django.contrib import messages
from django.http import HttpRequest, HttpResponse
from django.shortcuts import get_object_or_404, redirect, render
from django.urls import reverse

from crowdveil.accounts.audit import note_refusal
from crowdveil.accounts.roles import Role
from crowdveil.campaigns.models import Campaign, Reading
from crowdveil.campaigns.readings.correcting import correct_answers, restore_answers
from crowdveil.core.problems import Code, Problem
from crowdveil.dashboard.access import campaign_page
from crowdveil.dashboard.answer_fields import as_answer, as_typed, field_for
from crowdveil.dashboard.forms import posted, reporting
from crowdveil.dashboard.stale import unchanged
from crowdveil.forms.corrections import answered, differences, is_correctable, with_changes
from crowdveil.forms.wording import in_words

PREFIX = "answers."  # as a refusal names them


class AnswersForm(forms.Form):
    """Has a field for every question, asked or not, as one correction may call for another."""

    def __init__(self, reading: Reading, wanted: Iterable[str], **options: Any) -> None:
        """`wanted` names fields that must be there, even if their repeat needs more entries."""
        super().__init__(**options)
        fields, answers = reading.form.fields, reading.answers
        there = {PREFIX + one.path for one in answered(fields, answers)}
        paths = [name.removeprefix(PREFIX) for name in set(wanted) - there if "/" in name]
        with suppress(Problem):
            answers = with_changes(fields, answers, dict.fromkeys(paths))
        sent = differences(fields, reading.original_answers or {}, answers)
        self.questions = [one for one in answered(fields, answers) if is_correctable(one.field)]
        for one in self.questions:
            field = self.fields[PREFIX + one.path] = field_for(one.field, one.answer)
            field.label, field.initial = one.title, as_typed(one.field, one.answer)
            if reading.original_answers is not None and one.path in sent:
                was = sent[one.path].answer
                field.help_text = (
                    f"Sent as: {'nothing' if was is None else in_words(one.field, was)}"
                )
        for field in list(self.fields.values())[:1]:
            field.widget.attrs["autofocus"] = not self.is_bound

    def changes(self) -> dict[str, Any]:
        changed = set(self.changed_data)
        return {
            one.path: as_answer(one.field, self.cleaned_data[PREFIX + one.path])
            for one in self.questions
            if PREFIX + one.path in changed
        }


@campaign_page(Role.REVIEWER, write=Role.REVIEWER)
def correct(request: HttpRequest, campaign: Campaign, reading_id: int) -> HttpResponse:
    reading = get_object_or_404(campaign.readings, pk=reading_id)
    review = f"{reverse('dashboard:review', args=[campaign.pk])}?{request.GET.urlencode()}"
    form = posted(request, AnswersForm, reading=reading, wanted=request.POST)
    if "restore" in request.POST or form.is_valid():
        with reporting(request):
            if not (errors := _save(request, reading, form)):
                return redirect(review)
            form = posted(request, AnswersForm, reading=reading, wanted=[*request.POST, *errors])
            for name, cause in errors.items():
                known = name in form.fields
                form.add_error(name if known else None, cause if known else f"{name}: {cause}")
        if not form.errors:
            return redirect(request.get_full_path())
    context = {"campaign": campaign, "reading": reading, "form": form, "review": review}
    return render(request, "dashboard/correct.html", context)


def _save(request: HttpRequest, reading: Reading, form: AnswersForm) -> dict[str, str]:
    """Returns what the form's rules refuse, by field."""
    which: dict[str, Any] = {"campaign": reading.campaign, "reading_id": reading.pk}
    times = Reading.objects.filter(pk=reading.pk).values_list("corrections", flat=True)
    try:
        with unchanged(request, reading.campaign, "This reading", lambda _: times.first()):
            if "restore" in request.POST:
                saved = restore_answers(**which)
            else:
                saved = correct_answers(**which, changes=form.changes())
    except Problem as problem:
        if problem.code is not Code.INVALID:
            raise
        note_refusal()
        return problem.errors
    if saved.answers == reading.answers:
        messages.info(request, "No answer was changed.")
    elif saved.original_answers is None:
        messages.success(request, "The reading is again as its worker sent it.")
    else:
        messages.success(request, "The reading is corrected. Its original answers are kept.")
    return {}
