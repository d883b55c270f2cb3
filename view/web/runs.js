// The page that compares training runs, and follows them while it is served.

import { Curves } from "view/curves.js";
import { byID, el, fill, link, pageData, section, setHeading, table } from "view/dom.js";
import { count, duration, number, rounded } from "view/format.js";
import { keyed } from "view/theme.js";

/** @import {Run, RunContents, Snapshot} from "view/types.js" */

const POLL_MILLISECONDS = 2000;
const FIRST_SHOWN = 7; // the most recent runs

const page = /** @type {Snapshot} */ (pageData());
/** @type {Run[]} */
let runs = [];
/** @type {Map<string, RunContents>} */
const contents = new Map();
/** @type {Map<string, number>} The colour of each run that is compared. */
const shown = new Map();

const curves = new Curves();
const list = el("div", "card wide list");
const settings = el("div", "card wide");
const status = el("span", { id: "status", role: "status", className: "muted" }, page.served ? "Following" : `As of ${new Date(page.time).toLocaleString()}`);
const filter = el("input", { type: "search", placeholder: "Filter by name", ariaLabel: "Filter by name", oninput: showList });
const differing = el("input", { type: "checkbox", checked: true, onchange: showSettings });

const matching = () => runs.filter(({ name }) => name.toLowerCase().includes(filter.value.toLowerCase()));
const compared = () => runs.filter(({ name }) => shown.has(name)).map(({ name }) => ({ name, index: Number(shown.get(name)), ...contentsOf(name) }));
/** @param {string} name */
const contentsOf = (name) => /** @type {RunContents} */ (contents.get(name));

byID("theme").before(status);
fill(
  byID("main"),
  section("runs", "Runs", [link("Compare all listed", () => pick(matching(), true)), link("Clear", () => pick(runs, false)), filter], list),
  curves.element,
  section("settings", "Settings", [el("label", "", differing, "Only those that differ")], settings),
);
take(page);
show();
if (page.served) setTimeout(follow, POLL_MILLISECONDS, page.time);

/**
 * Merges a snapshot. A new run joins the comparison while there is room.
 * @param {Snapshot} snapshot
 */
function take(snapshot) {
  const known = new Set(runs.map(({ name }) => name));
  for (const run of snapshot.runs) if (run.contents) contents.set(run.name, run.contents);
  runs = snapshot.runs.filter(({ name }) => contents.has(name)).sort((a, b) => a.name.localeCompare(b.name, "en", { numeric: true }));
  for (const name of shown.keys()) if (!runs.some((run) => run.name === name)) shown.delete(name);
  const recent = runs.filter(({ name }) => !known.has(name)).sort((a, b) => b.modified - a.modified).slice(0, Math.max(FIRST_SHOWN - shown.size, 0));
  runs.filter((run) => recent.includes(run)).forEach(include);
}

/** @param {Run} run Gives it the first free colour. */
function include({ name }) {
  const taken = new Set(shown.values());
  let index = 0;
  while (taken.has(index)) index++;
  if (!shown.has(name)) shown.set(name, index);
}

/**
 * @param {Run[]} picked
 * @param {boolean} wanted
 */
function pick(picked, wanted) {
  picked.forEach(wanted ? include : ({ name }) => shown.delete(name));
  show();
}

/** @param {number} since */
async function follow(since) {
  const response = await fetch(`runs.json?since=${since}`).catch(() => undefined);
  status.textContent = response?.ok ? "Following" : "The server does not answer";
  if (response?.ok) {
    const snapshot = /** @type {Snapshot} */ (await response.json());
    const states = () => JSON.stringify(runs.map(({ name, state, modified }) => [name, state, modified]));
    const before = states();
    take(snapshot);
    if (states() !== before) show();
    // A run that was moved here has old files, and comes without its contents until all are asked for.
    since = runs.length < snapshot.runs.length ? 0 : snapshot.time;
  }
  setTimeout(follow, POLL_MILLISECONDS, since);
}

function show() {
  setHeading("Training runs", `${page.roots.join(", ")} · ${count(runs.length, "run")}`);
  showList();
  curves.show(compared());
  showSettings();
}

function showList() {
  const rows = matching().map((run) => {
    const { problem, task, measure, maximize, metrics, settings } = contentsOf(run.name);
    const [steps, seconds] = [metrics.steps.at(-1) ?? 0, metrics.seconds.at(-1) ?? 0];
    const scores = metrics.validation.filter((score) => score !== null);
    const best = measure && scores.length > 0 ? (maximize ? Math.max : Math.min)(...scores) : null;
    const index = shown.get(run.name);
    const box = el("input", { type: "checkbox", checked: index !== undefined, onchange: () => pick([run], box.checked) });
    return [
      el("label", "", box, index === undefined ? run.name : keyed(index, run.name)),
      el("span", `state ${problem ? "unreadable" : run.state}`, problem || run.state),
      new Map(settings).get("agent.name") ?? "–",
      task,
      number(steps),
      duration(seconds),
      seconds > 0 ? rounded(steps / seconds) : "–",
      el("b", "", number(best)),
    ];
  });
  const head = ["Run", "State", "Agent", "Task", "Steps", "Time", "Steps a second", "Best on validation"];
  fill(list, rows.length > 0 ? table(head, rows, 4) : el("p", "muted", runs.length > 0 ? "No run has such a name." : "No runs yet. They appear here once training starts."));
}

function showSettings() {
  const columns = compared().map((run) => ({ ...run, values: new Map(run.settings) }));
  const all = new Set(columns.flatMap(({ values }) => [...values.keys()]));
  const keys = [...Map.groupBy(all, (key) => key.split(".")[0]).values()].flat(); // section by section
  const differs = (/** @type {string} */ key) => columns.some(({ values }) => values.get(key) !== columns[0].values.get(key));
  const rows = keys
    .filter((key) => !differing.checked || columns.length < 2 || differs(key))
    .map((key) => [key, ...columns.map(({ values }) => el(differs(key) && !differing.checked ? "b" : "span", "", values.get(key) ?? "–"))]);
  const head = ["Setting", ...columns.map(({ index, name }) => keyed(index, name))];
  fill(settings, rows.length > 0 ? table(head, rows, head.length) : el("p", "muted", columns.length > 1 ? "The settings are the same." : "No settings to show."));
}
