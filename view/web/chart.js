// A uPlot chart in a card, with the page's colours, a tooltip and an optional playhead.

import { el } from "view/dom.js";
import { rounded, ticks } from "view/format.js";
import { color, keyed, onThemeChange } from "view/theme.js";
import { hideTooltip, showTooltip } from "view/tooltip.js";

/** @import {Style} from "view/theme.js" */

const FONT = "11px system-ui, sans-serif";
const HEIGHT = 190;
const ASINH = 4; // of uPlot.Scale.Distr
const DOUBLE_CLICK_MILLISECONDS = 250;
const MOST_STEPS = 5000; // more points are joined by lines, which uPlot thins out

/**
 * @typedef {object} Line
 * @property {string} name
 * @property {Style} style
 * @property {ArrayLike<number | null | undefined>} values May be shorter than x. The line skips undefined ones.
 * @property {ArrayLike<number>} [told] What the tooltip gives, if not the values.
 * @property {boolean} [filled] Down to zero.
 * @property {number} [width]
 * @property {[number, number]} [ring] A point to mark.
 */

/** @typedef {{name: string, value: number}} Level A horizontal line to compare with. */

/**
 * @typedef {object} Plot
 * @property {string} title
 * @property {string} xLabel
 * @property {string} yLabel
 * @property {ArrayLike<number>} x Ascending.
 * @property {Line[]} lines
 * @property {[number, number | null]} [range] Of y; a null top follows the data.
 * @property {boolean} [logarithmic] Of y. It is linear below 1, so zero has a place.
 * @property {"steps" | "dots"} [shape]
 * @property {Level[]} [levels]
 * @property {number} [height]
 * @property {(index: number) => void} [onPick] Called with the point that was clicked.
 */

export class Chart {
  #head = el("div", { className: "playhead", hidden: true });
  #alive = new AbortController();
  #at = -1;
  #describing = false;
  #plot;
  #uplot;
  #sizes;

  /** @param {Plot} plot */
  constructor(plot) {
    const frame = el("div", "plot");
    this.element = el("figure", "card", el("figcaption", "", plot.title), frame);
    this.#plot = plot;
    this.#uplot = new uPlot(this.#options(), columns(plot), frame);
    this.#uplot.over.append(this.#head);
    this.#uplot.over.classList.toggle("pickable", Boolean(plot.onPick));
    let pick = 0; // it waits, since a second click zooms out instead
    this.#uplot.over.onclick = ({ detail: clicks }) => {
      const index = this.#pointed();
      clearTimeout(pick);
      if (clicks < 2 && typeof index === "number") pick = window.setTimeout(() => plot.onPick?.(index), DOUBLE_CLICK_MILLISECONDS);
    };
    this.#sizes = new ResizeObserver(() => this.#uplot.setSize({ width: frame.clientWidth, height: this.#uplot.height }));
    this.#sizes.observe(frame);
    onThemeChange(() => this.#uplot.redraw(false, true), this.#alive.signal);
  }

