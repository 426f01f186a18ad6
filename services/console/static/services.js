// Each service's health, and the leg's running counts.

import { $, element, fill, fixed, withCode } from "./dom.js";
import { state } from "./link.js";

const TAGS = { ok: "good", waiting: "warning", failing: "fault", silent: "fault" };
const REDRAW_MS = 500;
let drawnMs = -Infinity;

const ms = (seconds) => (seconds >= 1 ? fixed(seconds, 1, " s") : fixed(seconds && 1000 * seconds, 1, " ms"));

function healthRow({ service, state: condition, latency_s, refused, detail, scheduling, in_charge }) {
  const cells = [
    [service],
    [element("span", { className: `tag ${TAGS[condition]}` }, condition)],
    [ms(latency_s)],
    [fixed(refused, 0)],
    [scheduling ?? ""],
    withCode(in_charge === false ? "standing by" : (detail ?? "")),
  ];
  return element("tr", {}, ...cells.map((content) => element("td", {}, ...content)));
}

function figures({ counts = {}, timing = {}, temperatures_c = {} }, trial) {
  const temperatures = Object.values(temperatures_c);
  return {
    "Frame rate": fixed(timing.rate_hz, 1, " Hz"),
    "Round trip": ms(timing.round_trip_median_s),
    "Missed ticks": fixed(counts.missed_ticks, 0),
    "Fallback ticks": fixed(counts.fallback_ticks, 0),
    "Frames unrecorded": fixed(trial?.frames_lost, 0),
    ...(temperatures.length ? { "Hottest motor": fixed(Math.max(...temperatures), 0, " °C") } : {}),
    ...("falls" in counts ? { "Falls, buckles": `${counts.falls}, ${counts.buckles}` } : {}),
  };
}

export function render() {
  if (performance.now() - drawnMs < REDRAW_MS) return; // Any faster, and the figures are a blur.
  drawnMs = performance.now();
  const { services = [], leg, trial } = state.latest;
  const silent = (state.hello?.services ?? []).filter((name) => !services.some(({ service }) => service === name));
  const all = [...services, ...silent.map((service) => ({ service, state: "silent" }))];
  all.sort((one, other) => one.service.localeCompare(other.service));
  fill($("health"), all, () => [
    element("tr", {}, ...["Service", "State", "Latency", "Refused", "Scheduling", ""].map((name) => element("th", {}, name))),
    ...all.map(healthRow),
  ]);
  fill($("leg-figures"), figures(leg ?? {}, trial), (shown) =>
    Object.entries(shown).map(([name, value]) => element("div", {}, element("dt", {}, name), element("dd", {}, value))),
  );
}
