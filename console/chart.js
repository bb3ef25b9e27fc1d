import { heading, make, update } from "./dom.js";

export const WINDOW_SECONDS = 300;
const MARGIN = { left: 52, top: 10, bottom: 20 };

/**
 * @param {string} tag
 * @param {Record<string, string | number>} attributes
 * @param {string} text
 */
function shape(tag, attributes, text = "") {
  const element = document.createElementNS("http://www.w3.org/2000/svg", tag);
  for (const [name, value] of Object.entries(attributes)) element.setAttribute(name, `${value}`);
  element.textContent = text;
  return element;
}

/** @param {number} most */
function roundedUp(most) {
  const unit = 10 ** Math.floor(Math.log10(most));
  return unit * [1, 2, 4, 6, 8, 10].find((step) => step * unit >= most);
}

/** Lines over the last minutes. The legend has their latest values, or those under the pointer. */
export class Chart {
  /** @type {{time: number, values: (number | null)[]}[]} */
  #points = [];
  /** @type {number | null} */
  #pointer = null;
  #legend = make("div.legend");
  #plot = shape("svg", { role: "img" });

  /** @param {{title: string, note: string, series: string[], format: (value: number) => string, most?: number}} kind */
  constructor(kind) {
    this.kind = kind;
    this.element = make("div.card.chart", heading(kind.title, this.#legend), make("p.quiet", kind.note), this.#plot);
    this.#plot.setAttribute("aria-label", kind.title);
    this.#plot.addEventListener("pointermove", (event) => {
      this.#pointer = event.clientX - this.#plot.getBoundingClientRect().left;
      this.draw();
    });
    this.#plot.addEventListener("pointerleave", () => {
      this.#pointer = null;
      this.draw();
    });
    new ResizeObserver(() => this.draw()).observe(this.element);
  }

  /**
   * @param {number} time In seconds.
   * @param {(number | null)[]} values Null where nothing was measured.
   */
  add(time, values) {
    this.#points = [...this.#points.filter((point) => point.time > time - WINDOW_SECONDS), { time, values }];
    this.draw();
  }

  draw() {
    const { width, height } = this.#plot.getBoundingClientRect();
    const points = this.#points;
    if (width === 0) return;
    const now = points.at(-1)?.time ?? 0;
    const age = now - (points[0]?.time ?? 0);
    const span = [30, 60, 120, WINDOW_SECONDS].find((seconds) => seconds >= age);
    const top = this.kind.most ?? roundedUp(Math.max(0, ...points.flatMap((point) => point.values)) || 1);
    const x = (time) => width - ((now - time) / span) * (width - MARGIN.left);
    const y = (value) => MARGIN.top + (1 - value / top) * (height - MARGIN.top - MARGIN.bottom);

    const shapes = [0, top / 2, top].flatMap((value) => [
      shape("line", { x1: MARGIN.left, x2: width, y1: y(value), y2: y(value) }),
      shape("text", { x: MARGIN.left - 6, y: y(value) + 4, "text-anchor": "end" }, this.kind.format(value)),
    ]);
    shapes.push(
      shape("text", { x: MARGIN.left, y: height - 3 }, span < 120 ? `${span} s ago` : `${span / 60} min ago`),
      shape("text", { x: width, y: height - 3, "text-anchor": "end" }, "now"),
    );
    this.kind.series.forEach((_, series) => {
      const steps = points.map(({ time, values }, i) => {
        if (values[series] === null) return "";
        const place = `${x(time).toFixed(1)},${y(values[series]).toFixed(1)}`;
        return i > 0 && points[i - 1].values[series] !== null ? `L${place}` : `M${place}h0.1`;
      });
      shapes.push(shape("path", { class: `series-${series}`, d: steps.join("") }));
    });

    const pointed = this.#pointer === null ? undefined : points.find(({ time }) => x(time) >= this.#pointer);
    if (pointed) {
      shapes.push(shape("line", { class: "pointer", x1: x(pointed.time), x2: x(pointed.time), y1: y(0), y2: y(top) }));
    }
    update(this.#plot, ...shapes);
    const entries = this.kind.series.map((name, series) => {
      const value = (pointed ?? points.at(-1))?.values[series] ?? null;
      return make(`span.series-${series}`, `${name} ${value === null ? "–" : this.kind.format(value)}`);
    });
    update(this.#legend, ...entries);
  }
}
