// The results over all test episodes, and the way to open one of them.

import { Chart } from "view/chart.js";
import { el, fill, section, table } from "view/dom.js";
import { capital, count, number, percent, rounded } from "view/format.js";
import { objective } from "view/results.js";
import { keyed } from "view/theme.js";

/** @import {Plot} from "view/chart.js" */
/** @import {ReplayPage} from "view/types.js" */

const HEAVY_TAIL = 100; // the ratio of the worst to the median from which an axis is logarithmic

/** @param {Float64Array} values */
const mean = (values) => values.reduce((sum, value) => sum + value, 0) / values.length;

/** @param {Float64Array} sorted */
const median = (sorted) => (sorted[(sorted.length - 1) >> 1] + sorted[sorted.length >> 1]) / 2;

/**
 * @param {ReplayPage} page
 * @param {number} current The position of the episode on show, or -1.
 */
export function spread(page, current) {
  const { scenario, policies, starts } = page;
  const { label, unit, scale, spell } = objective(scenario);
  const losses = page.spread.map((s) => (scenario.bounded ? s.shortfalls : s.values).map((loss) => scale * loss));
  const sorted = losses.map((loss) => Float64Array.from(loss).sort());
  const logarithmic = sorted.some((loss) => loss[loss.length - 1] > HEAVY_TAIL * Math.max(median(loss), 1));
  /** @type {Pick<Plot, "yLabel" | "range" | "logarithmic">} */
  const y = { yLabel: scenario.bounded ? `Shortfall (${unit})` : label, range: [0, null], logarithmic };
  const byStart = starts.map((_, position) => position).sort((a, b) => starts[a] - starts[b]);
  const advice = el("p", { id: "advice", className: "card", role: "status", hidden: true });

  /** @param {number} position */
  const opens = (position) => page.served || page.recordings.some((recording) => recording.position === position);
  /** @param {number} position */
  const open = (position) => {
    if (opens(position)) return location.assign(`?episode=${position}`);
    fill(advice, "This file does not hold that episode. To see it, run the same command with ", el("code", "", `-start ${starts[position]}`), ", or without ", el("code", "", "-out"), ".").hidden = false;
  };
  /** @type {(position: number, loss: number) => HTMLElement} */
  const chip = (position, loss) => {
    const title = `Open the episode that starts at VM ${number(starts[position])}`;
    const className = `chip${position === current ? " current" : ""}${opens(position) ? "" : " absent"}`;
    return el("button", { className, title, onclick: () => open(position) }, rounded(loss));
  };

  const rows = policies.map((name, i) => [
    keyed(i, name),
    el("b", "", spell(page.spread[i].score)),
    ...(scenario.bounded ? [number(mean(sorted[i])), percent(sorted[i].filter((loss) => loss === 0).length / starts.length)] : []),
    number(median(sorted[i])),
    el("span", "worst", ...page.spread[i].worst.map((position) => chip(position, losses[i][position]))),
  ]);
  const head = ["Policy", capital(scenario.measure), ...(scenario.bounded ? ["Mean shortfall", "At the bound", "Median shortfall"] : [`Median ${label.toLowerCase()}`]), "Open the worst"];

  const distribution = new Chart({
    title: "From the best episode to the worst",
    xLabel: "Episodes (%)",
    ...y,
    x: starts.map((_, rank) => (100 * (rank + 1)) / starts.length),
    lines: policies.map((name, index) => ({ name, index, values: sorted[index] })),
  });
  const scatter = new Chart({
    title: "Each episode: click to open it",
    xLabel: "First VM",
    ...y,
    shape: "dots",
    x: byStart.map((position) => starts[position]),
    lines: policies.map((name, index) => ({ name, index, values: byStart.map((position) => losses[index][position]) })),
    onPick: (index) => open(byStart[index]),
  });
  scatter.mark(byStart.indexOf(current));
  const summary = el("div", "card wide", table(head, rows), ...(page.caveats ?? []).map((caveat) => el("p", "muted", caveat)));
  return section("spread", `Over ${count(starts.length, "episode")} of ${page.source}`, [], summary, advice, el("div", "charts", distribution.element, scatter.element));
}
