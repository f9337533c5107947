import pytest

from tests.dashboard.conftest import _empty_cache, owner, reviewer  # noqa: F401
from tests.support.factories import make_campaign, set_clock

FORM = [
    {"key": "level", "label": "Level", "type": "number"},
    {"key": "open", "label": "Open", "type": "yes_no", "default": True},
    {"key": "twice", "label": "Twice", "type": "calculation", "calculation": "2 * 3"},
    {"key": "view", "label": "View", "type": "photo"},
    {
        "key": "shelves",
        "label": "Shelf",
        "type": "repeat",
        "fields": [
            {"key": "note", "label": "Note", "type": "text"},
            {"key": "goods", "label": "Goods", "type": "photos", "max": 5},
        ],
    },
]


@pytest.fixture
def campaign(db):
    return set_clock(make_campaign(form=FORM, auto_approve=True))
