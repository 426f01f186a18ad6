// The knee against its target, and the tuner.

import { $, PHASES, degrees, element, fill, setText, signed } from "./dom.js";
import { renderImpedance } from "./impedance.js";
import { state } from "./link.js";
import { Plot, outdated } from "./plot.js";

const STATES = {
  idle: ["Idle", "tag"],
  tuning: ["Tuning", "tag good"],
  paused: ["Paused", "tag warning"],
  converged: ["Converged", "tag good"],
  "out-of-reach": ["Out of reach", "tag warning"],
};

const overStride = (curve = []) => curve.map((rad, index) => [(100 * index) / (curve.length - 1), degrees(rad)]);

/** Each phase has a band for its peak, and one for its end. */
export function drawKnee(canvas) {
  const { knee, tuning } = state.latest;
  if (!outdated(canvas, knee, tuning)) return;
  const [walked, target] = [overStride(knee?.curve_rad), overStride(tuning?.target_curve_rad)];
  const angles = [...walked, ...target].map(([, angle]) => angle);
  const range = [Math.min(-4, ...angles), Math.ceil(Math.max(65, ...angles) / 10) * 10];
  const plot = new Plot(canvas, [0, 100], range, [0, 25, 50, 75, 100].map((at) => [at, `${at}%`]));
  let start = 0;
  tuning?.target_durations.forEach((share, phase) => {
    const end = start + 100 * share;
    const [peak, slack] = [tuning.target_peaks_rad[phase], tuning.peak_tolerance_rad].map(degrees);
    const spare = 100 * tuning.duration_tolerance;
    if (phase < 3) plot.box([end - spare, end + spare], range, "band", 0.35);
    plot.box([start, Math.min(end + spare, 100)], [peak - slack, peak + slack], "band");
    start = end;
  });
  plot.line(target, "ink", { width: 0.09, dashed: true });
  plot.line(walked, "knee");
}

function errorRow(name, errors, tolerance, unit) {
  const cells = errors.map((error) => {
    const verdict = error == null ? "" : Math.abs(error) <= tolerance ? "good" : "warning";
    return element("td", {}, element("span", { className: `tag ${verdict}` }, signed(error, 1, unit)));
  });
  return element("tr", {}, element("th", {}, name), ...cells);
}

function featureRows([knee, tuning]) {
  const errors = (measured, target, scale) =>
    PHASES.map((_, phase) => (measured && target ? scale * (measured[phase] - target[phase]) : null));
  const peaks = errors(knee?.peaks_rad, tuning?.target_peaks_rad, degrees(1));
  const durations = errors(knee?.durations, tuning?.target_durations, 100);
  return [
    element("tr", {}, ...["Off target", ...PHASES].map((name) => element("th", {}, name))),
    errorRow("Peak", peaks, degrees(tuning?.peak_tolerance_rad), "°"),
    errorRow("Duration", durations, 100 * tuning?.duration_tolerance, "%"),
  ];
}

export function render() {
  const { knee, tuning } = state.latest;
  setText($("tuning-state"), ...(STATES[tuning?.state] ?? ["–", "tag"]));
  const words = [tuning?.updates && `${tuning.updates} updates`, tuning?.detail];
  setText($("tuning-detail"), words.filter(Boolean).join(" · "));
  $("tune-pause").hidden = tuning?.state !== "tuning";
  $("tune-resume").hidden = tuning?.state !== "paused";
  $("tune-start").hidden = ["tuning", "paused"].includes(tuning?.state);
  fill($("features"), [knee, tuning], featureRows);
  drawKnee($("knee-plot"));
  renderImpedance();
}
