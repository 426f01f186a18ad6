// Just enough of a chart: axes, lines, bands and boxes on a canvas.

const style = getComputedStyle(document.documentElement);
const colours = {};
const colour = (name) => (colours[name] ??= style.getPropertyValue(`--${name}`));

/** Round values, at most `most` intervals apart. */
export function ticks(low, high, most) {
  const rough = (high - low) / most;
  const power = 10 ** Math.floor(Math.log10(rough));
  const step = [1, 2, 5, 10].map((times) => times * power).find((each) => each >= rough);
  const first = Math.ceil(low / step - 1e-9);
  const count = Math.floor(high / step + 1e-9) - first + 1;
  return Array.from({ length: count }, (_, index) => Number(((first + index) * step).toPrecision(6)));
}

const drawn = new WeakMap();

/** Whether the canvas shows anything but `source`, which it is then taken to show. */
export function outdated(canvas, ...source) {
  const now = [canvas.clientWidth, canvas.clientHeight, ...source];
  const before = drawn.get(canvas);
  drawn.set(canvas, now);
  return !before || now.some((part, index) => part !== before[index]);
}

export class Plot {
  /** `xLabels` holds [value, text] pairs. */
  constructor(canvas, [left, right], [low, high], xLabels) {
    const { clientWidth: width, clientHeight: height } = canvas;
    [canvas.width, canvas.height] = [width, height].map((size) => Math.round(size * devicePixelRatio));
    const pen = (this.pen = canvas.getContext("2d"));
    const em = (this.em = parseFloat(style.fontSize));
    pen.scale(devicePixelRatio, devicePixelRatio);
    pen.font = `${0.9 * em}px ${style.fontFamily}`;
    pen.lineJoin = "round";
    pen.textBaseline = "middle";

    const area = { left: 2.7 * em, right: width - 1.2 * em, top: 0.5 * em, bottom: height - 1.4 * em };
    this.x = (value) => area.left + ((value - left) / (right - left)) * (area.right - area.left);
    this.y = (value) => area.bottom - ((value - low) / (high - low)) * (area.bottom - area.top);
    for (const value of ticks(low, high, Math.max(2, (area.bottom - area.top) / (1.5 * em)))) {
      pen.fillStyle = colour("line");
      pen.fillRect(area.left, Math.round(this.y(value)), area.right - area.left, 1);
      this.#write(String(value).replace("-", "−"), area.left - 0.4 * em, this.y(value), "right");
    }
    for (const [value, text] of xLabels) this.#write(text, this.x(value), height - 0.55 * em, "center");
    this.middle = [(area.left + area.right) / 2, (area.top + area.bottom) / 2];
    pen.rect(area.left, 0, area.right - area.left + 0.3 * em, area.bottom + 2);
    pen.clip();
  }

  #write(text, x, y, align) {
    this.pen.fillStyle = colour("muted");
    this.pen.textAlign = align;
    this.pen.fillText(text, x, y);
  }

  note(text) {
    this.#write(text, ...this.middle, "center");
  }

  /** A point without a value, or further than `gap` from the last, breaks the line. */
  line(points, name, { width = 0.18, dashed = false, gap = Infinity } = {}) {
    const pen = this.pen;
    let last = null;
    pen.beginPath();
    for (const [x, y] of points) {
      if (y != null) pen[last !== null && x - last <= gap ? "lineTo" : "moveTo"](this.x(x), this.y(y));
      last = y == null ? null : x;
    }
    pen.strokeStyle = colour(name);
    pen.lineWidth = width * this.em;
    pen.setLineDash(dashed ? [0.4 * this.em, 0.3 * this.em] : []);
    pen.stroke();
  }

  dots(points, name) {
    this.pen.fillStyle = colour(name);
    for (const [x, y] of points.filter(([, value]) => value != null)) {
      this.pen.beginPath();
      this.pen.arc(this.x(x), this.y(y), 0.22 * this.em, 0, 2 * Math.PI);
      this.pen.fill();
    }
  }

  box([left, right], [low, high], name, opacity = 1) {
    const pen = this.pen;
    pen.fillStyle = colour(name);
    pen.globalAlpha = opacity;
    pen.fillRect(this.x(left), this.y(high), this.x(right) - this.x(left), this.y(low) - this.y(high));
    pen.globalAlpha = 1;
  }
}
