// Filling in the campaign's form at a task.

import { now } from "../accounts.js";
import { openDraft, renewDraft } from "../forms/drafts.js";
import { FormView } from "../forms/form-view.js";
import { wallClock } from "../forms/logic/dates.js";
import { MAX_PHOTOS } from "../forms/logic/limits.js";
import { picturesOf } from "../forms/pictures.js";
import { formIsOpen } from "../offers.js";
import { queueReading } from "../outbox.js";
import { sync } from "../sync.js";
import { _ } from "../text.js";
import { button, explain, go, h, link, Mistake, notice, showError } from "../view.js";
import { liveFarWarning } from "./far-away.js";
import { siteName } from "./offer.js";
import { whatMayBePublished } from "./privacy.js";
import { siteCodeField } from "./site-code.js";

const DAY_SECONDS = 24 * 3600;

function acceptedOffer(account, argument) {
  const offer = account.offers.find(({ id }) => String(id) === argument);
  return offer?.state === "accepted" && formIsOpen(account, offer) ? offer : undefined;
}

function backToTasks() {
  go("tasks", { replace: true });
  sync();
}

function newerForm(account, offer, draft) {
  const [begunOn, newest] = [draft.form, account.form];
  if (!(newest?.version > begunOn.version) || JSON.stringify(newest.fields) === JSON.stringify(begunOn.fields)) return undefined;
  const renew = () => renewDraft(account, offer, draft).then(() => go(`reading=${offer.id}`, { replace: true }));
  const news = _("The organisers have changed the form since you began. You can finish this one, or move your answers to the new one.");
  return notice("warning", h("p", news), button(_("Use the new form"), renew));
}

export async function readingScreen({ account, argument }) {
  const offer = acceptedOffer(account, argument);
  if (!offer) return backToTasks();
  const { form, state, album, save } = await openDraft(account, offer, now(account));
  const circumstances = (moment = now(account)) => ({ now: wallClock(moment, account.campaign.time_zone), site: offer.attributes ?? {} });
  const keep = () => save().catch((error) => showError(explain(error)));
  const code = offer.asks_code && siteCodeField(state, keep);
  const placeCode = () => code && (code.element.hidden = state.page !== view.openPages()[0]);

  const send = async () => {
    // The server works the form out again for this same moment and these same attributes.
    const takenAt = Math.floor(now(account));
    const { answers, photos } = view.finish(circumstances(takenAt));
    const names = Object.entries(photos);
    if (names.length > MAX_PHOTOS) throw new Mistake(_("A reading can have at most {most} photos. Remove some.", { most: MAX_PHOTOS }));
    const siteCode = code ? code.read() : "";
    if (siteCode === undefined) return;
    const seconds = Math.round((takenAt - state.openedAt) / 1000);
    await queueReading(account, offer, {
      form_version: form.version,
      answers,
      circumstances: form.format > 1 ? circumstances(takenAt) : undefined,
      site_code: siteCode || undefined,
      publishable: true,
      photos: Object.fromEntries(names.map(([path, name]) => [path, album.get(name)])),
      taken_at: new Date(takenAt).toISOString(),
      form_seconds: seconds >= 0 && seconds < DAY_SECONDS ? seconds : undefined,
    });
    backToTasks();
  };
  const view = new FormView({
    form,
    state,
    album,
    pictures: await picturesOf(account),
    instructions: offer.instructions,
    circumstances,
    onChange: () => {
      placeCode();
      keep();
    },
    send,
    sendLabel: _("Send the reading"),
  });
  placeCode();
  return {
    title: siteName(offer),
    back: "tasks",
    body: [
      newerForm(account, offer, { form, state }),
      code && code.element,
      view.element,
      // Said here too, for those who joined before the consent screen said it.
      h("p.muted", whatMayBePublished()),
      !offer.unclaimed && link(_("This task cannot be done here"), `impossible=${offer.id}`, "quiet"),
    ],
    actions: [liveFarWarning(offer), view.actions],
  };
}
