// Editing impedance. In small steps, not with sliders: one slip must not move a wearer's knee far.

import { act } from "./act.js";
import { $, PHASES, choose, degrees, element, fixed, setText, signed } from "./dom.js";
import { fresh, state } from "./link.js";

const times = (log) => `×${fixed(Math.exp(log), 2)}`;
const FIELDS = [
  { field: "log_stiffness", name: "Stiffness", step: 0.05, show: times },
  { field: "log_damping", name: "Damping", step: 0.05, show: times },
  { field: "equilibrium_rad", name: "Angle", step: Math.PI / 360, show: (rad) => signed(degrees(rad), 1, "°") },
];

const cells = [];
let joint = "knee";

const bound = (field) => state.hello.max_offset[joint][field];

function stepButton(phase, { field, name, step }, sign) {
  const ariaLabel = `${sign > 0 ? "Raise" : "Lower"} ${name} in ${PHASES[phase]}`.toLowerCase();
  const button = element("button", { ariaLabel }, sign > 0 ? "+" : "−");
  button.addEventListener("click", () => {
    const offset = { ...state.latest.parameters.offsets[joint][phase] };
    offset[field] = Math.max(-bound(field), Math.min(bound(field), offset[field] + sign * step));
    // The whole table is busy, since an edit carries all three of a phase's values.
    act($("offsets"), { kind: "edit-impedance", joint, phase, offset });
  });
  return button;
}

$("offsets").append(element("span"), ...FIELDS.map(({ name }) => element("span", { className: "muted" }, name)));
PHASES.forEach((name, phase) => {
  $("offsets").append(element("strong", {}, name));
  for (const kind of FIELDS) {
    const [down, up] = [-1, 1].map((sign) => stepButton(phase, kind, sign));
    const [value, mark] = [element("output"), element("i")];
    const stepper = element("div", { className: "stepper" }, down, value, up);
    $("offsets").append(element("div", {}, stepper, element("div", { className: "range" }, mark)));
    cells.push({ phase, ...kind, down, up, value, mark });
  }
});
$("joint").addEventListener("click", ({ target }) => (joint = target.value ?? joint));

export function renderImpedance() {
  const { parameters, tuning } = state.latest;
  choose($("joint"), joint);
  $("undo").disabled = !tuning?.can_undo;
  const version = parameters ? ` Version ${parameters.version}${parameters.reason && `: ${parameters.reason}`}.` : "";
  const tunedMps = joint === "knee" ? parameters?.offsets.knee_speed_mps : null;
  const near = tunedMps == null ? "" : `, fading away from ${fixed(tunedMps, 1, " m/s")}`;
  setText($("parameters-version"), `Relative to the schedule${near}.${version}`);
  for (const { phase, field, show, down, up, value, mark } of cells) {
    const offset = parameters?.offsets[joint][phase][field];
    const share = parameters ? offset / bound(field) : 0;
    setText(value, parameters ? show(offset) : "–");
    mark.style.left = `${50 + 50 * share}%`;
    down.disabled = !fresh("parameters") || share <= -1;
    up.disabled = !fresh("parameters") || share >= 1;
  }
}
