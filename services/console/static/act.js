// Sending an action, and showing the answer of the service that carried it out.

import { $, withCode } from "./dom.js";
import { call, state } from "./link.js";

const CONFIRM_MS = 4000;
const GOOD_NEWS_MS = 10000;
const SETTLE_MS = 120;
let fading;

export function showAnswer({ ok, service, detail }) {
  const who = service ? `${service}: ` : "";
  $("answer").className = ok ? "good" : "warning";
  $("answer").replaceChildren(...withCode(ok ? `✓ ${who}${detail}` : `Not done. ${who}${detail}`));
  clearTimeout(fading);
  if (ok) fading = setTimeout(clearAnswer, GOOD_NEWS_MS);
}

export function clearAnswer() {
  $("answer").className = "";
  $("answer").replaceChildren();
}

export async function act(button, action) {
  if (button.ariaBusy === "true") return false;
  button.ariaBusy = "true";
  const reply = await call("act", { action, seen_s: state.latest.clock_s });
  showAnswer(reply);
  // Until the next update, a second step would start from the old value.
  setTimeout(() => (button.ariaBusy = "false"), SETTLE_MS);
  return reply.ok;
}

/** Asks on the button itself, because a dialog would block Stop. */
function confirmed(button) {
  if (!button.dataset.confirm || button.classList.contains("confirming")) return true;
  const label = button.textContent;
  button.textContent = button.dataset.confirm;
  button.classList.add("confirming");
  setTimeout(() => {
    button.textContent = label;
    button.classList.remove("confirming");
  }, CONFIRM_MS);
  return false;
}

document.addEventListener("click", ({ target }) => {
  const button = target.closest("[data-action]");
  if (button && confirmed(button)) act(button, JSON.parse(button.dataset.action));
});

export function onPress(button, actionNow) {
  button.addEventListener("click", () => act(button, actionNow()));
}

/** What was typed stays in the form unless the service confirms. */
export function onSubmit(form, actionFrom, done = () => {}) {
  form.addEventListener("submit", async (event) => {
    event.preventDefault();
    const button = form.querySelector("button:not([type])");
    if (await act(button, actionFrom(Object.fromEntries(new FormData(form))))) {
      form.reset();
      document.activeElement.blur(); // So that Space is Stop again.
      done();
    }
  });
}
