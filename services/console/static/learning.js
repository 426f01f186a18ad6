// How the speed model adapts.

import { onPress } from "./act.js";
import { $, actionButton, choose, element, fill, fixed, setText, timeOfDay } from "./dom.js";
import { rows, state } from "./link.js";
import { Plot, outdated, ticks } from "./plot.js";

const BIN_MPS = 0.1;

const isFrozen = (learning) => Boolean(learning?.frozen || learning?.frozen_speeds_mps.length);

function lambdaStep(tenths) {
  const stepped = Math.round(10 * (state.latest.learning?.balance_lambda ?? 0)) + tenths;
  return { kind: "learning", balance_lambda: Math.max(1, Math.min(9, stepped)) / 10 };
}

for (const button of $("method").children) onPress(button, () => ({ kind: "learning", method: button.value }));
onPress($("lambda-down"), () => lambdaStep(-1));
onPress($("lambda-up"), () => lambdaStep(1));
onPress($("freeze"), () => ({ kind: "learning", frozen: !isFrozen(state.latest.learning), frozen_speeds_mps: [] }));

function adaptation(learning) {
  if (!learning) return ["–", "tag"];
  if (learning.frozen) return ["Frozen", "tag warning"];
  if (isFrozen(learning)) return [`Frozen at ${learning.frozen_speeds_mps.join(", ")}`, "tag warning"];
  return learning.method === "none" ? ["Not adapting", "tag"] : ["Adapting", "tag good"];
}

function drawBins(learning) {
  if (!outdated($("bins-plot"), learning)) return;
  const bins = Object.entries(learning?.bins ?? {}).map(([speed, count]) => [Number(speed), count]);
  const speeds = [0.3, 1.2, ...bins.map(([speed]) => speed)];
  const span = [Math.min(...speeds) - BIN_MPS / 2, Math.max(...speeds) + BIN_MPS / 2];
  const most = Math.max(8, ...bins.map(([, count]) => count));
  const labels = ticks(...span, 16).map((speed) => [speed, speed.toFixed(1)]);
  const plot = new Plot($("bins-plot"), span, [0, most], labels);
  const column = (speed) => [speed - 0.4 * BIN_MPS, speed + 0.4 * BIN_MPS];
  for (const speed of learning?.frozen_speeds_mps ?? []) plot.box(column(speed), [0, most], "warning-ground");
  for (const [speed, count] of bins) plot.box(column(speed), [0, count], "estimate", 0.85);
  if (!bins.length) plot.note("No stride yet");
}

function drawRounds(rounds) {
  if (!outdated($("rounds-plot"), rounds.at(-1))) return;
  const curves = { fm: "label", fwt: "ankle", validation_after_mps: "estimate" };
  const values = rounds.flatMap((round) => Object.keys(curves).map((name) => round[name]));
  const first = rounds[0]?.round ?? 1;
  const span = [first - 0.5, Math.max(first + 10, rounds.at(-1)?.round ?? 0)];
  const range = [Math.min(0, ...values), 1.1 * Math.max(0.04, ...values)];
  const plot = new Plot($("rounds-plot"), span, range, ticks(...span, 8).map((round) => [round, round]));
  for (const [name, colour] of Object.entries(curves)) {
    const points = rounds.map((round) => [round.round, round[name]]);
    plot.line(points, colour, { width: 0.14 });
    plot.dots(points.slice(-1), colour);
  }
  if (!rounds.length) plot.note("No round yet");
}

function modelRow({ version, reason, at_s }, inUse) {
  return element(
    "li",
    {},
    element("strong", {}, version),
    element("span", { className: "grow" }, reason),
    at_s ? timeOfDay(1000 * at_s) : null,
    inUse ? element("span", { className: "tag good" }, "In use") : actionButton("Restore", { kind: "roll-back", version }),
  );
}

function renderModels(current) {
  const heard = rows("models");
  const unheard = current != null && !heard.some(({ version }) => version === current);
  const models = [...heard, ...(unheard ? [{ version: current, reason: "" }] : [])].reverse();
  // A list that moved under the pointer would restore another model than the one aimed at.
  if (matchMedia("(hover: hover)").matches && $("models").querySelector("button:hover:not(:focus)")) return;
  fill($("models"), [models, current], () => models.map((model) => modelRow(model, model.version === current)));
}

export function render() {
  const { learning } = state.latest;
  const rounds = rows("rounds");
  const round = rounds.at(-1);
  const measured = rounds.findLast(({ fm }) => fm != null);
  choose($("method"), learning?.method);
  setText($("learning-state"), ...adaptation(learning));
  setText($("freeze"), isFrozen(learning) ? "Unfreeze" : "Freeze");
  $("lambda-down").disabled = $("lambda-up").disabled = learning?.method !== "sp";
  setText($("fm"), fixed(measured?.fm, 3));
  setText($("fwt"), fixed(measured?.fwt, 3));
  setText($("lambda"), fixed(learning?.balance_lambda, 2));
  setText($("rate"), round ? String(Number(round.learning_rate.toPrecision(2))) : "–");
  setText($("replay"), fixed(round?.replay, 0));
  setText($("accepted"), learning ? `${learning.accepted} of ${learning.rounds}` : "–");
  setText($("coreset"), learning ? `m/s · ${learning.coreset_strides} in the coreset` : "");
  drawBins(learning);
  drawRounds(rounds);
  renderModels(learning?.model_version);
}
