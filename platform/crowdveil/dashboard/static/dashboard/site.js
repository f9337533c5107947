// Moves a site by a click on the map, and says how far that is before it is saved.

import { createMap, fit, near } from "./map.js";

const form = document.getElementById("site");
const { lat, lon } = form.elements;
const stored = L.latLng(Number(form.dataset.lat), Number(form.dataset.lon));
const map = createMap(document.getElementById("map"));
fit(map, [stored.lat], [stored.lng]);
L.circleMarker(stored, { radius: 6, color: "#94a3b8", interactive: false }).addTo(map);
const marker = L.circleMarker(stored, { radius: 8, color: "#4f46e5", fillOpacity: 0.8, interactive: false }).addTo(map);

function follow() {
  if (!lat.checkValidity() || !lon.checkValidity()) return;
  const place = L.latLng(lat.valueAsNumber, near(lon.valueAsNumber, stored.lng));
  const metres = Math.round(stored.distanceTo(place));
  const far = metres < 1000 ? `${metres} m` : `${(metres / 1000).toLocaleString("en", { maximumFractionDigits: 1 })} km`;
  marker.setLatLng(place);
  if (!map.getBounds().contains(place)) fit(map, [stored.lat, place.lat], [stored.lng, place.lng]);
  if (metres > 0) document.getElementById("distance").textContent = `That is ${far} from where it is now.`;
  const losses = form.dataset.accepted === "0" ? "" : ", and take back the stops that workers have accepted there";
  form.dataset.confirm = metres > Number(form.dataset.inSight) ? `Move this site by ${far}${losses}?` : "";
}

map.on("click", ({ latlng }) => {
  [lat.value, lon.value] = [latlng.lat.toFixed(6), latlng.wrap().lng.toFixed(6)];
  follow();
});
form.addEventListener("input", follow);
follow();
