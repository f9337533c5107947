// The home screen: news, the shift, offers to answer, tasks to do, and the ways to take part.

import { now } from "../accounts.js";
import { streetMap } from "../map/index.js";
import { hasExpired, isHeld, isImminent, isMissed, onShift } from "../offers.js";
import { outboxOf } from "../outbox.js";
import { follow, wayTo } from "../position.js";
import { awaitedStop, isQuiet } from "../quiet.js";
import { endShift } from "../shift.js";
import { store } from "../store.js";
import { connection, sync } from "../sync.js";
import { _, time } from "../text.js";
import { button, h, icon, link, notice } from "../view.js";
import { announcementNotice, announcementsLink } from "./announcements.js";
import { verdictNotices } from "./history.js";
import { newsElsewhere, newsNotices, outboxNotice } from "./news.js";
import { offerCard } from "./offer.js";
import { outingList } from "./outing.js";
import { shiftStatus, whyBarred } from "./status.js";

const NEARLY_THERE_M = 100;

function shiftBar(account, holdsTasks) {
  const stop = async () => {
    if (holdsTasks && !confirm(_("Stop now, and give back the tasks that you have accepted?"))) return;
    await endShift(account);
    await sync();
  };
  return h("div.shift",
    h("div",
      h("strong", _("Checked in until {time}", { time: time(account.shiftEndsAt, now(account)) })),
      account.startedFrom && h("a", { href: "#sent" }, _("What was sent")),
    ),
    button(_("Stop"), stop, "plain", { id: "stop", "data-confirms": holdsTasks }),
  );
}

/** A look for news marks the moment, so it is offered only before setting off, or if a notification has come. */
async function quietNote(account) {
  const stop = awaitedStop(account);
  const mayLook = !stop || now(account) < (stop.outingAt ?? Date.parse(stop.set_off_at)) || (await store.get("news"));
  return h("div.stack.tight",
    h("p.muted", _("Until the form at your first stop opens, the app sends nothing by itself, so nobody can tell when you set off or arrive.")),
    mayLook && button(_("Check for changes"), () => sync({ asked: true }), "quiet", { id: "look" }),
  );
}

function waysToTakePart(account, idle) {
  const { site_starts } = account.campaign;
  if (!idle) return h("nav.pair", link(_("Book ahead"), "book"), site_starts && link(_("Start at a site"), "sites"));
  const way = (symbol, route, title, words) => h("a.way", { href: `#${route}` }, icon(symbol), h("span", h("strong", title), h("small", words)));
  return h("nav.stack",
    way("clock", "check-in", _("Check in"), _("I have time now. Offer me tasks nearby.")),
    site_starts && way("pin", "sites", _("Start at a site"), _("I will pick a site, and begin when I get there.")),
    way("calendar", "book", _("Book ahead"), _("Plan me an outing for a day in the next two weeks.")),
  );
}

export async function tasksScreen({ account, refresh }) {
  const [outbox, quiet] = [await outboxOf(account), await isQuiet()];
  const queued = (offer) => outbox.some((entry) => entry.offer.id === offer.id);
  const offers = account.offers
    .filter((offer) => !queued(offer) && isImminent(account, offer))
    .map((offer) => (isMissed(account, offer) ? { withdrawn: "expired", ...offer } : offer));
  const open = offers.filter((offer) => !offer.withdrawn);
  const here = offers.length > 0 ? await follow(refresh) : undefined;
  const cards = (some) => Promise.all(some.map((offer) => offerCard({ account, offer, here, refresh })));
  const barred = whyBarred(account);
  const answerable = open.filter((offer) => isHeld(offer) || !hasExpired(account, offer));
  const shown = await cards(open);
  const [next] = answerable;
  const map = await streetMap(account, { key: `tasks ${next?.id}`, stops: answerable, here, mode: next?.mode });
  // The map goes on top only on the way, or it would push the buttons that are needed out of sight.
  const onTheWay = next && isHeld(next) && here && wayTo(here, next).metres > NEARLY_THERE_M;
  shown.splice(onTheWay ? 0 : 1, 0, map);
  return {
    title: _("Tasks"),
    tab: "tasks",
    live: true,
    nowhereToGo: offers.length === 0,
    body: [
      h("div.stack",
        connection.lost && !quiet && notice("warning", _("No connection. You can still do the tasks that you have accepted.")),
        await newsElsewhere(account),
        newsNotices(account, refresh),
        announcementNotice(account, refresh),
        verdictNotices(account, refresh),
        outbox.map((entry) => outboxNotice({ account, entry, quiet, refresh })),
        onShift(account) && shiftBar(account, open.some((offer) => isHeld(offer) && !offer.booking)),
      ),
      barred ?? (answerable.length === 0 && !quiet && shiftStatus(account)),
      shown,
      quiet && (await quietNote(account)),
      outingList(account),
      !barred && !quiet && waysToTakePart(account, !onShift(account) && answerable.length === 0),
      await cards(offers.filter((offer) => offer.withdrawn)),
      announcementsLink(account),
    ],
  };
}
