// A barcode or QR code: read by the camera where the browser can, and typed everywhere.
// The camera's frames stay on the phone.

import { _ } from "../../text.js";
import { announce, button, h, icon, Mistake } from "../../view.js";
import { lineInput } from "./inputs.js";

const LOOK_EVERY_MS = 150;

/** It says what to type, unless the caller has `explained` that. */
export function barcodeControl(parts, { explained = false } = {}) {
  const input = lineInput(parts, { dir: "ltr", autocapitalize: "off", spellcheck: "false" });
  if (!("BarcodeDetector" in window && navigator.mediaDevices)) return [!explained && h("p.muted", _("Type the characters under the bars.")), input];

  const video = h("video.viewfinder", { playsinline: true, hidden: true });
  const stop = button(_("Stop scanning"), () => (video.hidden = true), "quiet", { hidden: true });
  const start = button([icon("camera"), _("Scan the code")], async () => {
    const stream = await navigator.mediaDevices.getUserMedia({ video: { facingMode: "environment" } }).catch(() => {
      throw new Mistake(_("The camera could not be opened. Type the code instead."));
    });
    [start.hidden, stop.hidden, video.hidden] = [true, false, false];
    try {
      const code = await scan(video, stream);
      if (code === undefined) return;
      parts.set((input.value = code));
      announce(code);
    } catch {
      throw new Mistake(_("This phone could not read the code. Type it instead."));
    } finally {
      for (const track of stream.getTracks()) track.stop();
      [start.hidden, stop.hidden, video.hidden] = [false, true, true];
    }
  });
  return [input, video, start, stop];
}

/** Looks until a code is found, or the picture is hidden or taken off the screen. */
async function scan(video, stream) {
  const detector = new BarcodeDetector();
  Object.assign(video, { srcObject: stream, muted: true });
  await video.play();
  while (video.isConnected && !video.hidden && !document.hidden) {
    const [found] = await detector.detect(video);
    if (found) return found.rawValue;
    await new Promise((resolve) => setTimeout(resolve, LOOK_EVERY_MS));
  }
  return undefined;
}
