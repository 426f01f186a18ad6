// What every view shares: the leg's state, Stop, the alerts, the trial and notes.

import { clearAnswer, onSubmit, showAnswer } from "./act.js";
import { $, element, fill, fixed, minutes, setText, withCode } from "./dom.js";
import { connected, fresh, sendStop, state } from "./link.js";

const FRAMES_A_SECOND = 100;
const BY_HAND = "Stop the treadmill and support the wearer.";
let stopFailure = null;
let stopsSent = 0;
let wearerId;

async function stop() {
  const number = ++stopsSent;
  const reply = await sendStop();
  if (number !== stopsSent) return;
  stopFailure = reply.ok ? null : reply.detail;
  showAnswer(reply);
  render();
}

// On the press, not the release: a finger that slides off must still stop the leg.
$("stop").addEventListener("pointerdown", stop);
$("stop").addEventListener("click", (event) => event.detail === 0 && stop());

function onKey(event) {
  const typing = event.target instanceof HTMLInputElement;
  if (event.key !== "Escape" && (event.key !== " " || typing)) return;
  event.preventDefault(); // Space must never press a focused button, least of all Arm.
  if (event.type === "keydown" && !event.repeat) stop();
}
addEventListener("keydown", onKey, true);
addEventListener("keyup", onKey, true);

// A tablet that fell asleep would take Stop with it. Browsers grant this only after a touch.
let awake;
addEventListener("pointerup", async () => {
  if (!awake || awake.released) awake = await navigator.wakeLock?.request().catch(() => null);
});

onSubmit($("trial-form"), ({ trial }) => ({ kind: "start-trial", name: trial }));
onSubmit($("note-form"), ({ note }) => ({ kind: "note", text: note }));

function alerts() {
  const found = [];
  if (stopFailure) {
    found.push({ level: "fault", title: "Stop was NOT confirmed", advice: `${BY_HAND} (${stopFailure})` });
  }
  if (state.hello?.access === "none") return found;
  if (connected()) {
    found.push(...state.latest.alerts);
  } else if (state.updates) {
    const advice = "Nothing here is live, and Stop may not reach the leg. Stop the treadmill, or run `gaitloop stop`.";
    found.push({ level: "fault", title: "Connection lost", advice });
  }
  if (state.hello?.access === "read") {
    const advice = `Stop and the other controls need the link that \`${state.hello.link_command}\` prints.`;
    found.push({ level: "warning", title: "View only", advice });
  }
  return found;
}

function legState(frame) {
  if (!frame) return [state.updates ? "Unknown" : "Connecting", "tag"];
  if (frame.armed) return frame.fallback ? ["Fallback", "tag fault"] : ["Armed", "tag good"];
  return frame.fault ? ["Stopped", "tag fault"] : ["Not armed", "tag warning"];
}

function renderWearer(leg) {
  const { id, mass_kg, height_m, side } = leg.wearer;
  if (wearerId !== undefined && id !== wearerId) {
    $("note-form").reset();
    if ($("answer").className !== "good") clearAnswer();
  }
  wearerId = id;
  const source = leg.bears_a_person ? null : leg.source === "sim" ? "simulated" : "replayed";
  const facts = [mass_kg && fixed(mass_kg, 0, " kg"), height_m && fixed(height_m, 2, " m"), `${side} leg`, source];
  setText($("wearer"), id);
  setText($("wearer-facts"), facts.filter(Boolean).join(" · "));
}

export function render() {
  const frame = fresh("frame");
  const { trial } = state.latest;
  if (frame && !frame.armed) stopFailure = null;
  if (state.latest.leg) renderWearer(state.latest.leg);
  setText($("leg-state"), ...legState(frame));
  $("arm").disabled = !frame || frame.armed;
  setText($("stop-keys"), document.hasFocus() ? "Space or Esc" : "Keys need this window");
  $("stop").classList.toggle("powerless", Boolean(state.hello) && state.hello.access !== "control");

  const shown = alerts();
  fill($("alerts"), shown, () =>
    shown.map(({ level, title, advice }) =>
      element("div", { className: level }, element("strong", {}, title), element("span", {}, ...withCode(advice))),
    ),
  );
  const fault = shown.find(({ level }) => level === "fault");
  document.body.classList.toggle("fault", Boolean(fault));
  setText(document.querySelector("title"), fault ? `⚠ ${fault.title}` : "gaitloop");

  $("trial-form").hidden = Boolean(trial?.name);
  $("trial-running").hidden = !trial?.name;
  setText($("trial-name"), trial?.name ?? "");
  setText($("trial-clock"), fresh("trial") ? minutes(trial.frames / FRAMES_A_SECOND) : "not live");
}
