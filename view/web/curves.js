// A chart for each metric, with a line for each run.

import { Chart } from "view/chart.js";
import { choice, el, fill, section } from "view/dom.js";
import { capital } from "view/format.js";
import { keyed } from "view/theme.js";

/** @import {Plot} from "view/chart.js" */
/** @import {RunContents} from "view/types.js" */
/** @typedef {RunContents & {name: string, index: number}} Learner */

const AXES = /** @type {const} */ ([
  { column: "steps", xLabel: "Environment steps" },
  { column: "seconds", xLabel: "Training time (s)" },
]);
const SMOOTHING = [0, 0.6, 0.9];
const HEIGHT = 250;
/** @type {Partial<Plot>} An untrained policy falls so far short that a linear axis would hide all later progress. */
const FROM_ZERO = { range: [0, null], logarithmic: true };
const MOST_KEYS = 14; // in the legend

export class Curves {
  /** @type {Chart[]} */
  #charts = [];
  /** @type {Learner[]} */
  #runs = [];
  #drawn = "";
  #grid = el("div", "charts curves");
  #legend = el("span", "legend");
  #axis = choice("Against", ["Steps", "Time"], () => this.show(this.#runs));
  #smoothing = choice("Smoothing", ["None", "Light", "Strong"], () => this.show(this.#runs));
  element = section("curves", "Learning curves", [this.#smoothing.element, this.#axis.element], this.#legend, this.#grid);

  /** @param {Learner[]} runs */
  show(runs) {
    this.#runs = runs;
    const tasks = [...Map.groupBy(runs, (run) => run.task)];
    const plots = [
      ...tasks.flatMap(([task, peers]) => [
        { ...this.#plot(`Validation: ${task}`, capital(peers[0].measure), "validation", peers), levels: levels(peers) },
        { ...this.#plot(`Shortfall: ${task}`, capital(peers[0].measure), "shortfall", peers), ...FROM_ZERO },
      ]),
      this.#plot("Training loss", "Loss", "loss", runs),
    ].filter((plot) => plot.lines.length > 0);
    const drawn = JSON.stringify(plots, (key, value) => (key === "x" || key === "values" ? undefined : value));
    if (drawn === this.#drawn) return plots.forEach((plot, i) => this.#charts[i].update(plot));
    this.#drawn = drawn;
    this.#charts.forEach((chart) => chart.destroy());
    this.#charts = plots.map((plot) => new Chart(plot));
    fill(this.#legend, ...(runs.length <= MOST_KEYS ? runs.map((run) => keyed(run.index, run.name)) : []));
    fill(this.#grid, ...this.#charts.map((chart) => chart.element), plots.length === 0 && el("p", "card muted", "Tick a run that has been validated."));
  }

  /**
   * @param {string} title
   * @param {string} yLabel
   * @param {keyof RunContents["metrics"]} metric
   * @param {Learner[]} runs
   * @returns {Plot}
   */
  #plot(title, yLabel, metric, runs) {
    const { column, xLabel } = AXES[this.#axis.select.selectedIndex];
    const weight = SMOOTHING[this.#smoothing.select.selectedIndex];
    const curves = runs.flatMap(({ name, index, metrics }) => {
      /** @param {(number | null)[]} cells */
      const measured = (cells) => cells.filter((_, row) => metrics[metric][row] !== null && metrics[column][row] !== null).map(Number);
      const xs = measured(metrics[column]);
      return xs.length > 0 ? [{ name, index, xs, ys: smooth(measured(metrics[metric]), weight) }] : [];
    });
    const [x, ...columns] = curves.length > 0 ? uPlot.join(curves.map(({ xs, ys }) => [xs, ys])) : [[]];
    return { title, xLabel, yLabel, x, height: HEIGHT, lines: curves.map(({ name, index }, i) => ({ name, index, values: columns[i] })) };
  }
}

/**
 * Returns the bound and the best heuristic, if the runs were all validated on the same episodes.
 * @param {Learner[]} runs
 */
function levels(runs) {
  const [{ baselines, maximize }] = runs;
  if (runs.some((run) => JSON.stringify(run.baselines) !== JSON.stringify(baselines))) return [];
  const ranked = baselines.map(({ name, validation }) => ({ name, value: validation })).sort((a, b) => (maximize ? b.value - a.value : a.value - b.value));
  return ranked.slice(0, ranked[0]?.name === "bound" ? 2 : 1);
}

/**
 * An exponential moving average, corrected for its start at zero.
 * @param {number[]} values
 * @param {number} weight Of the past.
 */
function smooth(values, weight) {
  let average = 0;
  return values.map((value, i) => (average = weight * average + (1 - weight) * value) / (1 - weight ** (i + 1)));
}
