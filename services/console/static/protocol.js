// The protocol's trials, and the cue that stays above every view.

import { $, actionButton, element, fill, minutes, setText, withCode } from "./dom.js";
import { connected, state } from "./link.js";
import { shelf } from "./shelf.js";

export const isRunning = ({ status }) => ["preparing", "reaching", "holding"].includes(status);

export function renderCue() {
  const protocol = state.latest.protocol;
  $("cue").hidden = !protocol?.name || !connected();
  if ($("cue").hidden) return;
  const { status, stage, speeds_mps, remaining_s, asks_at_speed } = protocol;
  const trial = protocol.trials.find(({ name }) => name === protocol.trial);
  const lacks = !isRunning(protocol) && trial?.missing;
  $("cue").classList.toggle("attention", Boolean(lacks) || status === "paused" || asks_at_speed);
  setText($("cue-trial"), trial ? `Trial ${trial.name} · ${trial.title}` : protocol.title);
  setText($("cue-text"), lacks ? "This trial lacks its model: see Protocol." : protocol.cue);
  setText($("cue-clock"), remaining_s == null ? "" : minutes(Math.ceil(remaining_s)));
  const first = Math.max(0, Math.min(stage - 2, speeds_mps.length - 7));
  fill($("cue-speeds"), [speeds_mps, stage], () =>
    speeds_mps
      .map((speed, index) => element("span", { className: `tag ${index < stage ? "good" : index === stage ? "now" : ""}` }, speed))
      .slice(first, first + 7),
  );
  setText($("cue-start"), status === "paused" ? "Resume" : "Start");
  $("cue-start").hidden = isRunning(protocol) || !trial;
  $("cue-start").disabled = Boolean(lacks);
  $("cue-pause").hidden = !isRunning(protocol);
  $("cue-at-speed").hidden = !asks_at_speed;
}

function trialRow({ name, title, done, missing }, current, running) {
  const start = actionButton(done ? "Repeat" : "Begin", { kind: "protocol", do: "start", name });
  start.dataset.confirm = "From its start?";
  start.disabled = running || Boolean(missing);
  return element(
    "li",
    { className: name === current ? "now" : "" },
    element("strong", {}, name),
    element("span", { className: "grow" }, title, missing && element("small", {}, ...withCode(missing))),
    done ? element("span", { className: "tag good" }, "Done") : null,
    start,
  );
}

function choices(names) {
  const warning = "A protocol may restart the wearer's learning. Their present model is kept in their profile.";
  return [
    ...names.map((name) =>
      element(
        "li",
        {},
        element("strong", { className: "grow" }, name),
        actionButton("Open", { kind: "protocol", do: "open", name }, "primary"),
      ),
    ),
    element("li", { className: "muted" }, warning),
  ];
}

export function render() {
  const protocol = state.latest.protocol;
  $("protocol-close").hidden = !protocol?.name;
  setText($("protocol-title"), protocol?.name ? protocol.title || protocol.name : "Choose a protocol");
  if (!protocol?.name) return fill($("trials"), shelf().protocols, choices);
  $("protocol-close").disabled = isRunning(protocol);
  fill($("trials"), [protocol.trials, protocol.trial, isRunning(protocol)], ([trials, current, running]) =>
    trials.map((trial) => trialRow(trial, current, running)),
  );
}
