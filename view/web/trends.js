// The charts of an episode: each quantity over its course, with a line for each policy.

import { Chart } from "view/chart.js";
import { choice, el, fill, section } from "view/dom.js";
import { capital, objective } from "view/format.js";
import { BOUND, keyed, nameOf, seriesStyle } from "view/theme.js";

/** @import {Line, Plot} from "view/chart.js" */
/** @import {Episode} from "view/episode.js" */
/** @import {Playback} from "view/playback.js" */
/** @import {Style} from "view/theme.js" */
/** @typedef {Pick<Plot, "title" | "yLabel" | "range" | "levels"> & {of: (play: Playback) => number, beside?: Line}} Quantity */
/** @typedef {Omit<Plot, "x" | "xLabel"> & {frames?: number[]}} Course A plot by frame, or by some frames. */

/** @type {Style} */
const STRANDED = { ...BOUND, color: "var(--stranded)" };
/** @type {Style} */
const PINNED = { ...BOUND, color: "var(--pinned)" };

/** Charts against requests or time, with a playhead. */
export class Trends {
  /** @type {Chart[]} */
  #charts = [];
  #frame = 0;
  #courses;

  /**
   * @param {Episode} episode
   * @param {{id: string, title: string, courses: Course[], keys?: HTMLElement[]}} contents
   * @param {(frame: number) => void} jump
   */
  constructor({ scenario, plays, vms, last }, { id, title, courses, keys = [] }, jump) {
    this.#courses = courses;
    const lastArrival = plays.some((play) => play.handled === last && play.log.result?.stuck) ? last : Math.max(last - 1, 0);
    /** @type {{xLabel: string, at: (frame: number) => number}[]} */
    const axes = [
      { xLabel: "Request", at: (frame) => frame + 1 },
      { xLabel: "Arrival time (h)", at: (frame) => vms.arrival[Math.min(frame, lastArrival)] / 3600 },
    ];
    const grid = el("div", "charts");
    /** @param {number} axis */
    const draw = (axis) => {
      const { xLabel, at } = axes[axis];
      const everyFrame = new Float64Array(last + 1).map((_, frame) => at(frame));
      this.#charts.forEach((chart) => chart.destroy());
      this.#charts = courses.map(({ frames, ...plot }) => {
        const shape = axis > 0 && !frames ? "steps" : undefined;
        return new Chart({ ...plot, xLabel, x: frames?.map(at) ?? everyFrame, shape, onPick: (index) => jump(frames?.[index] ?? index) });
      });
      fill(grid, ...this.#charts.map((chart) => chart.element));
      this.show(this.#frame);
    };
    const against = choice("Against", ["Request", "Time"], draw);
    const timed = vms.arrival[lastArrival] > 0;
    against.select.selectedIndex = Number(scenario.continuous && timed);
    draw(against.select.selectedIndex);
    this.element = section(id, title, [el("span", "legend", ...plays.map(nameOf), ...keys), timed && against.element], grid);
  }

  /** @param {number} frame */
  show = (frame) => {
    this.#frame = frame;
    this.#charts.forEach((chart, i) => chart.mark(this.#courses[i].frames?.findLastIndex((sampled) => sampled <= frame) ?? frame));
  };
}

/**
 * Returns the courses of an episode: those that lead a fleet's page, and the others. It moves the plays.
 * @param {Episode} episode
 */
export function courses(episode) {
  const { scenario, plays } = episode;
  const leading = scenario.continuous ? fleetQuantities(plays) : [];
  const quantities = [...leading, ...usualQuantities(episode)];
  const samples = plays.map((play) => sample(play, quantities));
  // Policies often draw the same line, so the first of a pair is wider and shows behind the second.
  const width = (/** @type {number} */ index) => (plays.length === 2 && !scenario.continuous ? [3, 1.5][index] : undefined);
  /** @type {Course[]} */
  const all = quantities.map(({ beside, ...quantity }, q) => ({
    ...quantity,
    lines: [...plays.map(({ name, index }) => ({ name, style: seriesStyle(index), values: samples[index][q], width: width(index) })), ...(beside ? [beside] : [])],
  }));
  return {
    fleet: { id: "fleet", title: "PMs on", courses: [...all.slice(0, leading.length), ...wasteCourses(plays)], keys: [keyed(BOUND, "bound"), keyed(STRANDED, "stranded"), keyed(PINNED, "pinned")] },
    others: { id: "trends", title: scenario.continuous ? "Over the window" : "Over the episode", courses: all.slice(leading.length) },
  };
}

