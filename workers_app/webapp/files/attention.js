// Keeping the screen awake, and signalling news while the app is open.

import { announce } from "./view.js";

const CHIME_MS = 1000;

let wakeLock;
let audio;

/** Call it often, and on every tap: Safari refuses a lock that no tap asked for, and any browser may let one go. */
export function keepAwake(wanted) {
  if (!wanted || document.hidden) {
    wakeLock?.then((lock) => lock?.release());
    wakeLock = undefined;
  } else if (!wakeLock && navigator.wakeLock) {
    const forget = () => void (wakeLock === asked && (wakeLock = undefined));
    const asked = navigator.wakeLock.request("screen").then((lock) => Object.assign(lock, { onrelease: forget }), forget);
    wakeLock = asked;
  }
}

/** Browsers play sound only from a context that was started by a tap. */
export function allowSound() {
  audio ??= new AudioContext();
  audio.resume();
}

export function signal(news) {
  announce(news);
  // For a phone that neither sounds nor vibrates.
  document.getElementById("bar").animate({ background: ["var(--accent)", "transparent"] }, { duration: CHIME_MS, iterations: 2 });
  if (!audio) return;
  navigator.vibrate?.([200, 100, 200]);
  pastTheSilentSwitch();
  audio.resume();
  chime(660, 0);
  chime(880, 0.18);
}

/** An iPhone plays media when it is on silent. That also stops other sound and the microphone, so it is brief. */
function pastTheSilentSwitch() {
  const session = navigator.audioSession;
  if (session?.type !== "auto" || location.hash.startsWith("#reading=")) return;
  session.type = "playback";
  setTimeout(() => (session.type = "auto"), CHIME_MS);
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
