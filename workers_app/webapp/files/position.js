// The phone's true position. It is shown to the worker and given to the sampler, and never stored.

import { degrees, distanceM, radians } from "./privacy/sampler.js";

const OPTIONS = { enableHighAccuracy: true, maximumAge: 10_000, timeout: 30_000 };

export class LocationError extends Error {
  constructor({ code, PERMISSION_DENIED }) {
    super("The position could not be read.");
    this.denied = code === PERMISSION_DENIED;
  }
}

const fixOf = ({ coords }) => ({ lat: coords.latitude, lon: coords.longitude });

let allowed = false;
let watch;
let latest;

export function locate() {
  return new Promise((resolve, reject) => {
    const found = (position) => {
      allowed = true;
      resolve(fixOf(position));
    };
    navigator.geolocation.getCurrentPosition(found, (error) => reject(new LocationError(error)), OPTIONS);
  });
}

/** The latest position, kept fresh until `stopFollowing`. It never prompts: `locate` does that. */
export async function follow(onMove) {
  const permission = await navigator.permissions?.query({ name: "geolocation" });
  if (!allowed && permission?.state !== "granted") return undefined;
  watch ??= navigator.geolocation.watchPosition(
    (position) => {
      latest = fixOf(position);
      onMove();
    },
    () => {},
    OPTIONS,
  );
  return latest;
}

export function stopFollowing() {
  if (watch !== undefined) navigator.geolocation.clearWatch(watch);
  watch = latest = undefined;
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
