// The results over many episodes, and the way to open one of them.

import { Chart } from "view/chart.js";
import { el, fill, scroller, section, table } from "view/dom.js";
import { capital, count, figure, number, objective, percent, rounded } from "view/format.js";
import { nameOf, seriesStyle } from "view/theme.js";

/** @import {Plot} from "view/chart.js" */
/** @import {Recording, ReplayPage, Spread} from "view/types.js" */

const HEAVY_TAIL = 100; // the ratio of the worst to the median from which an axis is logarithmic

/** @param {Float64Array} sorted */
const median = (sorted) => (sorted[(sorted.length - 1) >> 1] + sorted[sorted.length >> 1]) / 2;

/** @param {number | string} start Says how to see an episode that a file does not hold. */
export const notHeld = (start) => [
  `This file does not hold the episode from VM ${start}. To see it, run the same command with `,
  el("code", "", `-start ${start}`),
  ", or without ",
  el("code", "", "-out"),
  ".",
];

/**
 * @param {ReplayPage} page
 * @param {Spread} spread
 * @param {Recording} shown
 */
export function spreadSection({ scenario, recordings, served }, spread, shown) {
  const { starts, requests } = spread;
  const { column, label, unit, scale } = objective(scenario);
  const policies = spread.policies.map((results, index) => {
    const losses = results.losses.map((loss) => scale * loss);
    return { ...results, losses, sorted: Float64Array.from(losses).sort(), index, name: shown.plays[index].name, style: seriesStyle(index) };
  });
  /** @type {(recording: Recording, position: number) => boolean} */
  const isOf = (recording, position) => recording.start === starts[position] && recording.requests === requests[position];
  /** @param {number} position */
  const opens = (position) => served || recordings.some((recording) => isOf(recording, position));
  /** @param {number} position */
  const address = (position) => {
    const listedTwice = starts.indexOf(starts[position]) !== starts.lastIndexOf(starts[position]);
    return `?start=${starts[position]}${listedTwice ? `&requests=${requests[position]}` : ""}#request=end`;
  };

  const advice = el("p", { id: "advice", className: "card", role: "status" }, "Click a dot to pick its episode.");
  /** @param {number} position A click only picks, so that it is safe to zoom. */
  const pick = (position) => {
    const losses = policies.map(({ name, losses }) => `${name} ${rounded(losses[position])}`).join(", ");
    const way = opens(position) ? [el("a", { href: address(position) }, `Open the episode from VM ${number(starts[position])}`)] : notHeld(starts[position]);
    fill(advice, `${scenario.bounded ? "Shortfall" : label}: ${losses}. `, ...way);
  };
  /** @type {(position: number, loss: number) => HTMLElement} */
  const chip = (position, loss) => {
    const title = `The episode from VM ${number(starts[position])}`;
    if (!opens(position)) return el("button", { className: "chip absent", title, onclick: () => pick(position) }, rounded(loss));
    return el("a", { className: isOf(shown, position) ? "chip current" : "chip", title, href: address(position) }, rounded(loss));
  };

  const rows = policies.map((policy) => [
    nameOf(policy),
    el("b", "", figure(column, policy.score)),
    ...(scenario.bounded ? [figure(column, spread.bound), figure(column, policy.shortfall), percent(policy.losses.filter((loss) => loss === 0).length / starts.length)] : []),
    figure(column, median(policy.sorted) / scale),
    el("span", "worst", ...policy.worst.map((position) => chip(position, policy.losses[position]))),
  ]);
  const head = ["Policy", capital(spread.measure), ...(scenario.bounded ? ["Bound", "Shortfall", "At the bound", "Median shortfall"] : ["Median"]), "Worst episodes"];
  const notes = [spread.trimmed ? "The bound and the shortfall are those of the trimmed mean, as in eval." : "", ...spread.notes].filter(Boolean);
  const summary = el("div", "card", scroller("", "Results over the episodes", table(head, rows)), ...notes.map((note) => el("p", "muted note", note)));

  const logarithmic = policies.some(({ sorted }) => sorted[sorted.length - 1] > HEAVY_TAIL * Math.max(median(sorted), 1));
  /** @type {Pick<Plot, "yLabel" | "range" | "logarithmic">} */
  const y = { yLabel: scenario.bounded ? `Shortfall (${unit})` : label, range: [0, null], logarithmic };
  const byStart = starts.map((_, position) => position).sort((a, b) => starts[a] - starts[b]);
  const distribution = new Chart({
    title: "The episodes, sorted",
    xLabel: "Episodes (%)",
    ...y,
    x: starts.map((_, rank) => (100 * (rank + 1)) / starts.length),
    lines: policies.map(({ name, style, sorted }) => ({ name, style, values: sorted })),
  });
  const scatter = new Chart({
    title: "Each episode",
    xLabel: scenario.shuffled ? "Seed of the shuffle" : "First VM",
    ...y,
    shape: "dots",
    x: byStart.map((position) => starts[position]),
    lines: policies.map(({ name, style, losses }) => ({ name, style, values: byStart.map((position) => losses[position]) })),
    onPick: (index) => pick(byStart[index]),
  });
  scatter.mark(byStart.findIndex((position) => isOf(shown, position)));
  return section("spread", `Over ${count(starts.length, "episode")} of ${spread.source}`, [], summary, advice, el("div", "charts", distribution.element, scatter.element));
}
