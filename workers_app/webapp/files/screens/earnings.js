// What the worker's readings have added up to, and in a paid campaign the code that claims the money.

import { callAs, changeAccount, refreshProfile } from "../accounts.js";
import { Unreachable } from "../api.js";
import { fetchHistory } from "../history.js";
import { isQuiet } from "../quiet.js";
import { _, money, number, plural } from "../text.js";
import { card, h, notice } from "../view.js";
import { latestReadings } from "./history.js";

const FRESH_MS = 30_000;

export const claimCode = ({ earnings }) => h("p.code", { translate: "no", dir: "ltr" }, earnings.claim_code);

let asked = { at: 0 };

/** Fetches the figures again if they are old, or on `opening` a screen. Gives a warning if that failed. */
export async function freshen({ account, opening, refresh }) {
  if (await isQuiet()) return notice("info", _("These figures will be brought up to date once the form at your first stop opens."));
  if (opening || Date.now() - asked.at > FRESH_MS) {
    const turn = (asked = { at: Date.now(), failure: asked.failure });
    const fetched = async () => {
      await refreshProfile(account);
      const contribution = await callAs(account, "GET", "account/contribution");
      await changeAccount(account, () => ({ contribution }));
      await fetchHistory(account);
    };
    fetched().then(() => (turn.failure = undefined), (error) => (turn.failure = error)).then(refresh);
  }
  if (!asked.failure) return undefined;
  const noSignal = asked.failure instanceof Unreachable && !asked.failure.status;
  return notice("warning", noSignal ? _("No connection. These figures may be out of date.") : _("The server did not answer. These figures may be out of date."));
}

const row = (label, value) => h("div.row", h("dt", label), h("dd", value));

function moneyCard({ earnings, campaign }) {
  return card(undefined,
    h("div", h("p.muted", _("Earned so far")), h("p.amount", money((Number(earnings.paid) + Number(earnings.owed)).toFixed(2), campaign))),
    h("dl.stack",
      row(_("Released for payment"), money(earnings.paid, campaign)),
      row(_("In the next payment"), money(earnings.owed, campaign)),
      row(_("Waiting for review"), money(earnings.pending, campaign)),
    ),
  );
}

/** The server forgets whose old readings are, so the phone keeps its own count. */
function partCard({ earnings, readingsSent, contribution }) {
  const count = Math.max(readingsSent, earnings.readings);
  const { readings_in: done, readings_wanted: wanted, counted, sites, sites_alone: alone } = contribution ?? {};
  return card(count > 0 ? plural("You have sent {count} reading", "You have sent {count} readings", count) : _("You have sent no readings yet"),
    counted > 0 && h("dl.stack",
      row(_("Sites that you read lately"), number(sites)),
      row(_("Sites that nobody else has read"), number(alone)),
      row(_("Your recent share of all readings"), number(Math.min(1, counted / Math.max(done, 1)), { style: "percent", maximumSignificantDigits: 2 })),
    ),
    wanted > 0 && h("div.stack.tight",
      h("progress", { value: done, max: wanted, "aria-hidden": "true" }),
      h("p.muted", plural("Together, everyone has taken {done} of the {count} reading that the campaign needs.", "Together, everyone has taken {done} of the {count} readings that the campaign needs.", wanted, { done })),
    ),
  );
}

export async function earningsScreen(context) {
  const { account } = context;
  const { paid } = account.campaign;
  return {
    title: paid ? _("Earnings") : _("Your part"),
    tab: "earnings",
    live: true,
    body: [
      h("div.stack", await freshen(context)),
      paid && moneyCard(account),
      partCard(account),
      paid && [
        h("h2", _("Your claim code")),
        claimCode(account),
        h("p.muted", _("Show it to the organisers to be paid. Whoever has it can claim your money. If you give it with your name, they could link you to your recent tasks.")),
      ],
      await latestReadings(account),
    ],
  };
}