  /** @param {number} index The point to put the playhead on. */
  mark(index) {
    this.#at = index;
    const { min, max } = this.#uplot.scales.x;
    const share = (this.#plot.x[index] - Number(min)) / (Number(max) - Number(min));
    this.#head.hidden = !(share >= 0 && share <= 1);
    this.#head.style.left = `${100 * share}%`;
  }

  /** @param {Plot} plot More points of the same lines. A zoom is kept. */
  update(plot) {
    const { min, max } = this.#uplot.scales.x;
    const before = this.#plot.x;
    const zoomed = Number(min) > before[0] || Number(max) < before[before.length - 1];
    this.#plot = plot;
    this.#uplot.setData(columns(plot), !zoomed);
    if (zoomed) this.#uplot.redraw();
  }

  destroy() {
    if (this.#describing) hideTooltip();
    this.#alive.abort();
    this.#sizes.disconnect();
    this.#uplot.destroy();
  }

  /** @returns {uPlot.Options} */
  #options() {
    const { xLabel, yLabel, lines, range, logarithmic, shape, levels = [], height = HEIGHT } = this.#plot;
    /** @type {uPlot.Range.Function} */
    const yRange = (_, min, max) => {
      const rings = this.#plot.lines.flatMap(({ ring }) => ring?.[1] ?? []);
      const extremes = [min, max, ...rings, ...levels.map(({ value }) => value)];
      if (!range) return uPlot.rangeNum(Math.min(...extremes), Math.max(...extremes), 0.1, true);
      return [range[0], range[1] ?? (1.05 * Math.max(...extremes) || 1)];
    };
    return {
      width: 400,
      height,
      padding: [8, 20, 0, 0],
      legend: { show: false },
      cursor: { x: shape !== "dots", y: false, drag: { dist: 5 }, ...(shape === "dots" && { dataIdx: () => this.#pointed() ?? null }) },
      scales: { x: { time: false }, y: { range: yRange, ...(logarithmic && { distr: ASINH }) } },
      axes: [{ ...axis(xLabel), size: 24, space: 64 }, { ...axis(yLabel), size: 50, space: 28, ...(logarithmic && { splits: decades, filter: (_, splits) => splits }) }],
      series: [{}, ...lines.map((line) => series(line, shape === "steps" && this.#plot.x.length > MOST_STEPS ? undefined : shape))],
      hooks: {
        setCursor: [() => this.#describe()],
        draw: [(u) => drawLevels(u, levels), (u) => drawRings(u, this.#plot.lines), () => this.mark(this.#at)],
      },
    };
  }

  /** Returns the point under the pointer. Among dots, height counts too, or an outlier could not be hit. */
  #pointed() {
    const { cursor, valToPos } = this.#uplot;
    const { x, lines, shape } = this.#plot;
    if (shape !== "dots" || typeof cursor.idx !== "number") return cursor.idx;
    let [closest, least] = [cursor.idx, Infinity];
    for (const { values } of lines) {
      for (let i = 0; i < values.length; i++) {
        const distance = Math.hypot(valToPos(x[i], "x") - Number(cursor.left), valToPos(Number(values[i]), "y") - Number(cursor.top));
        if (distance < least) [closest, least] = [i, distance];
      }
    }
    return closest;
  }

  #describe() {
    const index = this.#pointed();
    if (this.#describing) hideTooltip();
    this.#describing = typeof index === "number";
    if (typeof index !== "number") return;
    const { x, xLabel, lines, levels = [] } = this.#plot;
    const rows = [
      ...lines.map((line) => el("div", "", keyed(line.style, line.name), reading(line, x, index))),
      ...levels.map(({ name, value }) => el("div", "muted", el("span", "", name), el("span", "", rounded(value)))),
    ];
    const { left = 0, top = 0 } = this.#uplot.cursor;
    const frame = this.#uplot.over.getBoundingClientRect();
    showTooltip(frame.left + left, frame.top + top, el("div", "muted", `${xLabel}: ${rounded(x[index])}`), ...rows);
  }
}

/** @param {Plot} plot */
function columns({ x, lines }) {
  const padded = lines.map(({ values }) => (values.length === x.length ? values : Array.from(x, (_, i) => values[i])));
  return /** @type {uPlot.AlignedData} */ ([x, ...padded]);
}

/**
 * Says what a line has at a point. Where it has nothing, it says where its last value is from, or that it has ended.
 * @param {Line} line
 * @param {ArrayLike<number>} x
 * @param {number} index
 */
function reading({ values, told = /** @type {ArrayLike<number>} */ (values) }, x, index) {
  if (values[index] !== undefined) return el("b", "", rounded(told[index]));
  const isSet = (/** @type {unknown} */ value) => value !== undefined;
  const all = Array.from(values);
  const previous = all.slice(0, index).findLastIndex(isSet);
  if (previous < 0) return el("span", "muted", "not begun");
  if (!all.slice(index).some(isSet)) return el("span", "muted", `ends at ${rounded(x[previous])}`);
  return el("span", "muted", `${rounded(told[previous])} at ${rounded(x[previous])}`);
}

/**
 * @param {string} label
 * @returns {uPlot.Axis}
 */
const axis = (label) => ({
  label,
  font: FONT,
  labelFont: FONT,
  labelSize: 16,
  gap: 4,
  stroke: () => color("var(--muted)"),
  grid: { stroke: () => color("var(--grid)"), width: 1 },
  ticks: { show: false },
  values: (_, values) => ticks(values),
});

/** @param {uPlot} u Returns the ticks of its logarithmic axis. */
function decades(u) {
  const max = Number(u.scales.y.max);
  if (max < 2) return [0, 0.5, 1].map((share) => share * Number(max.toPrecision(1)));
  const splits = [0];
  const factor = max > 1e5 ? 100 : 10;
  for (let split = 1; split <= max; split *= factor) splits.push(split, ...(max < 1000 ? [3 * split] : []));
  return splits.filter((split) => split <= max && (split !== 1 || max < 1000));
}

/**
 * @param {Line} line
 * @param {Plot["shape"]} shape
 * @returns {uPlot.Series}
 */
function series({ style, filled, width = 1.5 }, shape) {
  const stroke = () => color(style.color);
  if (shape === "dots") return { stroke, alpha: 0.8, paths: () => null, points: { show: true, size: 4, width: 0, fill: stroke } };
  const paths = shape === "steps" ? uPlot.paths.stepped?.({ align: 1 }) : uPlot.paths.linear?.();
  const show = (/** @type {uPlot} */ u) => u.data[0].length < 30; // a lone point has no line
  return { stroke, paths, dash: style.dash, width, points: { show, size: 4, fill: stroke }, ...(filled && { fill: stroke }) };
}

/** @type {(u: uPlot, lines: Line[]) => void} */
function drawRings({ ctx, bbox, valToPos }, lines) {
  ctx.save();
  ctx.lineWidth = 2 * devicePixelRatio;
  ctx.setLineDash([]);
  for (const { ring, style } of lines) {
    if (!ring) continue;
    const x = valToPos(ring[0], "x", true);
    if (x < bbox.left - 1 || x > bbox.left + bbox.width + 1) continue;
    ctx.strokeStyle = color(style.color);
    ctx.beginPath();
    ctx.arc(x, valToPos(ring[1], "y", true), 6 * devicePixelRatio, 0, 2 * Math.PI);
    ctx.stroke();
  }
  ctx.restore();
}

/**
 * Draws levels, with their names on alternate sides so that close ones stay legible.
 * @param {uPlot} u
 * @param {Level[]} levels
 */
function drawLevels({ ctx, bbox, valToPos }, levels) {
  const pixel = devicePixelRatio;
  ctx.save();
  ctx.strokeStyle = ctx.fillStyle = color("var(--muted)");
  ctx.lineWidth = pixel;
  ctx.setLineDash([4 * pixel, 4 * pixel]);
  levels.forEach(({ name, value }, i) => {
    const y = valToPos(value, "y", true);
    const below = i % 2 === 1 || y - bbox.top < 14 * pixel;
    ctx.stroke(new Path2D(`M${bbox.left} ${y}h${bbox.width}`));
    Object.assign(ctx, { textAlign: i % 2 ? "right" : "left", textBaseline: below ? "top" : "bottom" });
    ctx.fillText(name, bbox.left + (i % 2 ? bbox.width - 4 * pixel : 4 * pixel), y + (below ? 3 : -3) * pixel);
  });
  ctx.restore();
}
