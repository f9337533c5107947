"""Notifications in the web app, from the tap that allows them to what a closed app shows.

A browser's own link to its maker cannot be used in a test. So subscribing returns a stand-in's
endpoint, and what the stand-in decrypts is handed to the real service worker.
"""

import json

import pytest

from crowdveil.campaigns.models import Notice, Subscription
from crowdveil.push.messages import public_key
from crowdveil.push.sending import send_due
from tests.support.push_service import push_service
from tests.workers_app.survey import offer_to

pytestmark = pytest.mark.slow

PUSH_MANAGER = """if (globalThis.PushManager) {
    const held = () => JSON.parse(localStorage.getItem("subscription"));
    const unsubscribe = async () => localStorage.removeItem("subscription");
    const getSubscription = async () => held() && {...held(), toJSON: held, unsubscribe};
    const subscribe = async ({applicationServerKey}) => {
        localStorage.subscription ??= JSON.stringify(await newDevice(applicationServerKey));
        return getSubscription();
    };
    Object.assign(PushManager.prototype, {subscribe, getSubscription});
}"""
SHOWN = """async () => (await registration.getNotifications()).map(({title}) => title)"""
# Chromium loses a notification if it is asked for the list while showing it, so this waits first.
WATCH = """() => {
    const show = ServiceWorkerRegistration.prototype.showNotification;
    self.nextShown = new Promise((resolve) => {
        registration.showNotification = (...given) => show.apply(registration, given).then(resolve);
        setTimeout(resolve, 30_000);
    });
}"""
INVITATION = "Notify me, so I can close the app"


@pytest.fixture
def service(settings):
    with push_service(settings) as service:
        yield service


@pytest.fixture
def volunteer(new_volunteer, service):
    volunteer = new_volunteer(installs=True, permissions=["geolocation", "notifications"])
    volunteer.devices = []

    def new_device(key):
        volunteer.devices.append(service.subscribe(key))
        return volunteer.devices[-1].subscription

    volunteer.context.expose_function("newDevice", new_device)
    volunteer.context.add_init_script(PUSH_MANAGER)
    return volunteer


def turn_on(volunteer, code):
    worker = volunteer.start_shift(code)
    volunteer.wait_until_installed()
    volunteer.tap(INVITATION)
    volunteer.sees("It learns that your phone hears from this server")
    volunteer.control("Turn on notifications").tap()
    volunteer.sees("Notifications are on")
    return worker


def until(volunteer, condition):
    for _ in range(300):
        if found := condition():
            return found
        volunteer.page.wait_for_timeout(100)
    raise AssertionError("it never happened")


def deliver(volunteer, data):
    """Gives the service worker a message, and returns the titles of the notifications it adds."""
    tools, registrations = volunteer.context.new_cdp_session(volunteer.page), []
    tools.on(
        "ServiceWorker.workerRegistrationUpdated",
        lambda news: registrations.extend(news["registrations"]),
    )
    tools.send("ServiceWorker.enable")
    number = until(volunteer, lambda: registrations)[0]["registrationId"]
    (worker,) = volunteer.context.service_workers
    before = set(worker.evaluate(SHOWN))
    message = {"origin": volunteer.url, "registrationId": number, "data": data}
    worker.evaluate(WATCH)
    tools.send("ServiceWorker.deliverPushMessage", message)
    worker.evaluate("nextShown")
    return until(volunteer, lambda: set(worker.evaluate(SHOWN)) - before)


def test_a_closed_app_hears_of_an_offer_and_asks_nothing(volunteer, service, code):
    worker = turn_on(volunteer, code)
    volunteer.tap("Done")
    volunteer.sees("You can close the app")
    volunteer.page.goto("about:blank")
    offer_to(worker)
    send_due()
    (device,) = volunteer.devices
    assert device.server_key == public_key()

    volunteer.requests.clear()
    assert deliver(volunteer, json.dumps(device.heard[0])) == {"New offer"}
    others = [json.dumps({"kind": kind}) for kind in Notice.Kind if kind != "offer"]
    titles = [deliver(volunteer, data) for data in [*others, "not JSON"]]
    assert titles[-1] == {"There is news for you"}
    assert len(set().union(*titles)) == len(titles)
    assert volunteer.requests == []

    volunteer.reopen()
    volunteer.sees("Congress Avenue bridge")
    until(volunteer, lambda: not volunteer.context.service_workers[0].evaluate(SHOWN))


def test_a_dropped_subscription_is_renewed_and_one_turned_off_is_not(volunteer, code):
    turn_on(volunteer, code)
    Subscription.objects.all().delete()
    volunteer.page.evaluate(
        "import('./accounts.js').then(async (a) => a.refreshProfile(await a.currentAccount()))"
    )
    volunteer.poll()
    renewed = until(volunteer, Subscription.objects.first)
    assert renewed.endpoint == volunteer.devices[1].subscription["endpoint"]

    volunteer.tap("Turn off")
    volunteer.sees("Turn on notifications")
    volunteer.poll()
    assert not Subscription.objects.exists()
    assert volunteer.page.evaluate("localStorage.subscription") is None


def test_the_app_says_why_notifications_cannot_be_had(volunteer, code, settings):
    volunteer.start_shift(code)
    volunteer.tap(INVITATION)
    settings.PUSH_SERVICES = ["https://push.example"]
    volunteer.tap("Turn on notifications")
    volunteer.sees("does not work with this browser's notification service")
    settings.PUSH_SERVICES = []
    volunteer.tap("Turn on notifications")
    volunteer.sees("server does not send notifications")

    volunteer.context.add_init_script("delete window.PushManager; navigator.standalone = false")
    volunteer.page.reload()
    volunteer.sees("An iPhone needs iOS 16.4")
    assert volunteer.control("Turn on notifications").count() == 0


def test_a_notification_comes_in_the_language_that_was_chosen(volunteer, code):
    volunteer.start_shift(code)
    volunteer.wait_until_installed()
    volunteer.page.get_by_label("Language of the app").select_option("de")
    volunteer.sees("Warten auf Angebote")
    volunteer.page.goto("about:blank")
    assert deliver(volunteer, json.dumps({"kind": "offer"})) == {"Neues Angebot"}
