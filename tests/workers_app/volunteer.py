"""Drives the web app as a volunteer would: by the words on the screen."""

import json
from datetime import UTC, datetime, timedelta

from playwright.sync_api import expect

from crowdveil.campaigns.models import Worker
from tests.support.browser import keep_picture
from tests.workers_app.survey import CANARY

PHONE = {
    "viewport": {"width": 360, "height": 700},
    "is_mobile": True,
    "has_touch": True,
    "locale": "en-GB",
    "timezone_id": "UTC",
    "geolocation": {"latitude": CANARY[0], "longitude": CANARY[1]},
    "permissions": ["geolocation"],
}
PATIENCE_MS = 30_000

JOIN = """async ([code, home]) => {
    const names = ["./accounts.js", "./shift.js", "./sync.js", "./view.js"];
    const [accounts, shift, {sync}, view] = await Promise.all(names.map((name) => import(name)));
    while (!document.querySelector("h1")) await new Promise(requestAnimationFrame);
    await accounts.join(code);
    await sync().then(() => sync());
    const choices = {preset: "standard", mode: "walk", hours: 2};
    const joined = await accounts.currentAccount();
    const account = await accounts.changeAccount(joined, () => ({recoverySaved: true, choices}));
    if (home) await shift.checkIn(account, await accounts.places.draw("Home", ...home));
    view.go(home ? "tasks" : "check-in");
}"""

USABILITY_FAULTS = """() => {
    const faults = [];
    for (const box of [document.documentElement, document.getElementById("screen")]) {
        if (box.scrollWidth > 360) faults.push("scrolls sideways");
    }
    for (const control of document.querySelectorAll("button, a, input, textarea")) {
        if (!control.checkVisibility()) continue;
        const name = control.ariaLabel || (control.labels?.[0] ?? control).textContent;
        const {height} = (control.closest("label") ?? control).getBoundingClientRect();
        if (!name.trim()) faults.push(`no label: ${control.outerHTML}`);
        if (height < 44) faults.push(`too small to tap: ${name}`);
    }
    return faults.concat(document.body.innerText.match(/undefined|NaN|\\[object|\\{\\w+\\}/) ?? []);
}"""


class Volunteer:
    def __init__(self, context, url):
        self.context, self.url, self.requests, self.errors = context, url, [], []
        self.taps = 0
        context.set_default_timeout(PATIENCE_MS)
        # Playwright reads a handler's signature at each event, which is slow for a built-in.
        context.on("request", lambda request: self.requests.append(request))
        context.on("weberror", lambda error: self.errors.append(error.error))
        context.on("dialog", lambda dialog: dialog.accept())

    def open(self, fragment=""):
        self.page = self.context.new_page()
        self.page.goto(f"{self.url}/app/{fragment}")
        return self.page

    def reopen(self):
        self.page.close()
        self.open()

    def control(self, name):
        button, link = (self.page.get_by_role(role, name=name) for role in ("button", "link"))
        return button.or_(link)

    def tap(self, *names):
        """Taps near each end in turn, or the app would take two quick taps for a double one."""
        for name in names:
            control, self.taps = self.control(name), self.taps + 1
            width = control.evaluate("(control) => control.offsetWidth")
            control.tap(position={"x": 12 if self.taps % 2 else max(12, width - 12), "y": 20})

    def double_tap(self, name):
        """The second tap comes once the first has changed the screen."""
        control = self.control(name).first.element_handle()
        control.scroll_into_view_if_needed()
        box = control.bounding_box()
        self.page.mouse.move(box["x"] + box["width"] / 2, box["y"] + box["height"] / 2)
        for count in (1, 2):
            self.page.mouse.down(click_count=count)
            self.page.mouse.up(click_count=count)
            control.wait_for_element_state("hidden")

    def choose(self, *labels):
        for label in labels:
            self.page.get_by_role("radio", name=label).check()

    def type(self, label, text):
        self.page.get_by_role("textbox", name=label).fill(text)

    def sees(self, text):
        """Also checks that the screen can be used."""
        expect(self.page.locator("body")).to_contain_text(text, timeout=PATIENCE_MS)
        faults = self.page.evaluate(USABILITY_FAULTS)
        assert not faults, faults
        name = "-".join("".join(filter(str.isalnum, word)) for word in text.lower().split())
        keep_picture(self.page, name[:40])

    def move_to(self, lat, lon):
        self.context.set_geolocation({"latitude": lat, "longitude": lon})

    def poll(self):
        """Polls now, even in the quiet time before an appointed stop."""
        self.page.evaluate("import('./sync.js').then(({sync}) => sync({asked: true}))")

    def wake(self):
        """Does all that a phone does when it comes out of a pocket, and waits for the app."""
        self.page.evaluate("""async () => {
            document.dispatchEvent(new Event("visibilitychange"));
            dispatchEvent(new Event("online"));
            await (await import("./sync.js")).sync();
        }""")

    def pass_time(self, **duration):
        """Moves the phone's clock on, and stops it there."""
        now = datetime.fromtimestamp(self.page.evaluate("Date.now()") / 1000, UTC)
        self.context.clock.set_fixed_time(now + timedelta(**duration))

    def save_place(self, place):
        script = "(place) => import('./accounts.js').then(({places}) => places.adopt(place))"
        self.page.evaluate(script, place)

    def account(self):
        return self.page.evaluate("import('./accounts.js').then((all) => all.currentAccount())")

    def go(self, route):
        self.page.evaluate("(route) => import('./view.js').then(({go}) => go(route))", route)

    def misses(self, text):
        expect(self.page.locator("body")).not_to_contain_text(text, timeout=PATIENCE_MS)

    def join(self, code, on_shift=False):
        """A shortcut past the screens that the first journey walks through."""
        earlier = list(Worker.objects.values_list("pk", flat=True))
        self.open()
        self.page.evaluate(JOIN, [code, CANARY if on_shift else None])
        self.sees("Waiting for offers" if on_shift else "Privacy level")
        return Worker.objects.exclude(pk__in=earlier).get()

    def start_shift(self, code):
        return self.join(code, on_shift=True)

    def wait_until_installed(self):
        self.page.evaluate("navigator.serviceWorker.ready.then(() => {})")

    def bodies(self, method, path):
        sent = (r for r in self.requests if r.method == method and f"/phone/{path}" in r.url)
        return [json.loads(request.post_data) for request in sent]

    def everything_sent(self):
        return repr([(r.url, r.headers, r.post_data_buffer) for r in self.requests]).encode()

    def everything_kept(self):
        script = "import('./store.js').then(({store}) => store.list('')).then(JSON.stringify)"
        return self.page.evaluate(script).encode()
