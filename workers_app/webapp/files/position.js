// The phone's true position. It is shown to the worker and given to the sampler, and never stored.

import { degrees, distanceM, radians } from "./privacy/sampler.js";

const OPTIONS = { enableHighAccuracy: true, maximumAge: 10_000, timeout: 30_000 };

// With Precise Location off, a phone gives a point that may be kilometres away.
const COARSEST_M = 500;

/** It is `denied`, or has the `accuracy` of a fix that is too coarse, or else no fix was found. */
export class LocationError extends Error {
  constructor({ denied = false, accuracy }) {
    super("The position could not be read.");
    Object.assign(this, { denied, accuracy });
  }
}

const fixOf = ({ coords }) => (coords.accuracy > COARSEST_M ? undefined : { lat: coords.latitude, lon: coords.longitude, accuracy: coords.accuracy });

let allowed = false;
let watch;
let latest;
// The last screen may still be redrawing when the next one opens, so it must not take that one's place.
const followers = new Set();

export async function locate() {
  if (latest) return latest; // a phone that is being followed may give no other fix until it moves
  return new Promise((resolve, reject) => {
    const found = (position) => {
      allowed = true;
      if (fixOf(position)) resolve(fixOf(position));
      else reject(new LocationError({ accuracy: position.coords.accuracy }));
    };
    const failed = (error) => reject(new LocationError({ denied: error.code === error.PERMISSION_DENIED }));
    navigator.geolocation.getCurrentPosition(found, failed, { ...OPTIONS, maximumAge: 0 });
  });
}

/** Whether the position can be read without asking the worker. */
export const mayLocate = async () => allowed || (await navigator.permissions?.query({ name: "geolocation" }))?.state === "granted";

/** The latest position, kept fresh until `stopFollowing`. It never prompts: `locate` does that. */
export async function follow(onMove) {
  followers.add(onMove);
  if (!(await mayLocate())) return undefined;
  watch ??= navigator.geolocation.watchPosition(
    (position) => {
      latest = fixOf(position);
      for (const follower of followers) follower();
    },
    () => {},
    OPTIONS,
  );
  return latest;
}

export function stopFollowing() {
  if (watch !== undefined) navigator.geolocation.clearWatch(watch);
  watch = latest = undefined;
  followers.clear();
}

/** The distance, and the bearing in degrees clockwise from north. */
export function wayTo(from, to) {
  const [phi1, phi2, turn] = [from.lat, to.lat, to.lon - from.lon].map(radians);
  const east = Math.sin(turn) * Math.cos(phi2);
  const north = Math.cos(phi1) * Math.sin(phi2) - Math.sin(phi1) * Math.cos(phi2) * Math.cos(turn);
  return {
    metres: distanceM(from.lat, from.lon, to.lat, to.lon),
    bearing: (degrees(Math.atan2(east, north)) + 360) % 360,
  };
}

/** Opens the phone's own map app, and names only the destination. */
export function mapLink({ lat, lon }) {
  const point = `${lat.toFixed(6)},${lon.toFixed(6)}`;
  return /iPhone|iPad|Macintosh/.test(navigator.userAgent) ? `maps:?daddr=${point}` : `geo:${point}?q=${point}`;
}
