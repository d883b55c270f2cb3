// Explains how a policy's episode ended, and where it lost ground.

import { el, link, scroller, table } from "view/dom.js";
import { amount, capital, count, duration, idOf, number, objective, percent, place, size, terms, vmName } from "view/format.js";
import { nameOf } from "view/theme.js";

/** @import {Child} from "view/dom.js" */
/** @import {Playback} from "view/playback.js" */
/** @import {Result, WastePlot} from "view/types.js" */
/** @typedef {(frame: number) => void} Jump */

const MOST_ROWS = 10;
const ROOMIEST = 3;

/**
 * Leaves the play at its end.
 * @param {Playback} play
 * @param {Jump} jump
 */
export function ending(play, jump) {
  play.seek(play.handled);
  const { scenario } = play;
  const result = /** @type {Result} */ (play.log.result);
  return el(
    "article",
    "ending card",
    el("header", "", el("h3", "", nameOf(play)), link("Show the end", () => jump(play.handled))),
    el("p", "", result.ending, ...misfit(play), result.leftOut > 0 && ` Left out, since no empty PM holds them: ${count(result.leftOut, "VM")}.`),
    el("p", "", ...againstBound(play, result), result.boundCut && " The bound was cut off at the end of the split."),
    ...(play.log.waste ? causes(play.log.waste) : []),
    scenario.grows && !scenario.continuous && growth(play, jump),
    waits(play, jump),
    scenario.rejects && rejections(play, jump),
    ...(play.stuck ? stranded(play) : []),
  );
}

/**
 * @param {Playback} play
 * @returns {Child[]}
 */
function misfit({ scenario, vms, vm, shape }) {
  if (!shape) return [];
  const id = idOf(vms, vm);
  return [" That is ", el("b", "", vmName(vms, vm)), `${id && ` (${id})`}, which asked for ${[size(scenario, shape.size), ...terms(shape)].join("; ")}.`];
}

/**
 * @param {Playback} play
 * @param {Result} result
 * @returns {Child[]}
 */
function againstBound({ scenario }, { bound, shortfall }) {
  if (bound === null) return ["This scenario has no bound."];
  const { spell, name } = objective(scenario);
  if (!shortfall) return [`The result equals the bound of ${spell(bound)} ${name}: no placement could do better.`];
  const gap = el("b", "", `${spell(shortfall)} ${scenario.maximize ? "more" : "less"}`);
  return [`With all resources in one pool, the result would be ${spell(bound)} ${name}: `, gap, "."];
}

/** @param {WastePlot} waste */
function causes({ strandedFor, pinnedBy }) {
  return Object.entries({ "Room is stranded for VMs of": strandedFor, "PMs are pinned by an oldest VM of": pinnedBy })
    .filter(([, parts]) => parts.length > 0)
    .map(([head, parts]) => table([head, "PMs"], parts.map(({ size, pms }) => [size, pms.toFixed(2)])));
}

/** @param {Playback} play Sums up what was free when its last request fitted nowhere. */
function stranded(play) {
  const { scenario, used, total } = play;
  const { resources } = scenario;
  const free = Array.from(total, (capacity, r) => capacity - used[r]);
  const pooled = free.every((quantity, r) => quantity >= Number(play.shape?.size[r]));
  const nodes = [...play.obstacles.keys()];
  const groups = [...Map.groupBy(nodes, (node) => play.obstacles[node])].sort(([, a], [, b]) => b.length - a.length);
  const noun = scenario.nodes > 1 ? "node" : "PM";
  const rows = groups.map(([obstacle, group]) => [
    capital(obstacle),
    number(group.length),
    ...resources.map((_, r) => amount(scenario, group.reduce((sum, node) => sum + play.free(node, r), 0))),
  ]);
  const shares = resources.flatMap(({ name }, r) => (total[r] > 0 ? `${percent(free[r] / total[r])} of ${name}` : []));
  const verdict = pooled ? "enough for it in total, but not in any one place that it may use" : "too little for it even in one pool";
  return [
    el("p", "", el("b", "", size(scenario, free)), ` were free (${shares.join(", ")}): ${verdict}.`),
    scroller("", "Obstacles", table(["Obstacle", `${capital(noun)}s`, ...resources.map(({ unit }) => `Free ${unit}`)], rows)),
    el("p", "muted", `Most is free on ${roomiest(play, nodes)}.`),
  ];
}

