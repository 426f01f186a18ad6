// Draws the view that is open, once for each update.

import * as bar from "./bar.js";
import { $, choose, setText } from "./dom.js";
import * as knee from "./knee.js";
import * as learning from "./learning.js";
import { connect, isStale, signIn, state } from "./link.js";
import * as protocol from "./protocol.js";
import * as services from "./services.js";
import * as visit from "./visit.js";
import * as walk from "./walk.js";

const VIEWS = { walk, learning, knee, protocol, visit, services };
const nav = document.querySelector("nav");
let view = "walk";
let drawing = false;

function markStale(section) {
  for (const card of section.querySelectorAll("[data-needs]")) {
    card.classList.toggle("stale", isStale(card.dataset.needs));
    const badge = (!isStale("frame") && card.dataset.stale) || "Not live";
    if (card.dataset.badge !== badge) card.dataset.badge = badge;
  }
}

function draw() {
  drawing = false;
  const locked = state.hello?.access === "none";
  const open = locked ? "sign-in" : view;
  document.body.classList.toggle("locked", locked);
  for (const section of document.querySelectorAll("section")) section.toggleAttribute("hidden", section.id !== open);
  choose(nav, view);
  if (locked) return setText($("link-command"), state.hello.link_command);
  protocol.renderCue();
  markStale($(view));
  VIEWS[view].render();
}

function changed() {
  bar.render(); // Also in a tab that is not drawn, whose title then shows a fault.
  if (!drawing) requestAnimationFrame(draw);
  drawing = true;
}

nav.addEventListener("click", ({ target }) => {
  view = target.value ?? view;
  changed();
});
$("link-form").addEventListener("submit", (event) => {
  event.preventDefault();
  signIn(event.target.link.value);
  event.target.reset();
});
connect(changed);
