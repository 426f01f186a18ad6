// The side view, walking to the right. Lengths are in centimetres.

import { $, PHASES, degrees, fixed, setText } from "./dom.js";
import { fresh, state } from "./link.js";

const [THIGH, SHANK, SOLE, HEEL, TOE] = [42, 42, 7, -5, 19];
const MEAN_HIP_FLEXION_RAD = 0.15;
const GRAVITY_MPS2 = 9.81;
let beltCm = 0;
let drawnS = 0;

function pose({ thigh_rad, knee_rad, ankle_rad, phase }) {
  const [knee, ankle] = [knee_rad ?? 0, ankle_rad ?? 0];
  const thigh = thigh_rad + MEAN_HIP_FLEXION_RAD;
  const foot = thigh - knee + ankle;
  const sole = Math.max(...[HEEL, TOE].map((along) => SOLE * Math.cos(foot) - along * Math.sin(foot)));
  const reach = THIGH * Math.cos(thigh) + SHANK * Math.cos(thigh - knee) + sole;
  // In swing the other leg holds the hip up.
  const height = phase >= 2 ? Math.max(reach, THIGH + SHANK + SOLE - 2) : reach;
  $("hip").setAttribute("transform", `translate(0 ${-height})`);
  $("thigh").setAttribute("transform", `rotate(${-degrees(thigh)})`);
  $("shank").setAttribute("transform", `translate(0 ${THIGH}) rotate(${degrees(knee)})`);
  $("foot").setAttribute("transform", `translate(0 ${SHANK}) rotate(${-degrees(ankle)})`);
}

function phaseName(frame) {
  if (!frame) return "–";
  if (frame.knee_rad == null) return "No encoders";
  return frame.fallback ? "Safe fallback" : (PHASES[frame.phase] ?? "–");
}

export function renderLeg() {
  const { frame: last, leg } = state.latest;
  const frame = fresh("frame");
  setText($("phase"), phaseName(frame));
  [...$("phase-steps").children].forEach((step, phase) => step.classList.toggle("now", phase === frame?.phase));
  setText($("knee-angle"), fixed(degrees(frame?.knee_rad), 0, "°"));
  setText($("ankle-angle"), fixed(degrees(frame?.ankle_rad), 0, "°"));
  const weightN = leg?.wearer.mass_kg * GRAVITY_MPS2;
  setText($("load"), fixed(frame?.load_n != null && weightN ? (100 * frame.load_n) / weightN : null, 0, "%"));
  $("hip").classList.toggle("unknown", last?.knee_rad == null);
  pose(last?.knee_rad == null ? { thigh_rad: -MEAN_HIP_FLEXION_RAD } : last);
  if (!last) return;
  beltCm = (beltCm + 100 * (last.speed_ref_mps ?? 0) * (last.time_s - drawnS)) % 40;
  drawnS = last.time_s;
  $("belt-marks").setAttribute("stroke-dashoffset", beltCm);
}
