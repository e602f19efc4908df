// Draws records on a Leaflet map. Text from a source goes in as text nodes, never as markup.
import { addBackdrop, element, marker } from "./map_backdrop.js";

const SAME_SPOT_PX = 8;
const canvas = document.querySelector(".map .canvas");
const caption = document.querySelector(".map figcaption");
export const settings = canvas.dataset;
export const map = L.map(canvas, { maxZoom: 19, zoomSnap: 0.25, scrollWheelZoom: false });
const drawn = L.layerGroup();
let shown = [];
let redrawBackdrop;
let describe;

export async function load(path, parameters = {}) {
  const address = new URL(path, location.origin);
  for (const [name, value] of Object.entries(parameters)) address.searchParams.set(name, value);
  const answer = await fetch(address);
  if (!answer.ok) throw new Error(await answer.text());
  return answer.json();
}

export function inView() {
  return { box: map.getBounds().toBBoxString(), zoom: map.getZoom() };
}

export function report(error) {
  caption.textContent = `The map could not be drawn. ${error.message}`;
}

export function showNothing(text) {
  map.remove();
  caption.remove();
  canvas.replaceChildren(element("p", text, "empty"));
}

// Kept with this entry of the browser's history, so that Back finds the map as it was left.
export function remember(values) {
  history.replaceState({ ...history.state, ...values }, "");
}

// `describePlace` gives the element that stands for one record in a popup.
export function open(bounds, describePlace) {
  describe = describePlace;
  const { centre, zoom } = history.state ?? {};
  if (centre) map.setView(centre, zoom, { animate: false });
  else map.fitBounds(bounds, { padding: [36, 36], maxZoom: 16, animate: false });
  map.attributionControl.setPrefix(false);
  L.control.scale({ imperial: false }).addTo(map);
  redrawBackdrop = addBackdrop(map, settings);
  drawn.addTo(map);
  // The wheel scrolls the page until the map is chosen.
  map.on("focus", () => map.scrollWheelZoom.enable());
  map.on("blur", () => map.scrollWheelZoom.disable());
  map.on("moveend", () => remember({ centre: map.getCenter(), zoom: map.getZoom() }));
}

export function showPopup(at, content) {
  const maxWidth = Math.min(300, map.getSize().x - 90);
  const options = { maxWidth, maxHeight: map.getSize().y / 2, autoPanPadding: [16, 16] };
  L.popup(options).setLatLng(at).setContent(content).openOn(map);
}

export function showPlaces(at, places) {
  const box = element("div", "", "places");
  if (places.length > 1) box.append(element("small", `${places.length} records here`));
  box.append(...places.map((place) => describe(place, at)));
  showPopup(at, box);
}

function placesUnder(at) {
  const point = map.latLngToContainerPoint(at);
  const isUnder = (place) => map.latLngToContainerPoint(place.at).distanceTo(point) < SAME_SPOT_PX;
  return shown.filter(({ pin, place }) => pin && isUnder(place)).map(({ place }) => place);
}

function drawShape(place) {
  const style = { className: `shape ${place.kind}`, bubblingMouseEvents: false };
  const pointToLayer = (_, point) => L.circleMarker(point, { ...style, radius: 3 });
  const shape = L.geoJSON(place.shape, { ...style, pointToLayer });
  return shape.on("click", ({ latlng }) => showPlaces(latlng, [place]));
}

function drawPin(place, sharers) {
  const { at, kind, from } = place;
  const style = { className: `shape ${kind}`, interactive: false };
  if (from) drawn.addLayer(L.polyline([from, at], style));
  if (from) drawn.addLayer(L.circleMarker(from, { ...style, radius: 4 }));
  const hasSymbol = Boolean(document.getElementById(`i-${kind}`));
  const symbol = hasSymbol ? `<svg class="icon"><use href="#i-${kind}"/></svg>` : "";
  const count = sharers > 1 ? `<span class="sharers">${sharers}</span>` : "";
  const pin = marker(at, `pin ${kind}`, symbol + count, hasSymbol ? 22 : 14);
  return pin.on("click", () => showPlaces(at, placesUnder(at))).addTo(drawn);
}

function sizeInPixels(shape) {
  const bounds = shape.getBounds();
  const corners = [bounds.getSouthWest(), bounds.getNorthEast()];
  const [one, other] = corners.map((corner) => map.latLngToContainerPoint(corner));
  return one.distanceTo(other);
}

function drawCell([lat, lon, kind, count], largest) {
  const sign = { added: "+", modified: "~", moved: "→", removed: "−" }[kind] ?? "";
  const text = sign + Intl.NumberFormat("en", { notation: "compact" }).format(count);
  const size = Math.round(Math.max(24 + 18 * Math.sqrt(count / largest), 6 + 7.5 * text.length));
  marker([lat, lon], `cell ${kind}`, text, size)
    .on("click", () => map.setView([lat, lon], map.getZoom() + 2))
    .addTo(drawn);
}

// With `pinsOnShapes`, a line or an area has a pin too, even if it is large enough to be seen.
export function draw({ markers = [], cells = [], count }, total, pinsOnShapes = true) {
  drawn.clearLayers();
  const sharers = Map.groupBy(markers, ({ at }) => at.join());
  shown = markers.map((place) => ({ place, shape: place.shape && drawShape(place) }));
  for (const one of shown) one.size = one.shape ? sizeInPixels(one.shape) : 0;
  // The largest first, so that a small shape inside a large one can be clicked.
  for (const one of shown.toSorted((a, b) => b.size - a.size)) {
    one.shape?.addTo(drawn);
    if (pinsOnShapes || one.size < SAME_SPOT_PX) {
      one.pin = drawPin(one.place, sharers.get(one.place.at.join()).length);
    }
  }
  cells.forEach((cell) => drawCell(cell, cells[0].at(-1)));
  redrawBackdrop(markers);
  const [seen, whole] = [count, total].map((number) => number.toLocaleString("en"));
  const advice = cells.length ? " · zoom in for each" : "";
  caption.textContent = `${count < total ? `${seen} of ` : ""}${whole} on the map${advice}`;
}

// Calls `show` with what `ask` gives, now and after each move. A late answer is dropped.
export function followView(ask, show) {
  let latest = 0;
  async function refresh() {
    const request = ++latest;
    const answer = await ask();
    if (request === latest) show(answer);
  }
  map.on("moveend", () => refresh().catch(report));
  refresh().catch(report);
}

// A row of a list lights up its record's pin.
export function linkRows() {
  for (const row of document.querySelectorAll("[data-record-key]")) {
    for (const type of ["mouseenter", "mouseleave", "focusin", "focusout"]) {
      row.addEventListener(type, () => {
        const pin = shown.find(({ place }) => place.key === row.dataset.recordKey)?.pin;
        pin?.getElement().classList.toggle("lit", row.matches(":hover, :focus-within"));
      });
    }
  }
}
