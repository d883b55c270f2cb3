// The learning curves: for each group of comparable runs, a chart for each metric.

import { Chart } from "view/chart.js";
import { levels, measureOf, scaleOf } from "view/comparable.js";
import { choice, el, fill, section } from "view/dom.js";
import { capital } from "view/format.js";
import { nameOf, seriesStyle } from "view/theme.js";

/** @import {Plot} from "view/chart.js" */
/** @import {Group, Learner} from "view/comparable.js" */
/** @typedef {Learner & {index: number}} Drawn */

const AXES = /** @type {const} */ ([
  { column: "steps", xLabel: "Environment steps" },
  { column: "seconds", xLabel: "Training time (s)" },
]);
const SMOOTHING = [0, 1, 4]; // the points on each side
const HEIGHT = 230;
/** @type {Partial<Plot>} An untrained policy falls so far short that a linear axis would hide all later progress. */
const FROM_ZERO = { range: [0, null], logarithmic: true };

export class Curves {
  /** @type {Chart[]} */
  #charts = [];
  #again = () => {};
  #drawn = "";
  #groups = el("div", "groups");
  #axis = choice("Against", ["Steps", "Time"], () => this.#again());
  #smoothing = choice("Smoothing", ["None", "Light", "Strong"], () => this.#again());
  element = section("curves", "Learning curves", [el("span", "muted", "○ the exported policy"), this.#smoothing.element, this.#axis.element], this.#groups);

  /**
   * @param {Group[]} groups
   * @param {Map<string, number>} shown The colour of each run to draw.
   */
  show(groups, shown) {
    this.#again = () => this.show(groups, shown);
    const blocks = groups
      .map((group) => {
        const runs = group.runs.filter(({ name }) => shown.has(name)).map((run) => ({ ...run, index: Number(shown.get(run.name)) }));
        return { title: group.title, keys: runs.map(({ name, index }) => ({ name, index })), plots: this.#plots(group, runs) };
      })
      .filter(({ plots }) => plots.length > 0);
    const drawn = JSON.stringify(blocks, (key, value) => (["x", "values", "ring"].includes(key) ? undefined : value));
    if (drawn === this.#drawn) return blocks.flatMap(({ plots }) => plots).forEach((plot, i) => this.#charts[i].update(plot));
    this.#drawn = drawn;
    this.#charts.forEach((chart) => chart.destroy());
    this.#charts = [];
    const elements = blocks.map(({ title, keys, plots }) => {
      const charts = plots.map((plot) => new Chart(plot));
      this.#charts.push(...charts);
      const grid = el("div", "charts", ...charts.map((chart) => chart.element));
      return el("div", "group", el("h3", "", capital(title)), el("span", "legend", ...keys.map(nameOf)), grid);
    });
    fill(this.#groups, ...elements, blocks.length === 0 && el("p", "card muted", "Tick a run that has been validated."));
  }

  /**
   * @param {Group} group
   * @param {Drawn[]} runs
   */
  #plots(group, runs) {
    const measure = capital(measureOf(group.runs[0]));
    return [
      { ...this.#plot(`Validation (${group.runs[0].maximize ? "higher" : "lower"} is better)`, measure, "validation", runs), levels: levels(group) },
      { ...this.#plot("Shortfall from the bound", measure, "shortfall", runs), ...FROM_ZERO },
      this.#plot("Training loss", "Loss", "loss", runs),
    ].filter((plot) => plot.lines.length > 0);
  }

  /**
   * @param {string} title
   * @param {string} yLabel
   * @param {keyof Learner["metrics"]} metric
   * @param {Drawn[]} runs
   * @returns {Plot}
   */
  #plot(title, yLabel, metric, runs) {
    const { column, xLabel } = AXES[this.#axis.select.selectedIndex];
    const reach = SMOOTHING[this.#smoothing.select.selectedIndex];
    const curves = runs.flatMap((run) => {
      const { metrics, exported } = run;
      /** @type {(row: number) => [number, number]} */
      const point = (row) => [Number(metrics[column][row]), Number(metrics[metric][row]) * (metric === "loss" ? 1 : scaleOf(run))];
      const rows = [...metrics.steps.keys()].filter((row) => metrics[metric][row] !== null && metrics[column][row] !== null);
      const [xs, ys] = [0, 1].map((axis) => rows.map((row) => point(row)[axis]));
      const untrained = rows.filter((row) => metrics.steps[row] === 0).length;
      const ring = metric !== "loss" && rows.includes(exported) ? point(exported) : undefined;
      return rows.length > 0 ? [{ run, ring, xs, ys: [...ys.slice(0, untrained), ...smooth(ys.slice(untrained), reach)] }] : [];
    });
    const [x, ...columns] = curves.length > 0 ? uPlot.join(curves.map(({ xs, ys }) => [xs, ys])) : [[]];
    const lines = curves.map(({ run, ring }, i) => ({ name: run.name, style: seriesStyle(run.index), values: columns[i], ring }));
    return { title: reach > 0 ? `${title}, smoothed` : title, xLabel, yLabel, x, height: HEIGHT, lines };
  }
}

/**
 * A moving median, with as many points before each as after it. Unlike an average of the past, it does
 * not lag behind a curve that improves, and it leaves the last point as it is.
 * @param {number[]} values
 * @param {number} reach
 */
function smooth(values, reach) {
  return values.map((_, i) => {
    const side = Math.min(reach, i, values.length - 1 - i);
    return values.slice(i - side, i + side + 1).sort((a, b) => a - b)[side];
  });
}