/**
 * Names the nodes that have the largest share of the cluster's resources free.
 * @param {Playback} play
 * @param {number[]} nodes
 */
function roomiest(play, nodes) {
  const { scenario, total } = play;
  /** @param {number} node */
  const free = (node) => scenario.resources.map((_, r) => play.free(node, r));
  /** @param {number} node */
  const share = (node) => free(node).reduce((sum, quantity, r) => sum + (quantity / total[r] || 0), 0);
  return nodes
    .toSorted((a, b) => share(b) - share(a))
    .slice(0, ROOMIEST)
    .map((node) => `${place(scenario, node)} (${size(scenario, free(node))})`)
    .join("; ");
}

/** @type {(frame: number, jump: Jump) => HTMLElement} */
const toRequest = (frame, jump) => link(`request ${number(frame + 1)}`, () => jump(frame));

/**
 * @param {Playback} play
 * @param {Jump} jump
 */
function growth(play, jump) {
  const { pms, mostPMs } = play.log;
  const { growsAbove } = play.scenario;
  const threshold = `over ${number(100 * growsAbove)}% of a resource was allocated`;
  if (mostPMs === pms) return el("p", "", `The cluster never grew: every VM fitted${growsAbove ? `, and at no time ${threshold}` : ""}.`);
  const { forced, crowded } = play.growth();
  /** @type {(cause: string, requests: number[]) => Child[]} */
  const row = (cause, requests) => [cause, number(requests.length), ...[requests[0], requests.at(-1)].map((frame) => (frame === undefined ? "–" : toRequest(frame, jump)))];
  const head = [`Growth from ${number(pms)} to ${count(mostPMs, "PM")}`, "Times", "First", "Last"];
  return scroller("growth", "Growth", table(head, [row("A VM fitted nowhere", forced), ...(growsAbove ? [row(capital(threshold), crowded)] : [])]));
}

/**
 * @param {Playback} play
 * @param {Jump} jump
 */
function waits(play, jump) {
  /** @param {number} frame */
  const wait = (frame) => play.timeAt(frame) - play.vms.arrival[frame];
  const waited = frames(play, 0).filter((frame) => wait(frame) > 0);
  if (waited.length === 0) return null;
  const forRoom = waited.filter((frame) => play.waitAt(frame).own > 0).length;
  const longest = waited.reduce((a, b) => (wait(b) > wait(a) ? b : a));
  return el(
    "p",
    "waits",
    `${count(waited.length, "VM")} waited: ${number(forRoom)} for room, and ${number(waited.length - forRoom)} only behind another, since the queue keeps its order. The first was `,
    toRequest(waited[0], jump),
    `. The longest wait was ${duration(wait(longest))}, at `,
    toRequest(longest, jump),
    ".",
  );
}

/**
 * @param {Playback} play
 * @param {Jump} jump
 */
function rejections(play, jump) {
  const { scenario, vms } = play;
  const flavors = [...Map.groupBy(frames(play, scenario.warmup), (frame) => size(scenario, vms.shape[frame].size))]
    .map(([flavor, asked]) => ({ flavor, asked, rejected: asked.filter((frame) => play.actionAt(frame) < 0) }))
    .filter(({ rejected }) => rejected.length > 0)
    .sort((a, b) => b.rejected.length - a.rejected.length);
  if (flavors.length === 0) return el("p", "", "No counted request was rejected.");
  const rows = flavors.slice(0, MOST_ROWS).map(({ flavor, asked, rejected }) => [
    flavor,
    `${number(rejected.length)} of ${number(asked.length)}`,
    percent(rejected.length / asked.length),
    toRequest(rejected[0], jump),
  ]);
  const head = [flavors.length > MOST_ROWS ? `Size (${MOST_ROWS} of ${number(flavors.length)})` : "Size", "Rejected", "Rate", "First"];
  return scroller("", "Rejections", table(head, rows));
}

/** @type {(play: Playback, from: number) => number[]} */
const frames = (play, from) => Array.from({ length: Math.max(play.handled - from, 0) }, (_, i) => from + i);
