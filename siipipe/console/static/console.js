// Progress, keys and busy buttons. Every page works without them.
"use strict";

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
}

function onKey(event) {
  if (event.key === "Enter" && (event.ctrlKey || event.metaKey) && event.target.form) {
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

function showBusy({ submitter }) {
  if (!submitter?.dataset.busy) return;
  const label = [...submitter.childNodes];
  submitter.replaceChildren(submitter.dataset.busy);
  addEventListener("pagehide", () => submitter.replaceChildren(...label), { once: true });
}

all("[data-activity]").forEach(followRuns);
addEventListener("keydown", onKey);
addEventListener("submit", showBusy);
addEventListener("focusin", (event) => chooseDoubt(event.target.closest?.(".doubt")));
