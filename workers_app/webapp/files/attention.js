// Keeping the screen awake, and signalling news. There is no push service: it would be a
// third party that knows who takes part.

import { announce } from "./view.js";

let wakeLock;
let audio;

/** Call it again when the page comes back into view: the browser lets go of the lock meanwhile. */
export function keepAwake(wanted) {
  if (wanted && !document.hidden) {
    wakeLock ??= navigator.wakeLock?.request("screen").catch(() => undefined);
  } else {
    wakeLock?.then((lock) => lock?.release());
    wakeLock = undefined;
  }
}

/** Browsers play sound only from a context that was started by a tap. */
export function allowSound() {
  audio ??= new AudioContext();
  audio.resume();
}

export const canAskToNotify = () => globalThis.Notification?.permission === "default";

export async function signal(news) {
  announce(news);
  if (audio) {
    navigator.vibrate?.([200, 100, 200]);
    chime(660, 0);
    chime(880, 0.18);
  }
  if (document.hidden && globalThis.Notification?.permission === "granted") {
    const worker = await navigator.serviceWorker.ready;
    await worker.showNotification(news, { tag: "news", renotify: true, icon: "icon-192.png" });
  }
}

function chime(frequency, delay) {
  const start = audio.currentTime + delay;
  const tone = new OscillatorNode(audio, { frequency });
  const volume = new GainNode(audio);
  volume.gain.setValueAtTime(0.3, start).exponentialRampToValueAtTime(0.001, start + 0.5);
  tone.connect(volume).connect(audio.destination);
  tone.start(start);
  tone.stop(start + 0.5);
}
