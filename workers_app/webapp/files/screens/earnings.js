// What the worker has earned, and the code with which they claim it.

import { refreshProfile } from "../accounts.js";
import { _, money, number } from "../text.js";
import { card, h, notice } from "../view.js";

export const claimCode = ({ earnings }) => h("p.code", { translate: "no", dir: "ltr" }, earnings.claim_code);

/** The account as the server has it now or, with no signal, as it was last seen. */
export async function freshly(account) {
  const stale = { account, warning: notice("warning", _("No connection. These figures may be out of date.")) };
  const patience = new Promise((resolve) => setTimeout(resolve, 3000, stale));
  return Promise.race([refreshProfile(account).then((updated) => ({ account: updated }), () => stale), patience]);
}

export async function earningsScreen(context) {
  const { account, warning } = await freshly(context.account);
  const { earnings, campaign } = account;
  const row = (label, value) => h("div.row", h("dt", label), h("dd", value));
  return {
    title: _("Earnings"),
    tab: "earnings",
    body: [
      warning,
      card(undefined,
        h("div", h("p.muted", _("Earned so far")), h("p.amount", money(Number(earnings.paid) + Number(earnings.owed), campaign))),
        h("dl.stack",
          row(_("Released for payment"), money(earnings.paid, campaign)),
          row(_("In the next payment"), money(earnings.owed, campaign)),
          row(_("Waiting for review"), money(earnings.pending, campaign)),
          row(_("Readings sent"), number(earnings.readings)),
        ),
      ),
      h("h2", _("Your claim code")),
      claimCode(account),
      h("p.muted", _("Show it to the organisers to be paid. Whoever has it can claim your money. If you give it with your name, they could link you to your recent tasks.")),
    ],
  };
}
