// What lies under the records: a base map if one is asked for, or else a grid and their addresses.

const CHOICE = "siipipe-base-map";

export function element(tag, text, className = "") {
  return Object.assign(document.createElement(tag), { textContent: text, className });
}

export function marker(at, className, html, size, options = {}) {
  const icon = L.divIcon({ className, html, iconSize: size && [size, size] });
  return L.marker(at, { icon, keyboard: false, ...options });
}

function label(at, text, className) {
  return marker(at, className, element("span", text), 0, { interactive: false });
}

function drawGrid(map, grid) {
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

function drawNames(map, names, places) {
  const pointOf = (place) => map.latLngToContainerPoint(place.at);
  const around = (point) => L.bounds(point.subtract([7, 7]), point.add([7, 7]));
  const originOf = (place) => map.latLngToContainerPoint(place.from ?? place.at);
  const taken = places.map((one) => around(pointOf(one)).extend(originOf(one)));
  taken.push(L.bounds([0, 0], [48, 92]), L.bounds([map.getSize().x - 130, 0], [map.getSize().x, 64])); // the buttons
  const frame = L.bounds([0, 20], map.getSize().subtract([0, 44]));
  const written = new Set(); // a name that many records share says nothing the second time
  const uses = new Map();
  for (const { name } of places) uses.set(name, (uses.get(name) ?? 0) + 1);
  for (const one of places) {
    const ownName = uses.get(one.name) === 1 && one.name;
    const whole = (ownName || one.address || one.name || "").split(" (")[0];
    const text = whole.length > 30 ? `${whole.slice(0, 29)}…` : whole;
    if (written.has(whole)) continue;
    const [point, width] = [pointOf(one), text.length * 6.2];
    for (const [side, start] of [["right", 13], ["left", -13 - width]]) {
      const box = L.bounds(point.add([start, -7]), point.add([start + width, 7]));
      if (!frame.contains(box) || taken.some((other) => other.overlaps(box))) continue;
      taken.push(box);
      written.add(whole);
      names.addLayer(label(one.at, text, `name ${side}`));
      break;
    }
  }
}

// Gives a function that redraws the backdrop for the places that are shown.
export function addBackdrop(map, { tiles, credit, ownTiles }) {
  const drawn = L.layerGroup().addTo(map);
  // Leaflet takes the credit as markup.
  const attribution = element("span", credit).innerHTML;
  const baseMap = L.tileLayer(tiles, { attribution, maxZoom: 19, className: "base-map" });
  const button = element("button", "Base map");
  let [places, hasTiles] = [[], false];

  function redraw(shown = places) {
    places = shown;
    drawn.clearLayers();
    if (hasTiles && map.hasLayer(baseMap)) return;
    drawGrid(map, drawn);
    drawNames(map, drawn, places);
  }

  function show(isWanted) {
    button.ariaPressed = isWanted;
    if (isWanted) baseMap.addTo(map);
    else baseMap.remove();
    redraw();
  }

  baseMap.once("tileload", () => {
    hasTiles = true;
    redraw();
  });
  button.addEventListener("click", () => {
    localStorage.setItem(CHOICE, map.hasLayer(baseMap) ? "off" : "on");
    show(!map.hasLayer(baseMap));
  });
  L.DomEvent.disableClickPropagation(button);
  Object.assign(L.control({ position: "topright" }), { onAdd: () => button }).addTo(map);
  // Somebody else's tile server learns what a visitor looks at, so it waits to be asked.
  show((localStorage.getItem(CHOICE) ?? (ownTiles ? "on" : "off")) === "on");
  map.on("moveend", () => redraw());
  return redraw;
}
