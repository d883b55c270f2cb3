// The page that compares training runs, and follows them while it is served.

import { groupRuns } from "view/comparable.js";
import { Curves } from "view/curves.js";
import { byID, el, fill, link, pageData, scroller, section, setHeading, table } from "view/dom.js";
import { count, number } from "view/format.js";
import { RunList } from "view/runlist.js";
import { DISTINCT_STYLES, nameOf } from "view/theme.js";

/** @import {Group, Learner} from "view/comparable.js" */
/** @import {RunContents, Snapshot} from "view/types.js" */

const POLL_MILLISECONDS = 2000;

const page = /** @type {Snapshot} */ (pageData());
/** @type {Learner[]} */
let runs = [];
/** @type {Group[]} */
let groups = [];
/** @type {Map<string, RunContents>} By digest, so that a run's data follows it when it is renamed. */
let contents = new Map();
/** @type {Map<string, number>} The colour of each run that is drawn. */
const shown = new Map();

const curves = new Curves();
const list = new RunList((run, ticked) => pick([run], ticked));
const settings = scroller("card", "Settings");
const notice = el("p", { id: "notice", className: "muted" });
const status = el("span", { id: "status", role: "status", className: "muted" }, page.served ? "Following" : `As of ${new Date(page.time).toLocaleString()}`);
const filter = el("input", { type: "search", placeholder: "Filter by name", ariaLabel: "Filter by name", oninput: showList });
const differing = el("input", { type: "checkbox", checked: true, onchange: showSettings });

/** @param {Learner} run */
const matches = ({ name }) => name.toLowerCase().includes(filter.value.toLowerCase());

byID("theme").before(status);
fill(
  byID("main"),
  section("runs", "Runs", [link("Draw all listed", () => pick(runs.filter(matches), true)), link("Clear", () => pick(runs, false)), filter], list.element, notice),
  curves.element,
  section("settings", "Settings", [el("label", "", differing, "Only those that differ")], settings),
);
take(page);
show();
if (page.served) setTimeout(follow, POLL_MILLISECONDS);

/**
 * Merges a snapshot. New runs are drawn, the latest first, while their lines can be told apart.
 * @param {Snapshot} snapshot
 */
function take(snapshot) {
  const known = new Set(runs.map(({ name }) => name));
  contents = new Map(snapshot.runs.map((run) => [run.digest, /** @type {RunContents} */ (run.contents ?? contents.get(run.digest))]));
  runs = snapshot.runs.map((run) => ({ ...run, .../** @type {RunContents} */ (contents.get(run.digest)) }));
  runs.sort((a, b) => a.name.localeCompare(b.name, "en", { numeric: true }));
  groups = groupRuns(runs);
  for (const name of shown.keys()) if (!runs.some((run) => run.name === name)) shown.delete(name);
  const room = Math.max(DISTINCT_STYLES - shown.size, 0);
  const recent = runs.filter(({ name }) => !known.has(name)).sort((a, b) => b.modified - a.modified).slice(0, room);
  runs.filter((run) => recent.includes(run)).forEach(include);
}

/** @param {Learner} run Gives it the first free colour. */
function include({ name }) {
  const taken = new Set(shown.values());
  let index = 0;
  while (taken.has(index)) index++;
  if (!shown.has(name)) shown.set(name, index);
}

/**
 * @param {Learner[]} picked
 * @param {boolean} wanted
 */
function pick(picked, wanted) {
  picked.forEach(wanted ? include : ({ name }) => shown.delete(name));
  show();
}

async function follow() {
  /** @type {Snapshot | undefined} */
  const snapshot = await fetch(`runs.json?has=${[...contents.keys()]}`).then((response) => response.json()).catch(() => undefined);
  const text = snapshot ? "Following" : "The server does not answer";
  if (status.textContent !== text) status.textContent = text; // a screen reader announces every change
  if (snapshot) {
    const states = () => JSON.stringify(runs.map(({ name, state, digest }) => [name, state, digest]));
    const before = states();
    take(snapshot);
    if (states() !== before) show();
  }
  setTimeout(follow, POLL_MILLISECONDS);
}

function show() {
  setHeading("Training runs", `${page.roots.join(", ")} · ${count(runs.length, "run")}`);
  const sentences = [
    groups.length > 1 && "Runs share a table and a chart only if they were scored on the same episodes of the same cluster.",
    shown.size < runs.length && `${number(shown.size)} of the ${count(runs.length, "run")} ${shown.size === 1 ? "is" : "are"} drawn; tick others to add them.`,
  ];
  fill(notice, sentences.filter(Boolean).join(" "));
  showList();
  curves.show(groups, shown);
  showSettings();
}

function showList() {
  const listed = groups.map((group) => ({ ...group, runs: group.runs.filter(matches) })).filter((group) => group.runs.length > 0);
  list.show(listed, shown, runs.length > 0 ? "No run has such a name." : "No runs yet. They appear here once training starts.");
}

function showSettings() {
  const columns = runs.filter(({ name }) => shown.has(name)).map(({ name, settings }) => ({ name, index: Number(shown.get(name)), values: new Map(settings) }));
  const all = new Set(columns.flatMap(({ values }) => [...values.keys()]));
  const keys = [...Map.groupBy(all, (key) => key.split(".")[0]).values()].flat(); // section by section
  const differs = (/** @type {string} */ key) => columns.some(({ values }) => values.get(key) !== columns[0].values.get(key));
  const rows = keys
    .filter((key) => !differing.checked || columns.length < 2 || differs(key))
    .map((key) => [key, ...columns.map(({ values }) => el(differs(key) && !differing.checked ? "b" : "span", "", values.get(key) ?? "–"))]);
  const head = ["Setting", ...columns.map(nameOf)];
  fill(settings, rows.length > 0 ? table(head, rows, head.length) : el("p", "muted", columns.length > 1 ? "The settings are the same." : "No settings to show."));
}
