"""Known sound, played through Chromium's fake microphone. No real microphone takes part."""

import math
import shutil
import wave

import numpy as np
import pytest

from tests.support.browser import LEAN, LOOPBACK_ONLY, NAMES
from tests.support.browser import browser as any_browser  # noqa: F401
from tests.workers_app.test_app_forms import open_form, stored_reading

pytestmark = pytest.mark.django_db(transaction=True)

RATE, HERTZ, AMPLITUDE, WEIGHTING = 48_000, 250, 0.05, -8.7
NOMINAL_LEVEL = 112 + 20 * math.log10(AMPLITUDE / math.sqrt(2)) + WEIGHTING
NOISE = {"key": "noise", "label": "Noise", "type": "sound_level", "seconds": 3, "required": True}
LOUD = {"key": "loud", "label": "Step back", "type": "note", "relevant": "${noise} > 85"}


@pytest.fixture(scope="module")
def browser(any_browser, tmp_path_factory):  # noqa: F811
    path = tmp_path_factory.mktemp("sound") / "tone.wav"
    tone = AMPLITUDE * np.sin(2 * np.pi * HERTZ * np.arange(10 * RATE) / RATE)
    with wave.open(str(path), "wb") as file:
        file.setparams((1, 2, RATE, 0, "NONE", ""))
        file.writeframes(np.round(tone * 32768).astype("<i2").tobytes())
    fake = ["device-for-media-stream", "ui-for-media-stream"]
    options = [*(f"--use-fake-{one}" for one in fake), f"--use-file-for-fake-audio-capture={path}"]
    chromium = any_browser.browser_type.launch(
        executable_path=next(filter(None, map(shutil.which, NAMES))),
        args=[LOOPBACK_ONLY, LEAN, *options],
    )
    yield chromium
    chromium.close()


@pytest.mark.slow
def test_a_known_tone_is_measured_with_no_gain_control(volunteer, campaign, code):
    open_form(volunteer, campaign, code, [NOISE, LOUD])
    volunteer.control("Measure for 3 seconds").dblclick()
    volunteer.tap("Send the reading")
    volunteer.sees("The measurement is still running.")
    volunteer.sees("This phone is not calibrated")

    noise = stored_reading(volunteer).answers["noise"]

    # A busy machine drops a few blocks of the fake sound, and each gap clicks.
    assert [noise["laeq"], noise["l90"]] == pytest.approx([NOMINAL_LEVEL] * 2, abs=1)
    assert [noise[name] for name in ("seconds", "calibrated", "clipped")] == [3, False, False]
    assert max(len(request.post_data or "") for request in volunteer.requests) < 500


@pytest.mark.slow
def test_a_calibration_corrects_the_level_and_stays_on_the_phone(volunteer, campaign, code):
    open_form(volunteer, campaign, code, [NOISE | {"seconds": 60}, LOUD])
    page = volunteer.page
    page.get_by_text("Calibrate the microphone").tap()
    volunteer.tap("Compare for 10 seconds")
    volunteer.type("What the reference meter showed", "90,0")
    volunteer.tap("Save the calibration")
    volunteer.sees("This phone was calibrated")
    volunteer.tap("Measure for 60 seconds")
    page.wait_for_function("() => document.querySelector('progress').value > 2")
    page.evaluate("Object.defineProperty(document, 'hidden', {value: true, configurable: true})")
    volunteer.sees("The measurement was interrupted.")
    page.evaluate("delete document.hidden")
    volunteer.sees("Step back")

    noise = stored_reading(volunteer).answers["noise"]

    assert noise["laeq"] == pytest.approx(90, abs=1)
    assert (noise["calibrated"], noise["interrupted"], noise["seconds"] < 60) == (True,) * 3
    assert b"offset" not in volunteer.everything_sent()