/**
 * @param {Playback} play
 * @param {Quantity[]} quantities
 */
function sample(play, quantities) {
  const columns = quantities.map(() => new Float64Array(play.handled + 1));
  for (let frame = 0; frame <= play.handled; frame++) {
    play.move(frame);
    for (let q = 0; q < quantities.length; q++) columns[q][frame] = quantities[q].of(play);
  }
  return columns;
}

/**
 * @param {Playback[]} plays
 * @returns {Quantity[]}
 */
function fleetQuantities(plays) {
  const { fewest } = plays[0].log;
  const bound = new Float64Array(fewest.length + 1).map((_, frame) => fewest[Math.min(frame, fewest.length - 1)]);
  return [{ title: "PMs on, and the bound", yLabel: "PMs", of: (play) => play.on, beside: { name: "bound", style: BOUND, values: bound } }];
}

/**
 * Returns each policy's waste, with the pinned on top of the stranded, all on one scale.
 * @param {Playback[]} plays
 * @returns {Course[]}
 */
function wasteCourses(plays) {
  const wastes = plays.flatMap(({ name, log: { waste } }) => (waste ? { name, ...waste, total: waste.stranded.map((stranded, i) => stranded + waste.pinned[i]) } : []));
  const most = Math.max(1, ...wastes.flatMap(({ total }) => total));
  return wastes.map(({ name, steps, stranded, pinned, total }) => ({
    title: `PMs beyond the bound: ${name}`,
    yLabel: "PMs",
    range: [0, 1.05 * most],
    frames: steps,
    lines: [
      { name: "pinned", style: PINNED, values: total, told: pinned, filled: true, width: 0.5 },
      { name: "stranded", style: STRANDED, values: stranded, filled: true, width: 0.5 },
    ],
  }));
}

/** @param {Episode} episode */
function usualQuantities({ scenario, plays }) {
  const { name, label, scale } = objective(scenario);
  const { grows, metered, continuous, stops } = scenario;
  const bound = plays[0].log.result?.bound ?? null;
  const levels = bound === null ? [] : [{ name: "bound at the end", value: scale * bound }];
  /** @type {Quantity[]} */
  const loads = scenario.resources.map((resource, r) => ({
    title: `${capital(resource.name)} load${continuous ? " of the PMs that are on" : ""}`,
    yLabel: "Allocated (%)",
    range: [0, 100],
    of: (play) => (100 * play.used[r]) / play.total[r] || 0,
  }));
  /** @type {(play: Playback) => number} */
  const soFar = ({ ended, frame, log }) => scale * (ended ? Number(log.result?.value) : log.objective[frame]);
  /** @type {[boolean, Quantity][]} */
  const others = [
    [grows && !continuous, { title: "Cluster size", yLabel: "PMs", of: (play) => play.pms }],
    [!continuous && (!grows || metered), { title: metered ? "PMs awake" : "PMs in use", yLabel: "PMs", of: (play) => play.on }],
    [metered, { title: "Power", yLabel: "Power (kW)", of: (play) => play.log.watts[play.frame] / 1000 }],
    [plays.some((play) => play.moves.length > 0), { title: "Moves so far", yLabel: "Moves", of: (play) => play.movesMade }],
    [!stops && !continuous, { title: `${capital(name)} so far`, yLabel: label, levels, of: soFar }],
  ];
  return loads.concat(others.filter(([wanted]) => wanted).map(([, quantity]) => ({ ...quantity, range: [0, null] })));
}
