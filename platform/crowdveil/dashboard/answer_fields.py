"""A Django field for each kind of answer. The form's own rules judge the value afterwards."""

from typing import Any

from django import forms

from crowdveil.forms.choices import choices_of
from crowdveil.forms.parts import Field
from crowdveil.forms.types import holds
from crowdveil.forms.wording import plain

YES_NO = {True: "yes", False: "no"}
MOMENTS = {"date": "date", "time": "time", "datetime": "datetime-local"}  # by type of input
MOST_TICK_BOXES = 20


class TextField(forms.CharField):
    def has_changed(self, initial: Any, data: Any) -> bool:
        """A browser rewrites line breaks, and the field strips the ends."""
        return (initial or "").strip().splitlines() != (data or "").strip().splitlines()


class MomentField(forms.CharField):
    def has_changed(self, initial: Any, data: Any) -> bool:
        """A browser drops seconds that are zero."""
        return (initial or "") not in (data or "", f"{data}:00")


def field_for(question: Field, answer: Any) -> forms.Field:
    kind, listed = holds(question), "choices" in question
    choices = [(one["name"], plain(one["label"])) for one in choices_of(question)]
    if kind == "number":
        return forms.FloatField(required=False, help_text=question.get("unit", ""))
    if kind == "boolean":
        yes_no = [("", "No answer"), ("yes", "Yes"), ("no", "No")]
        return forms.ChoiceField(choices=yes_no, required=False)
    if kind == "choice" and listed:
        return forms.ChoiceField(choices=[("", "No answer"), *choices], required=False)
    if kind == "choices" and listed:
        few = len(choices) <= MOST_TICK_BOXES
        widget = forms.CheckboxSelectMultiple if few else forms.SelectMultiple
        return forms.MultipleChoiceField(choices=choices, required=False, widget=widget)
    if kind in MOMENTS:
        has_seconds = str(answer).count(":") == 2
        attributes = {"type": MOMENTS[kind]} | ({"step": "1"} if has_seconds else {})
        return MomentField(required=False, widget=forms.TextInput(attributes))
    hint = "One on each line." if kind == "choices" else ""
    return TextField(required=False, help_text=hint, widget=forms.Textarea({"rows": 2}))


def as_typed(question: Field, answer: Any) -> Any:
    if holds(question) == "boolean":
        return YES_NO.get(answer)
    is_unlisted = holds(question) == "choices" and "choices" not in question
    return "\n".join(answer or []) if is_unlisted else answer


def as_answer(question: Field, typed: Any) -> Any:
    if typed in (None, "", []):
        return None
    if holds(question) == "boolean":
        return typed == "yes"
    if isinstance(typed, str):
        return typed.splitlines() if holds(question) == "choices" else "\n".join(typed.splitlines())
    return int(typed) if isinstance(typed, float) and typed.is_integer() else typed
