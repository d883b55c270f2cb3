// The table of an episode's results, which are those that eval reports.

import { el, link, table } from "view/dom.js";
import { firstDifference } from "view/episode.js";
import { capital, number } from "view/format.js";
import { keyed } from "view/theme.js";

/** @import {Child} from "view/dom.js" */
/** @import {Episode} from "view/episode.js" */
/** @import {Playback} from "view/playback.js" */
/** @import {Scenario} from "view/types.js" */

/**
 * Returns the words for a scenario's objective. A rate is scaled to per cent.
 * @param {Scenario} scenario
 */
export function objective(scenario) {
  const rate = scenario.objective === "rejection_rate";
  const [, name, unit = name] = /^(.*?)(?: \((.*)\))?$/.exec(scenario.label) ?? [];
  const scale = rate ? 100 : 1;
  return {
    scale,
    name: capital(name),
    unit: rate ? "rejected" : unit,
    label: capital(scenario.label) + (rate ? " (%)" : ""),
    /** @type {(value: number, format?: (x: number) => string) => string} */
    spell: (value, format = number) => format(scale * value) + (rate ? "%" : ""),
  };
}

/**
 * @param {Episode} episode
 * @param {boolean} illustrativePrices
 * @param {(frame: number) => void} jump
 */
export function results({ scenario, plays }, illustrativePrices, jump) {
  const { label, scale } = objective(scenario);
  const rejects = scenario.objective === "rejection_rate";
  /** @param {Playback} play */
  const parting = (play) => {
    const frame = firstDifference([plays[0], play]);
    return frame < 0 ? "–" : link(`request ${number(frame + 1)}`, () => jump(frame));
  };
  /** @type {[boolean, Child, (play: Playback) => Child][]} */
  const columns = [
    [true, "Policy", (play) => keyed(play.index, play.name)],
    [true, label, ({ result }) => el("b", "", number(scale * result.value))],
    [scenario.bounded, "Bound", ({ result }) => number(result.bound)],
    [scenario.bounded, "Shortfall", ({ result }) => number(result.shortfall)],
    [scenario.objective !== "allocations", "Allocations", ({ result }) => number(result.allocations)],
    [rejects, "Rejected", ({ result }) => number(result.rejected)],
    [scenario.expands, "PMs at the end", ({ result }) => number(result.pms)],
    [scenario.metered && scenario.objective !== "kwh", "Energy (kWh)", ({ result }) => number(result.kwh)],
    [scenario.metered, "PM-hours awake", ({ result }) => number(result.awakeHours)],
    [true, illustrativePrices ? "Income (illustrative)" : "Income", ({ result }) => number(result.income)],
    [rejects, "Income lost", ({ result }) => number(result.lostIncome)],
    [plays.length > 1, el("span", { title: `From ${plays[0].name}` }, "First differs at"), parting],
  ];
  const shown = columns.filter(([wanted]) => wanted);
  return el("div", { id: "results", className: "card wide" }, table(shown.map(([, head]) => head), plays.map((play) => shown.map(([, , cell]) => cell(play)))));
}
