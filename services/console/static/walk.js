// The view to watch while the wearer walks.

import { onPress } from "./act.js";
import { $, choose, fixed, setText } from "./dom.js";
import { drawKnee } from "./knee.js";
import { renderLeg } from "./leg.js";
import { fresh, rows, state } from "./link.js";
import { Plot, outdated } from "./plot.js";
import { isRunning } from "./protocol.js";

const SPEED_WINDOW_S = 60;
const TORQUE_WINDOW_S = 5;
const [SLOWEST_MPS, FASTEST_MPS] = [0.3, 1.4];
const RAMP_MS = 3000;
let [askedMps, askedMs] = [0, -Infinity];

/** Presses in a row add up, although the belt has not yet caught up with the last. */
function beltStep(tenths) {
  const fromMps = performance.now() - askedMs < RAMP_MS ? askedMps : (state.latest.frame?.speed_ref_mps ?? 0);
  const speed = (Math.round(fromMps * 10) + tenths) / 10;
  const belowSlowest = tenths > 0 ? SLOWEST_MPS : 0;
  askedMps = speed < SLOWEST_MPS ? belowSlowest : Math.min(speed, FASTEST_MPS);
  askedMs = performance.now();
  return { kind: "belt", speed_mps: askedMps };
}
onPress($("belt-slower"), () => beltStep(-1));
onPress($("belt-faster"), () => beltStep(1));

const ago = (nowS, ...seconds) => [...seconds.map((each) => [nowS - each, `−${each} s`]), [nowS, "now"]];
const column = (table, index) => table.map((row) => [row[0], row[index]]);

function drawSpeeds(nowS) {
  const speeds = rows("speeds");
  if (!outdated($("speed-plot"), speeds.at(-1))) return;
  const fastest = Math.max(0.85, ...speeds.map(([, belt, estimate]) => Math.max(belt, estimate)));
  const span = [nowS - SPEED_WINDOW_S, nowS];
  const plot = new Plot($("speed-plot"), span, [0, Math.ceil(fastest * 4 + 0.5) / 4], ago(nowS, 60, 45, 30, 15));
  plot.line(column(speeds, 1), "belt", { width: 0.12, gap: 0.5 });
  plot.line(column(speeds, 2), "estimate", { gap: 0.5 });
  plot.dots(rows("strides").map(([startS, endS, speed]) => [(startS + endS) / 2, speed]), "label");
}

function drawTorques(nowS) {
  const torques = rows("torques");
  if (!outdated($("torque-plot"), torques.at(-1))) return;
  const values = torques.flatMap(([, knee, ankle]) => [knee, ankle]);
  const range = [Math.floor(Math.min(-1, ...values) / 50) * 50, Math.ceil(Math.max(1, ...values) / 50) * 50];
  const plot = new Plot($("torque-plot"), [nowS - TORQUE_WINDOW_S, nowS], range, ago(nowS, 4, 2));
  let stanceS = null;
  for (const [timeS, , , phase] of [...torques, [nowS]]) {
    if (phase === 0 || phase === 1) {
      stanceS ??= timeS;
    } else if (stanceS !== null) {
      plot.box([stanceS, timeS], range, "line", 0.45);
      stanceS = null;
    }
  }
  plot.line(column(torques, 2), "ankle", { width: 0.14, gap: 0.2 });
  plot.line(column(torques, 1), "knee", { width: 0.14, gap: 0.2 });
}

export function render() {
  const { frame, leg, protocol } = state.latest;
  setText($("speed-estimate"), fixed(fresh("estimate")?.speed_mps, 2));
  setText($("speed-label"), fixed(fresh("stride")?.speed_mps, 2));
  setText($("speed-belt"), fixed(fresh("frame")?.speed_ref_mps, 2));
  const error = leg?.shadow_error_mps;
  setText($("shadow-error"), error == null ? "" : `error ${fixed(error, 3)}`);
  choose($("assist"), frame?.assist);
  $("belt-drive").hidden = leg?.source !== "sim" || isRunning(protocol ?? {});
  drawSpeeds(frame?.time_s ?? 0);
  drawTorques(frame?.time_s ?? 0);
  drawKnee($("walk-knee-plot"));
  renderLeg();
}
