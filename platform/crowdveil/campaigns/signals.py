"""How a publisher's action reaches the offers, which live in `dispatch`, a layer above.

All but `pools_changed` are sent inside the action's transaction, with the campaign locked.
"""

from django.dispatch import Signal

pools_changed = Signal()  # campaign_id
went_live = Signal()  # campaign
offers_withdrawn = Signal()  # campaign, task_ids (None for all), cause, accepted_too
slots_lowered = Signal()  # campaign, task_ids, wanted
readings_reviewed = Signal()  # reading_ids, state
author_blocked = Signal()  # campaign, worker_id


def nudge(campaign_id: int) -> None:
    """Brings the campaign's next round forward."""
    pools_changed.send(None, campaign_id=campaign_id)
