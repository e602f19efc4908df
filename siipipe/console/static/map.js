// Draws records on a Leaflet map. Text from a source goes in as text nodes, never as markup.
"use strict";

const canvas = document.querySelector(".map .canvas");
const caption = document.querySelector(".map figcaption");
const { source, context, markers, record, tiles, credit } = canvas.dataset;
const map = L.map(canvas, { maxZoom: 19, zoomSnap: 0.25, scrollWheelZoom: false });
const layers = Array.from({ length: 4 }, () => L.layerGroup());
const [grid, others, drawn, names] = layers;
let pins = new Map();
let hasBaseMap = false;
let latestRequest = 0;

function element(tag, text, className = "") {
  return Object.assign(document.createElement(tag), { textContent: text, className });
}

function marker(at, className, html, size, options = {}) {
  const icon = L.divIcon({ className, html, iconSize: size && [size, size] });
  return L.marker(at, { icon, keyboard: false, ...options });
}

function label(at, text, className) {
  return marker(at, className, element("span", text), 0, { interactive: false });
}

function popup({ key, name, address, kind }) {
  const title = element(record ? "a" : "b", name || key);
  if (record) title.href = `${record}?${new URLSearchParams({ key })}`;
  const box = element("div", "");
  box.append(title, element("div", address ?? ""), element("div", kind === "record" ? "" : kind));
  return box;
}

function drawRecord(place) {
  const { at, kind, from, shape } = place;
  const style = { className: `shape ${kind}`, interactive: false };
  if (from) drawn.addLayer(L.polyline([from, at], style));
  if (from) drawn.addLayer(L.circleMarker(from, { ...style, radius: 4 }));
  if (shape) {
    const pointToLayer = (_, point) => L.circleMarker(point, { ...style, radius: 3 });
    drawn.addLayer(L.geoJSON(shape, { ...style, pointToLayer }));
  }
  const isPlain = kind === "record";
  const symbol = isPlain ? "" : `<svg class="icon"><use href="#i-${kind}"/></svg>`;
  const pin = marker(at, `pin ${kind}`, symbol, isPlain ? 14 : 22);
  pin.bindPopup(() => popup(place), { autoPan: false });
  pins.set(place.key, { pin: pin.addTo(drawn), place });
}

function drawCell([lat, lon, kind, count], largest) {
  const sign = { added: "+", modified: "~", moved: "→", removed: "−" }[kind] ?? "";
  const text = sign + Intl.NumberFormat("en", { notation: "compact" }).format(count);
  const size = Math.round(Math.max(24 + 18 * Math.sqrt(count / largest), 6 + 7.5 * text.length));
  marker([lat, lon], `cell ${kind}`, text, size)
    .on("click", () => map.setView([lat, lon], map.getZoom() + 2))
    .addTo(drawn);
}

function draw({ markers = [], cells = [], count }, total) {
  const open = [...pins].find(([, { pin }]) => pin.isPopupOpen())?.[0];
  drawn.clearLayers();
  pins = new Map();
  markers.forEach(drawRecord);
  cells.forEach((cell) => drawCell(cell, cells[0].at(-1)));
  pins.get(open)?.pin.openPopup();
  const [seen, whole] = [count, total].map((number) => number.toLocaleString("en"));
  const advice = cells.length ? " · zoom in for each" : "";
  caption.textContent = `${count < total ? `${seen} of ` : ""}${whole} on the map${advice}`;
}

// With no base map, meridians, parallels and the records' own addresses say where things are.
function drawGrid() {
  const bounds = map.getBounds();
  const rough = (bounds.getEast() - bounds.getWest()) / (map.getSize().x / 110);
  const power = 10 ** Math.floor(Math.log10(rough));
  const step = power * [1, 2, 5, 10].find((factor) => factor * power >= rough);
  const digits = Math.max(0, -Math.floor(Math.log10(step) + 1e-9));
  const degrees = (value, sides) => `${Math.abs(value).toFixed(digits)}° ${sides[+(value < 0)]}`;
  const line = (ends) => L.polyline(ends, { className: "graticule", interactive: false });
  const [south, north] = [bounds.getSouth(), bounds.getNorth()];
  const [west, east] = [bounds.getWest(), bounds.getEast()];
  for (let lon = Math.ceil(west / step) * step; lon < east; lon += step) {
    grid.addLayer(line([[south, lon], [north, lon]]));
    grid.addLayer(label([north, lon], degrees(lon, "EW"), "degrees"));
  }
  for (let lat = Math.ceil(south / step) * step; lat < north; lat += step) {
    grid.addLayer(line([[lat, west], [lat, east]]));
    grid.addLayer(label([lat, east], degrees(lat, "NS"), "degrees east"));
  }
}

