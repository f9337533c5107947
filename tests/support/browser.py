"""A real Chromium for the tests that drive pages."""

import os
import shutil
from pathlib import Path

import pytest

NAMES = ("chromium", "chromium-browser", "google-chrome", "google-chrome-stable")
# Whatever a page asks for, no name but loopback resolves.
LOOPBACK_ONLY = "--host-resolver-rules=MAP * ~NOTFOUND, EXCLUDE localhost, EXCLUDE 127.0.0.1"
# The address bar's pop-ups cost more than most tests. This list replaces Playwright's own, so it
# repeats the features that call home or make navigation hard to follow.
LEAN = (
    "--disable-features=WebUIOmniboxPopup,WebUIOmniboxAimPopup,AimEnabled,LensOverlay,MediaRouter,"
    "NetworkTimeServiceQuerying,OptimizationHints,Translate,HttpsUpgrades,PaintHolding,"
    "HttpsFirstBalancedModeAutoEnable,DestroyProfileOnBrowserClose,ThirdPartyStoragePartitioning,"
    "AvoidUnnecessaryBeforeUnloadCheckSync"
)


@pytest.fixture(scope="module")
def browser():
    """Module scope, so that Playwright's event loop is gone before other tests run."""
    program = next(filter(None, map(shutil.which, NAMES)), None)
    if program is None:
        pytest.skip("no Chromium on PATH: install it to run the browser tests")
    from playwright.sync_api import sync_playwright

    with pytest.MonkeyPatch.context() as patch, sync_playwright() as playwright:
        # Django mistakes Playwright's event loop for async code and would refuse queries.
        patch.setenv("DJANGO_ALLOW_ASYNC_UNSAFE", "true")
        chromium = playwright.chromium.launch(executable_path=program, args=[LOOPBACK_ONLY, LEAN])
        yield chromium
        chromium.close()


def sign_in(page, client, live_server):
    """Gives a page the session of one of Django's test clients."""
    cookies = [{"name": name, "value": cookie.value} for name, cookie in client.cookies.items()]
    page.context.add_cookies([cookie | {"url": live_server.url} for cookie in cookies])


def keep_picture(page, name):
    """Takes a screenshot if SCREENSHOTS names a folder."""
    if folder := os.environ.get("SCREENSHOTS"):
        page.screenshot(path=Path(folder) / f"{name}.png")
