"""Flags a photo whose label disagrees with its reading's answer. Nothing here knows the author."""

from crowdveil.campaigns.models import Campaign, Reading
from crowdveil.campaigns.readings.evidence.checks import title_at
from crowdveil.campaigns.readings.evidence.flags import Flag, Kind, add_flags
from crowdveil.edge.models import Classifier
from crowdveil.edge.subjects import answer_beside
from crowdveil.forms.structure import walk
from crowdveil.forms.types import holds
from crowdveil.forms.wording import in_words

AWAITING_REVIEW = (Reading.State.SUBMITTED, Reading.State.SURPLUS)


def flag_disagreement(
    campaign: Campaign, classifier: Classifier, reading: Reading, path: str
) -> None:
    """Adds the flag, if it is due, without saving the reading.

    A person's verdict stands, but an automatic approval is given before any label can be.
    """
    approved_unseen = campaign.auto_approve and reading.state == Reading.State.APPROVED
    if not classifier.report.get("flags"):
        return
    if reading.state not in AWAITING_REVIEW and not approved_unseen:
        return
    for placed in walk(reading.form.fields):
        field = placed.field
        if field["key"] != classifier.question or holds(field) != "choice":
            continue
        answer_path, answer = answer_beside(path, reading.answers, placed.repeats, field["key"])
        label = reading.labels[path]
        # The model cannot agree with an answer that it had too few photos to learn.
        if answer != label and answer in classifier.card["labels"]:
            cause = (
                f"The photo “{title_at(reading, path)}” looks like “{in_words(field, label)}”, but "
                f"the answer to “{title_at(reading, answer_path)}” is “{in_words(field, answer)}”."
            )
            add_flags(reading, [Flag(Kind.LABEL_DIFFERS, path, cause)], also_on=[answer_path])
