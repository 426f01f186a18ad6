// Who walks, what was done, and the data to take home.

import { onSubmit } from "./act.js";
import { $, actionButton, choose, element, fill, setText, timeOfDay, withCode } from "./dom.js";
import { fresh, rows, state } from "./link.js";
import { renderRecordings } from "./recordings.js";
import { shelf } from "./shelf.js";

let side = null;

// Left as text, so that the service names what is wrong with it. Many keyboards give a comma.
const measure = (typed) => typed.trim().replace(",", ".") || null;

$("side").addEventListener("click", ({ target }) => (side = target.value ?? side));
onSubmit(
  $("wearer-form"),
  ({ id, mass_kg, height_m }) => ({ kind: "wearer", id: id.trim(), mass_kg: measure(mass_kg), height_m: measure(height_m), side }),
  () => (side = null),
);

function wearerButtons([ids, current]) {
  return ids.map((id) =>
    Object.assign(actionButton(id, { kind: "wearer", id }), { ariaPressed: String(id === current) }),
  );
}

function eventRow({ at_s, ok, service, detail, kind, text }) {
  const words =
    kind === "note" && ok
      ? element("strong", {}, text)
      : element("span", { className: ok ? "" : "refused" }, ...withCode(`${ok ? "" : "Not done. "}${service}: ${detail}`));
  return element("li", {}, timeOfDay(1000 * at_s), words);
}

export function render() {
  const { wearers, wearers_problem, recordings } = shelf();
  const { leg } = state.latest;
  const events = rows("events");
  const armed = fresh("frame")?.armed;
  fill($("wearers"), [wearers.map(({ id }) => id), leg?.wearer.id], wearerButtons);
  choose($("side"), side);
  $("home").hidden = !leg?.bears_a_person;
  setText($("wearer-hint"), wearers_problem ?? (armed ? "Stop the leg before changing its wearer." : "Blank fields keep what the profile has."));
  fill($("events"), [events.length, events.at(-1)], () => events.map(eventRow).reverse());
  renderRecordings(recordings);
}
