// The map of one process's records or changes, or of the few records that a page gives it.
import { element } from "./map_backdrop.js";
import * as canvas from "./map_canvas.js";

const { source, context, markers, record, total } = canvas.settings;

function describe({ key, name, address, kind, href }) {
  const link = href ?? (record && `${record}${record.includes("?") ? "&" : "?"}${new URLSearchParams({ key })}`);
  const title = Object.assign(element(link ? "a" : "b", name || key), link ? { href: link } : {});
  const isChange = document.getElementById(`i-${kind}`);
  const box = element("div", "");
  box.append(title, element("div", address ?? ""), element("div", isChange ? kind : ""));
  return box;
}

function followContext() {
  const others = L.layerGroup().addTo(canvas.map);
  const style = { className: "context", radius: 3.5, stroke: false, interactive: false };
  canvas.followView(
    () => canvas.load(context, canvas.inView()),
    ({ markers = [] }) => {
      others.clearLayers();
      markers.forEach(({ at }) => others.addLayer(L.circleMarker(at, style)));
    },
  );
}

async function start() {
  const given = markers && JSON.parse(markers);
  const view = given ? { markers: given, count: given.length } : await canvas.load(source);
  if (!view.count) return canvas.showNothing("No record here has a position.");
  const bounds = L.latLngBounds(view.bounds ?? []);
  for (const { at, from, shape } of view.markers ?? []) {
    bounds.extend(at).extend(from ?? at);
    if (shape) bounds.extend(L.geoJSON(shape).getBounds());
  }
  canvas.open(bounds, describe);
  if (context) followContext();
  canvas.linkRows();
  if (view.markers) return canvas.draw(view, Number(total ?? view.count));
  return canvas.followView(
    () => canvas.load(source, canvas.inView()),
    (seen) => canvas.draw(seen, view.count),
  );
}

// In a review, the map goes to the item that is being decided.
addEventListener("doubt", ({ detail }) => {
  if (!detail.dataset.spots) return;
  canvas.map.fitBounds(JSON.parse(detail.dataset.spots), { padding: [70, 70], maxZoom: 18 });
});

start()
  .then(() => document.querySelector(".doubt.current")?.dispatchEvent(new FocusEvent("focusin", { bubbles: true })))
  .catch(canvas.report);
