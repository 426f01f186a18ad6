// Text only ever enters the page as text nodes, so a name or a note cannot become markup.

export const $ = (id) => document.getElementById(id);

export const PHASES = ["Stance flexion", "Stance extension", "Swing flexion", "Swing extension"];

export function element(tag, properties = {}, ...children) {
  const made = Object.assign(document.createElement(tag), properties);
  made.append(...children.filter((child) => child != null));
  return made;
}

export function actionButton(label, action, className = "") {
  const button = element("button", { className }, label);
  button.dataset.action = JSON.stringify(action);
  return button;
}

export function setText(target, text, className) {
  if (target.textContent !== text) target.textContent = text;
  if (className !== undefined && target.className !== className) target.className = className;
}

const shown = new WeakMap();

/** Rebuilds the children only when `source` changed, so that a tap or a selection survives. */
export function fill(target, source, build) {
  const key = JSON.stringify(source);
  if (shown.get(target) === key) return;
  shown.set(target, key);
  target.replaceChildren(...build(source));
}

export function choose(group, value) {
  for (const button of group.children) {
    const pressed = String(button.value === value);
    if (button.ariaPressed !== pressed) button.ariaPressed = pressed;
  }
}

/** The services' messages put commands between backticks. */
export const withCode = (text) =>
  text.split("`").map((part, index) => (index % 2 ? element("code", {}, part) : part));

export const degrees = (rad) => (rad == null ? null : (rad * 180) / Math.PI);

export function fixed(value, digits, unit = "") {
  if (value == null) return "–";
  return (Number(value.toFixed(digits)) + 0).toFixed(digits).replace("-", "−") + unit;
}

export function signed(value, digits, unit = "") {
  return (value != null && Number(value.toFixed(digits)) > 0 ? "+" : "") + fixed(value, digits, unit);
}

export function minutes(seconds) {
  const whole = Math.floor(seconds);
  return `${Math.floor(whole / 60)}:${String(whole % 60).padStart(2, "0")}`;
}

const TIME_OF_DAY = new Intl.DateTimeFormat([], { timeStyle: "medium", hourCycle: "h23" });
export const timeOfDay = (date) => element("time", {}, TIME_OF_DAY.format(date));