function drawNames() {
  const pointOf = ({ place }) => map.latLngToContainerPoint(place.at);
  const around = (point) => L.bounds(point.subtract([7, 7]), point.add([7, 7]));
  const originOf = ({ place }) => map.latLngToContainerPoint(place.from ?? place.at);
  const taken = [...pins.values()].map((one) => around(pointOf(one)).extend(originOf(one)));
  taken.push(L.bounds([0, 0], [48, 92])); // the zoom buttons
  const frame = L.bounds([0, 20], map.getSize().subtract([0, 44]));
  const written = new Set(); // a name that many records share says nothing the second time
  for (const one of pins.values()) {
    const whole = (one.place.address || one.place.name || "").split(" (")[0];
    const text = whole.length > 30 ? `${whole.slice(0, 29)}…` : whole;
    if (written.has(whole)) continue;
    const [point, width] = [pointOf(one), text.length * 6.2];
    for (const [side, start] of [["right", 13], ["left", -13 - width]]) {
      const box = L.bounds(point.add([start, -7]), point.add([start + width, 7]));
      if (!frame.contains(box) || taken.some((other) => other.overlaps(box))) continue;
      taken.push(box);
      written.add(whole);
      names.addLayer(label(one.place.at, text, `name ${side}`));
      break;
    }
  }
}

function drawBackdrop() {
  grid.clearLayers();
  names.clearLayers();
  if (hasBaseMap) return;
  drawGrid();
  drawNames();
}

async function load(path, view = {}) {
  const address = new URL(path, location.origin);
  for (const [name, value] of Object.entries(view)) address.searchParams.set(name, value);
  const answer = await fetch(address);
  if (!answer.ok) throw new Error(await answer.text());
  return answer.json();
}

function inView() {
  return { box: map.getBounds().toBBoxString(), zoom: map.getZoom() };
}

async function drawContext() {
  const { markers = [] } = await load(context, inView());
  const style = { className: "context", radius: 3.5, stroke: false, interactive: false };
  others.clearLayers();
  markers.forEach(({ at }) => others.addLayer(L.circleMarker(at, style)));
}

async function followView(total) {
  const request = ++latestRequest;
  const view = await load(source, inView());
  if (request !== latestRequest) return;
  draw(view, total);
  drawBackdrop();
}

function addBaseMap() {
  // Leaflet takes the credit as markup.
  const attribution = element("span", credit).innerHTML;
  L.tileLayer(tiles, { attribution, maxZoom: 19 })
    .once("tileload", () => {
      hasBaseMap = true;
      drawBackdrop();
    })
    .addTo(map);
}

function linkRows() {
  for (const row of document.querySelectorAll("[data-record-key]")) {
    for (const type of ["mouseenter", "mouseleave", "focusin", "focusout"]) {
      row.addEventListener(type, () => {
        const pin = pins.get(row.dataset.recordKey)?.pin.getElement();
        pin?.classList.toggle("lit", row.matches(":hover, :focus-within"));
      });
    }
  }
}

function report(error) {
  caption.textContent = `The map could not be drawn. ${error.message}`;
}

async function start() {
  const given = markers && JSON.parse(markers);
  const view = given ? { markers: given, count: given.length } : await load(source);
  if (!view.count) {
    map.remove();
    caption.remove();
    return canvas.replaceChildren(element("p", "No record here has a position.", "empty"));
  }
  const bounds = L.latLngBounds(view.bounds ?? []);
  for (const { at, from, shape } of view.markers ?? []) {
    bounds.extend(at).extend(from ?? at);
    if (shape) bounds.extend(L.geoJSON(shape).getBounds());
  }
  map.fitBounds(bounds, { padding: [36, 36], maxZoom: 16, animate: false });
  map.attributionControl.setPrefix(false);
  L.control.scale({ imperial: false }).addTo(map);
  layers.forEach((layer) => layer.addTo(map));
  if (tiles) addBaseMap();
  // The wheel scrolls the page until the map is chosen.
  map.on("focus", () => map.scrollWheelZoom.enable());
  map.on("blur", () => map.scrollWheelZoom.disable());
  map.on("moveend", drawBackdrop);
  if (context) map.on("moveend", () => drawContext().catch(report)).fire("moveend");
  linkRows();
  if (view.markers) {
    draw(view, Number(canvas.dataset.total ?? view.count));
    return drawBackdrop();
  }
  map.on("moveend", () => followView(view.count).catch(report));
  return followView(view.count);
}

start().catch(report);
