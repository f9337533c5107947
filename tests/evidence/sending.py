from crowdveil.campaigns.readings.evidence.flags import stored_flags
from tests.support.factories import fresh, make_reading, make_task


def send(campaign, task=None, **content):
    """Sends a reading from a new worker, for a new task unless one is given."""
    return fresh(make_reading(task or make_task(fresh(campaign)), **content))


def kinds(reading):
    return [flag.kind for flag in stored_flags(reading.flags)]


def causes(reading):
    return [flag.cause for flag in stored_flags(reading.flags)]
