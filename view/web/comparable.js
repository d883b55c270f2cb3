// Which runs can be compared: those that were scored in the same way, on the same episodes of the same cluster.

/** @import {Run, RunContents} from "view/types.js" */

/** @typedef {Run & RunContents} Learner */

/**
 * @typedef {object} Group
 * @property {string} title
 * @property {Learner[]} runs
 * @property {Learner | undefined} best By its exported policy, if there are several.
 */

const BOUND = "bound";
const CONDITION = /^(cluster_args|env_args|trace|prices)\.|^train\.validation_episodes$/;

/** @param {Learner} run Returns the score of its exported policy, in the unit that people see. */
export function exportedScore(run) {
  const score = run.metrics.validation[run.exported] ?? null;
  return score === null ? null : scaleOf(run) * score;
}

/** @param {Learner} run */
export const scaleOf = (run) => (run.percent ? 100 : 1);

/** @param {Learner} run Names its measure, with the unit. */
export const measureOf = (run) => (run.measure || "score") + (run.percent ? " (%)" : "");

/** @param {Learner} run Returns the settings that decide what its scores mean. */
const conditions = (run) => new Map(run.settings.filter(([key]) => CONDITION.test(key)));

/** @param {Learner[]} runs Returns the keys of the conditions in which they differ. */
function differences(runs) {
  const all = runs.map(conditions);
  const keys = new Set(all.flatMap((values) => [...values.keys()]));
  return [...keys].filter((key) => all.some((values) => values.get(key) !== all[0].get(key)));
}

/**
 * Settings can be spelled in many ways, and a trace's file can change. So the test is whether the bound
 * and the rules did equally well in both runs, and the settings decide only where they share no rule.
 * @type {(a: Learner, b: Learner) => boolean}
 */
function comparable(a, b) {
  if (a.task !== b.task || a.measure !== b.measure) return false;
  const scores = new Map(b.baselines.map(({ name, validation }) => [name, validation]));
  const shared = a.baselines.filter(({ name }) => scores.has(name));
  if (shared.some(({ name, validation }) => Math.abs(validation - Number(scores.get(name))) > 1e-9 * Math.abs(validation))) return false;
  return shared.some(({ name }) => name !== BOUND) || differences([a, b]).length === 0;
}

/**
 * @param {Learner[]} runs
 * @returns {Group[]}
 */
export function groupRuns(runs) {
  /** @type {Learner[][]} */
  const groups = [];
  for (const run of runs) {
    const peers = groups.find((group) => comparable(group[0], run));
    if (peers) peers.push(run);
    else groups.push([run]);
  }
  groups.sort(([a], [b]) => a.task.localeCompare(b.task, "en", { numeric: true }));
  return groups.map((peers) => ({ title: titleOf(peers[0], groups.map(([first]) => first)), runs: peers, best: peers.length > 1 ? bestOf(peers) : undefined }));
}

/**
 * Names a group by its task and, where others have the same, by what sets it apart.
 * @param {Learner} run
 * @param {Learner[]} firsts Of each group.
 */
function titleOf(run, firsts) {
  const namesakes = firsts.filter(({ task, measure }) => task === run.task && measure === run.measure);
  if (namesakes.length === 1) return run.task;
  const own = conditions(run);
  // A key that some lack says little: it may be a default that another release did not write.
  const keys = differences(namesakes).filter((key) => namesakes.every((other) => conditions(other).has(key)));
  const apart = keys.map((key) => `${key}: ${own.get(key)}`).join(", ");
  return `${run.task} (${apart || `set ${namesakes.indexOf(run) + 1} of validation episodes`})`;
}

/** @param {Learner[]} runs */
function bestOf(runs) {
  const sign = runs[0].maximize ? -1 : 1;
  return runs.filter((run) => exportedScore(run) !== null).sort((a, b) => sign * (Number(exportedScore(a)) - Number(exportedScore(b))))[0];
}

/** @param {Group} group Returns the bound, and the best rule that any of its runs has scored. */
export function levels({ runs }) {
  const sign = runs[0].maximize ? -1 : 1;
  const all = runs.flatMap((run) => run.baselines.map(({ name, validation }) => ({ name, value: scaleOf(run) * validation })));
  const rules = all.filter(({ name }) => name !== BOUND).sort((a, b) => sign * (a.value - b.value));
  return [all.find(({ name }) => name === BOUND), rules[0]].filter((level) => level !== undefined);
}
