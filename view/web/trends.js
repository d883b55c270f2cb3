// The charts of an episode: each quantity over its course, with a line for each policy.

import { Chart } from "view/chart.js";
import { choice, el, fill, section } from "view/dom.js";
import { RESOURCES } from "view/format.js";
import { objective } from "view/results.js";
import { keyed } from "view/theme.js";

/** @import {Plot} from "view/chart.js" */
/** @import {Episode} from "view/episode.js" */
/** @import {Playback} from "view/playback.js" */
/** @typedef {Pick<Plot, "title" | "yLabel" | "range" | "levels"> & {of: (play: Playback) => number}} Quantity */

export class Trends {
  /** @type {Chart[]} */
  #charts = [];
  #frame = 0;

  /**
   * Moves the plays.
   * @param {Episode} episode
   * @param {(frame: number) => void} jump
   */
  constructor(episode, jump) {
    const { plays, requests, last } = episode;
    const shown = quantities(episode);
    const samples = plays.map((play) => sample(play, shown));
    /** @type {(at: (frame: number) => number) => Float64Array} */
    const along = (at) => new Float64Array(last + 1).map((_, frame) => at(frame));
    const lastArrival = plays.some((play) => play.handled === last && play.flavor) ? last : Math.max(last - 1, 0);
    const axes = [
      { xLabel: "Request", x: along((frame) => frame + 1) },
      { xLabel: "Arrival time (h)", x: along((frame) => requests.arrival[Math.min(frame, lastArrival)] / 3600) },
    ];
    // Policies often draw the same line, so the first of a pair is wider and shows behind the second.
    const width = (/** @type {number} */ index) => (plays.length === 2 ? [3, 1.5][index] : undefined);
    const grid = el("div", "charts");
    /** @param {number} axis */
    const draw = (axis) => {
      this.#charts.forEach((chart) => chart.destroy());
      this.#charts = shown.map((quantity, q) => {
        const lines = plays.map(({ name, index }) => ({ name, index, values: samples[index][q], width: width(index) }));
        return new Chart({ ...quantity, ...axes[axis], lines, shape: axis > 0 ? "steps" : undefined, onPick: jump });
      });
      fill(grid, ...this.#charts.map((chart) => chart.element));
      this.show(this.#frame);
    };
    draw(0);
    const legend = el("span", "legend", ...plays.map((play) => keyed(play.index, play.name)));
    this.element = section("trends", "Over the episode", [legend, choice("Against", ["Request", "Time"], draw).element], grid);
  }

  /** @param {number} frame */
  show(frame) {
    this.#frame = frame;
    for (const chart of this.#charts) chart.mark(frame);
  }
}

/**
 * @param {Playback} play
 * @param {Quantity[]} shown
 */
function sample(play, shown) {
  const columns = shown.map(() => new Float64Array(play.handled + 1));
  for (let frame = 0; frame <= play.handled; frame++) {
    play.move(frame);
    shown.forEach((quantity, q) => (columns[q][frame] = quantity.of(play)));
  }
  return columns;
}

/** @param {Episode} episode */
function quantities({ scenario, plays }) {
  const { name, label, scale } = objective(scenario);
  const { bound } = plays[0].result;
  const levels = bound === null ? [] : [{ name: "bound at the end", value: bound }];
  /** @type {Quantity[]} */
  const loads = scenario.resources.map((r) => ({
    title: `${RESOURCES[r].name} load`,
    yLabel: "Allocated (%)",
    range: [0, 100],
    of: (play) => (100 * play.used[r]) / play.total[r] || 0,
  }));
  /** @type {[boolean, Quantity][]} */
  const others = [
    [scenario.expands, { title: "Cluster size", yLabel: "PMs", of: (play) => play.pms }],
    [!scenario.expands || scenario.metered, { title: scenario.metered ? "PMs awake" : "PMs in use", yLabel: "PMs", of: (play) => play.awake }],
    [scenario.metered, { title: "Power", yLabel: "Power (kW)", of: (play) => play.log.watts[play.frame] / 1000 }],
    [scenario.objective !== "allocations", { title: `${name} so far`, yLabel: label, levels, of: (play) => scale * play.log.objective[play.frame] }],
  ];
  return loads.concat(others.filter(([wanted]) => wanted).map(([, quantity]) => ({ ...quantity, range: [0, null] })));
}
