// The whole city: a layer for each process, and a list that answers questions about the map.
import { element } from "./map_backdrop.js";
import * as canvas from "./map_canvas.js";

const { source, bounds } = canvas.settings;
const switches = [...document.querySelectorAll(".layers input")];
const search = document.querySelector("#find");
const answers = document.querySelector("#answers");

function chosen() {
  return switches.filter(({ checked }) => checked);
}

function load(path, parameters) {
  const hidden = switches.filter(({ checked }) => !checked).map(({ value }) => value);
  return canvas.load(`${source}/${path}`, { ...parameters, hidden });
}

function button(text, action) {
  const made = element("button", text);
  made.addEventListener("click", action);
  return made;
}

function title({ name, key, href }) {
  return Object.assign(element("a", name || key), { href });
}

function nearButton(at) {
  const { lat, lng } = L.latLng(at).wrap();
  return button("What is near here?", () => ask({ path: "near.json", lon: lng, lat }));
}

function describe(place, at) {
  const { process, key, address, shape } = place;
  const [box, buttons] = [element("div", ""), element("div", "", "actions")];
  if (shape?.type.endsWith("Polygon")) {
    buttons.append(button("What is in it?", () => ask({ path: "inside.json", process, key })));
  }
  buttons.append(nearButton(at));
  box.append(title(place), element("div", [process, address].filter(Boolean).join(" · ")), buttons);
  return box;
}

function answerRow(place) {
  const [row, text] = [element("li", ""), element("p", "", "grow")];
  const far = place.metres === undefined ? "" : `${Math.round(place.metres)} m`;
  const details = [far, place.process, place.address].filter(Boolean).join(" · ");
  text.append(title(place), element("br", ""), element("small", details));
  row.append(element("span", "", `swatch ${place.kind}`), text);
  if (!place.at) return row;
  const show = button("Show", () => {
    const extent = place.shape ? L.geoJSON(place.shape).getBounds() : [place.at, place.at];
    canvas.map.fitBounds(extent, { maxZoom: 17, padding: [36, 36], animate: false });
    canvas.showPlaces(place.at, [place]);
    canvas.map.getContainer().scrollIntoView({ block: "nearest" });
  });
  row.append(show);
  return row;
}

async function ask(question) {
  canvas.remember({ question });
  const { path, ...parameters } = question;
  const found = await load(path, parameters).catch(({ message }) => ({ title: message }));
  if (JSON.stringify(history.state.question) !== JSON.stringify(question)) return;
  const { title: heading, counts = {}, places = [] } = found;
  const sums = Object.entries(counts).map(([name, count]) => `${name}: ${count.toLocaleString("en")}`);
  const total = Object.values(counts).reduce((sum, count) => sum + count, 0);
  if (total > places.length) sums.push(`the first ${places.length} are listed`);
  answers.querySelector("h2").textContent = heading;
  answers.querySelector("header p").textContent = sums.join(" · ");
  answers.querySelector("ul").replaceChildren(...places.map(answerRow));
  answers.hidden = false;
  answers.scrollIntoView({ block: "nearest" });
}

function followLayers() {
  const { hidden = [], question } = history.state ?? {};
  for (const layer of switches) {
    layer.checked = !hidden.includes(layer.value);
    layer.addEventListener("change", () => {
      canvas.remember({ hidden: switches.filter((one) => !one.checked).map(({ value }) => value) });
      canvas.map.fire("moveend");
      if (history.state.question) ask(history.state.question);
    });
  }
  if (question) ask(question);
}

canvas.open(JSON.parse(bounds), describe);
canvas.map.scrollWheelZoom.enable();
followLayers();
canvas.followView(
  () => load("view.json", canvas.inView()),
  (view) => {
    const total = chosen().reduce((sum, { dataset }) => sum + Number(dataset.count), 0);
    canvas.draw(view, total, false);
  },
);
canvas.map.on("click", ({ latlng }) => canvas.showPopup(latlng, nearButton(latlng)));
search.addEventListener("submit", (event) => {
  event.preventDefault();
  ask({ path: "search.json", q: search.elements.q.value });
});
