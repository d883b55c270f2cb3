// Explains how a policy's episode ended, and where it lost ground.

import { el, link, table } from "view/dom.js";
import { RESOURCES, amount, capital, count, duration, number, percent, place, size } from "view/format.js";
import { obstacle } from "view/machine.js";
import { objective } from "view/results.js";
import { keyed } from "view/theme.js";

/** @import {Child} from "view/dom.js" */
/** @import {Playback} from "view/playback.js" */
/** @typedef {(frame: number) => void} Jump */

const MOST_ROWS = 10;
const ROOMIEST = 3;

/**
 * Leaves the play at its end.
 * @param {Playback} play
 * @param {Jump} jump
 */
export function ending(play, jump) {
  play.move(play.handled);
  const { scenario } = play;
  return el(
    "article",
    "ending card",
    el("header", "", el("h3", "", keyed(play.index, play.name)), link("Show the end", () => jump(play.handled))),
    el("p", "", ...reason(play)),
    el("p", "", ...againstBound(play)),
    scenario.expands && growth(play, jump),
    scenario.objective === "wait" && waits(play, jump),
    scenario.objective === "rejection_rate" && rejections(play, jump),
    ...(play.flavor ? stranded(play) : []),
  );
}

/**
 * @param {Playback} play
 * @returns {Child[]}
 */
function reason({ scenario, requests, flavor, handled, log }) {
  if (!flavor) {
    return [log.ending === "complete" ? `All ${count(handled, "request")} were handled.` : `The trace's split ran out after ${count(handled, "request")}.`];
  }
  const fate = {
    blocked: "fitted nowhere, and no running VM would ever leave. The queue is charged until the trace ends.",
  }[String(log.ending)];
  const halves = flavor.split ? `, half on each node of one PM` : "";
  return [el("b", "", `VM ${requests.id[handled]} ${fate ?? "fitted nowhere."}`), ` It asked for ${size(scenario, flavor.size)}${halves}.`];
}

/**
 * @param {Playback} play
 * @returns {Child[]}
 */
function againstBound({ scenario, result }) {
  const { spell, unit } = objective(scenario);
  const cut = result.truncated && " The episode or its bound was cut off at the end of the split.";
  if (result.bound === null) return ["This scenario has no bound.", cut];
  if (!result.shortfall) return [`The result equals the bound of ${spell(result.bound)} ${unit}: no placement could do better.`, cut];
  const gap = el("b", "", `${spell(result.shortfall)} ${scenario.objective === "allocations" ? "more" : "less"}`);
  return [`With all resources in one pool, the episode ends with ${spell(result.bound)} ${unit}: `, gap, ".", cut];
}

/** @param {Playback} play Sums up what was free when its last request fitted nowhere. */
function stranded(play) {
  const { scenario, used, total } = play;
  const { resources } = scenario;
  const free = Array.from(total, (capacity, r) => capacity - used[r]);
  const pooled = resources.every((r) => free[r] >= Number(play.flavor?.size[r]));
  const nodes = Array.from({ length: play.pms * scenario.nodes }, (_, node) => node);
  const causes = [...Map.groupBy(nodes, (node) => obstacle(play, node))].sort(([, a], [, b]) => b.length - a.length);
  const noun = scenario.nodes > 1 ? "node" : "PM";
  const rows = causes.map(([cause, group]) => [
    capital(cause),
    number(group.length),
    ...resources.map((r) => amount(scenario, group.reduce((sum, node) => sum + play.free(node, r), 0))),
  ]);
  const shares = resources.filter((r) => total[r] > 0).map((r) => `${percent(free[r] / total[r])} of ${RESOURCES[r].noun}`);
  const verdict = pooled ? "enough for it in total, but stranded in pieces" : "too little for it even in one pool";
  return [
    el("p", "", el("b", "", size(scenario, free)), ` were free (${shares.join(", ")}): ${verdict}.`),
    el("div", "wide", table(["Obstacle", `${capital(noun)}s`, ...resources.map((r) => `Free ${RESOURCES[r].unit}`)], rows)),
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
  const share = (node) => scenario.resources.reduce((sum, r) => sum + (play.free(node, r) / total[r] || 0), 0);
  return nodes
    .toSorted((a, b) => share(b) - share(a))
    .slice(0, ROOMIEST)
    .map((node) => `${place(scenario, node, false)} (${size(scenario, RESOURCES.map((_, r) => play.free(node, r)))})`)
    .join("; ");
}

/** @type {(frame: number, jump: Jump) => HTMLElement} */
const toRequest = (frame, jump) => link(`request ${number(frame + 1)}`, () => jump(frame));

/**
 * @param {Playback} play
 * @param {Jump} jump
 */
function growth(play, jump) {
  if (play.result.pms === play.log.pms) return el("p", "", "The cluster never grew.");
  const { forced, crowded } = play.growth();
  /** @type {(cause: string, requests: number[]) => Child[]} */
  const row = (cause, requests) => [cause, number(requests.length), ...[requests[0], requests.at(-1)].map((frame) => (frame === undefined ? "–" : toRequest(frame, jump)))];
  const head = [`Growth from ${number(play.log.pms)} to ${count(play.result.pms, "PM")}`, "Times", "First", "Last"];
  return table(head, [row("A VM fitted nowhere", forced), row("The load passed the threshold", crowded)]);
}

/**
 * @param {Playback} play
 * @param {Jump} jump
 */
function waits(play, jump) {
  const waited = frames(play, 0).filter((frame) => play.waitAt(frame) > 0);
  if (waited.length === 0) return el("p", "", "No placed VM had to wait.");
  const longest = waited.reduce((a, b) => (play.waitAt(b) > play.waitAt(a) ? b : a));
  return el("p", "", `${count(waited.length, "VM")} waited, first at `, toRequest(waited[0], jump), `. The longest wait was ${duration(play.waitAt(longest))}, at `, toRequest(longest, jump), ".");
}

/**
 * @param {Playback} play
 * @param {Jump} jump
 */
function rejections(play, jump) {
  const { scenario, requests } = play;
  const flavors = [...Map.groupBy(frames(play, scenario.warmup), (frame) => requests.flavor[frame])]
    .map(([flavor, asked]) => ({ flavor, asked, rejected: asked.filter((frame) => play.actionAt(frame) < 0) }))
    .filter(({ rejected }) => rejected.length > 0)
    .sort((a, b) => b.rejected.length - a.rejected.length);
  if (flavors.length === 0) return el("p", "", "No counted request was rejected.");
  const rows = flavors.slice(0, MOST_ROWS).map(({ flavor, asked, rejected }) => [
    size(scenario, flavor.size),
    `${number(rejected.length)} of ${number(asked.length)}`,
    percent(rejected.length / asked.length),
    toRequest(rejected[0], jump),
  ]);
  return table([flavors.length > MOST_ROWS ? `Flavour (${MOST_ROWS} of ${number(flavors.length)})` : "Flavour", "Rejected", "Rate", "First"], rows);
}

/** @type {(play: Playback, from: number) => number[]} */
const frames = (play, from) => Array.from({ length: Math.max(play.handled - from, 0) }, (_, i) => from + i);
