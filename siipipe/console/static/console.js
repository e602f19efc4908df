// Progress, keys, and buttons that act once. Every page works without them.
"use strict";

let isSubmitting = false;
const all = (selector) => [...document.querySelectorAll(selector)];

async function followRuns(element) {
  const { activity, process, running } = element.dataset;
  const shown = JSON.parse(running).sort().join();
  for (;;) {
    await new Promise((resume) => setTimeout(resume, process ? 300 : 2000));
    const steps = await fetch(new URL(activity, location.origin))
      .then((answer) => answer.json())
      .catch(() => null); // the console may be restarting
    if (!steps) continue;
    const names = Object.keys(steps).filter((name) => !process || name === process);
    const isTyping = document.activeElement.matches("input");
    if (names.sort().join() !== shown && !isTyping) return location.reload();
    if (!steps[process]) continue;
    for (const item of all("[data-step]")) {
      item.ariaCurrent = item.dataset.step === steps[process] ? "step" : null;
    }
  }
}

function chooseDoubt(doubt) {
  if (!doubt) return;
  for (const other of all(".doubt")) other.classList.toggle("current", other === doubt);
  dispatchEvent(new CustomEvent("doubt", { detail: doubt }));
}

function onKey(event) {
  if (event.key === "Enter" && (event.ctrlKey || event.metaKey) && event.target.matches("textarea")) {
    return event.target.form.querySelector("button").click();
  }
  const isPlain = !(event.ctrlKey || event.metaKey || event.altKey || event.repeat);
  if (!isPlain || event.target.matches("input, textarea, select")) return;
  const key = event.key.toLowerCase();
  const doubts = all(".doubt");
  const move = { j: 1, k: -1 }[key];
  if (move) return doubts[doubts.findIndex((one) => one.matches(".current")) + move]?.focus();
  const target = all("[data-key], .doubt.current [data-choice]").find(
    ({ dataset }) => key === (dataset.key ?? dataset.choice),
  );
  if (!target) return;
  event.preventDefault();
  target.focus();
  target.click();
}

// The second click of a double click would land on whatever the next page has in that place.
function ignoreSecondClick(event) {
  if (event.detail > 1 && event.target.closest?.("form[method=post] button")) event.preventDefault();
}

function submitOnce(event) {
  if (event.target.method !== "post" || event.submitter?.name === "format") return;
  if (isSubmitting) event.preventDefault();
  isSubmitting = true;
}

function protectEdit(event) {
  const isEdited = ({ value, defaultValue, dataset }) => value !== defaultValue || dataset.unsaved;
  if (!isSubmitting && all("textarea#text").some(isEdited)) event.preventDefault();
}

function placeCaret(textarea) {
  const [line, column] = JSON.parse(textarea.dataset.caret);
  const before = textarea.value.split("\n").slice(0, line - 1);
  const at = before.reduce((length, text) => length + text.length + 1, column - 1);
  textarea.focus();
  textarea.setSelectionRange(at, at);
}

// A long query would not fit in an address.
function chooseMethod({ target }) {
  const { query } = target.elements;
  if (query) target.method = encodeURIComponent(query.value).length > 1500 ? "post" : "get";
}

function showBusy({ submitter }) {
  if (!submitter?.dataset.busy) return;
  const label = [...submitter.childNodes];
  submitter.replaceChildren(submitter.dataset.busy);
  addEventListener("pagehide", () => submitter.replaceChildren(...label), { once: true });
}

all("[data-activity]").forEach(followRuns);
addEventListener("keydown", onKey);
addEventListener("click", ignoreSecondClick, true);
for (const listener of [chooseMethod, submitOnce, showBusy]) addEventListener("submit", listener);
addEventListener("pageshow", () => (isSubmitting = false));
addEventListener("beforeunload", protectEdit);
all("[data-caret]").forEach(placeCaret);
all(".doubt.current").filter(({ dataset }) => dataset.resume).forEach((doubt) => doubt.focus());
addEventListener("focusin", (event) => chooseDoubt(event.target.closest?.(".doubt")));
