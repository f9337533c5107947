"""The pages' forms. They only gather what `inputs` checks."""

from collections import defaultdict
from datetime import date, time
from decimal import Decimal
from typing import Any

from django import forms

from crowdveil.campaigns.models import Campaign
from crowdveil.core.problems import Problem
from crowdveil.imports.sources import Source
from crowdveil.imports.terms import WEEKDAYS, TaskDefaults
from crowdveil.pointfiles import tasks
from crowdveil.pointfiles.formats.encodings import ENCODINGS
from crowdveil.pointfiles.records import NO_COLUMN, Records

WINDOW_ROWS = 6
ATTRIBUTE = "Attribute"
COLUMN_LABELS = {
    "lat": "Latitude",
    "lon": "Longitude",
    "id": "Site id",
    "name": "Name",
    "date": "Date",
    "opens": "Opens",
    "closes": "Closes",
    "end_date": "End date",
    "duration_min": "Minutes",
    "reward": "Reward",
    "value": "Value to you",
    "priority": "Priority",
    "readings": "Readings",
    "skills": "Skills",
    "instructions": "Instructions",
}


def day(label: str) -> forms.DateField:
    return forms.DateField(label=label, widget=forms.DateInput({"type": "date"}, "%Y-%m-%d"))


class TermsForm(forms.Form):
    starts_on = day("First day")
    ends_on = day("Last day")
    weekdays = forms.MultipleChoiceField(
        label="On",
        choices=[(name, name.capitalize()) for name in WEEKDAYS],
        widget=forms.CheckboxSelectMultiple,
    )
    repeat = forms.TypedChoiceField(
        label="At each site",
        choices=[(True, "A task for every window"), (False, "One task, at any time in the period")],
        coerce=lambda text: text == "True",
    )
    readings = forms.IntegerField(label="Readings per task", min_value=1, max_value=1000)
    duration_min = forms.FloatField(label="Minutes per reading", min_value=0)
    reward = forms.DecimalField(min_value=0, decimal_places=2)
    priority = forms.FloatField(min_value=0.01, max_value=100)
    skills = forms.CharField(
        label="Skills needed",
        required=False,
        help_text="Separated by commas. Workers get skills from their invitations.",
    )
    instructions = forms.CharField(
        label="Instructions for workers", required=False, widget=forms.Textarea({"rows": 2})
    )

    def __init__(self, *, campaign: Campaign, terms: TaskDefaults, **options: Any) -> None:
        initial = vars(terms) | {"skills": ", ".join(terms.skills), "weekdays": [*terms.weekdays]}
        super().__init__(initial=initial, **options)
        self.fields["reward"].label = f"Reward ({campaign.currency})"
        if not campaign.paid:
            del self.fields["reward"]
        for row in range(WINDOW_ROWS):
            for end in ("opens", "closes"):
                attrs = {"type": "time", "aria-label": f"Window {row + 1} {end}"}
                self.fields[f"{end}_{row}"] = forms.TimeField(
                    required=False,
                    initial=getattr(terms.windows[row], end) if row < len(terms.windows) else None,
                    widget=forms.TimeInput(attrs, "%H:%M"),
                )

    def window_rows(self) -> list[tuple[forms.BoundField, forms.BoundField]]:
        return [(self[f"opens_{row}"], self[f"closes_{row}"]) for row in range(WINDOW_ROWS)]

    def clean(self) -> dict[str, Any]:
        """Gives the defaults as the API takes them."""
        given = {name: as_json(value) for name, value in self.cleaned_data.items()}
        rows = [
            {end: given.pop(f"{end}_{row}", None) for end in ("opens", "closes")}
            for row in range(WINDOW_ROWS)
        ]
        windows = [row for row in rows if any(row.values())]
        if not windows or not all(all(window.values()) for window in windows):
            raise forms.ValidationError("Give each window a time to open and a time to close.")
        skills = list(tasks.split_skills(given.get("skills", "")))
        return given | {"windows": windows, "skills": skills}

    def refuse(self, problem: Problem) -> None:
        for path, cause in (problem.errors or {"": problem.detail}).items():
            name = path.partition(".")[0]
            self.add_error(name if name in self.fields else None, cause)

    def complaints(self) -> list[str]:
        return [
            f"{self[name].label}: {cause}" if name in self.fields else str(cause)
            for name, causes in self.errors.items()
            for cause in causes
        ]


def as_json(value: object) -> Any:
    return str(value) if isinstance(value, date | time | Decimal) else value


def column_uses(source: Source) -> dict[int, str]:
    """Says what each column is used for, once the file can be read."""
    if source.records is None or source.rows is None:
        return {}
    uses = defaultdict(list)
    for name, column in source.records.used.items():
        uses[column].append(COLUMN_LABELS.get(name) or COLUMN_LABELS[name[:3]])  # as lat_minutes
    for column in source.attribute_columns.values():
        uses[column].append(ATTRIBUTE)
    return {column: ", ".join(labels) for column, labels in uses.items()}


def column_form(records: Records, paid: bool) -> forms.Form:
    """Builds a form that lists the file's columns for each thing that one can hold."""
    form, table = forms.Form(prefix="column", use_required_attribute=False), records.table
    columns = list(table.choices(range(len(table.names))).items())
    for name, label in COLUMN_LABELS.items():
        if paid or name not in ("reward", "value"):
            blank = ("", "Choose…") if name in ("lat", "lon") else (NO_COLUMN, "No column")
            form.fields[name] = forms.ChoiceField(
                label=label,
                choices=[blank, *columns],
                initial=records.used[name] + 1
                if name in records.used
                else records.answers.get(name),
                widget=forms.Select({"data-answers": name}),
            )
    form.fields["crs"] = forms.CharField(
        label="Coordinate system",
        required=False,
        initial=records.answers.get("crs"),
        widget=forms.TextInput({"data-answers": "crs", "placeholder": "Such as EPSG:27700"}),
    )
    if table.encoding or records.answers.get("encoding"):
        form.fields["encoding"] = forms.ChoiceField(
            choices=list(ENCODINGS.items()),
            initial=table.encoding,
            widget=forms.Select({"data-answers": "encoding"}),
        )
    return form
