// The page that replays an episode, or shows a plan.

import { byID, el, fill, pageData, section, setHeading } from "view/dom.js";
import { ending } from "view/ending.js";
import { unpackEpisode } from "view/episode.js";
import { count, duration, number, size } from "view/format.js";
import { planSummary } from "view/plan.js";
import { results } from "view/results.js";
import { notHeld, spreadSection } from "view/spread.js";
import { Stage } from "view/stage.js";
import { Trends, courses } from "view/trends.js";

/** @import {Recording, ReplayPage} from "view/types.js" */

const WASTE =
  "The bound is the fewest PMs that could hold all running VMs if resources were pooled. " +
  "Of the PMs beyond it, stranded is free room that the usual requests do not fit into, " +
  "and pinned is room that they could use, on PMs that their own VMs keep on.";

const page = /** @type {ReplayPage} */ (pageData());
const { scenario } = page;
const query = new URLSearchParams(location.search);
/** @type {(key: "start" | "requests", recording: Recording) => boolean} */
const matches = (key, recording) => !query.has(key) || Number(query.get(key)) === recording[key];
const asked = page.served ? page.recordings[0] : page.recordings.find((recording) => matches("start", recording) && matches("requests", recording));

if (!asked) showMissing();
else if (scenario.objective) await showEpisode(asked);
else await showPlan(asked);

function showMissing() {
  setHeading("No such episode here", scenario.name);
  const held = page.recordings.map(({ start, requests }) => el("a", { className: "chip", href: `?start=${start}&requests=${requests}` }, number(start)));
  const advice = el("p", "", ...notHeld(query.get("start") ?? ""));
  fill(byID("main"), section("missing", "", [], el("div", "card ending", advice, el("p", "worst", "It holds those from VM", ...held))));
}

/** @param {Recording} recording */
async function showEpisode(recording) {
  const episode = await unpackEpisode(scenario, recording);
  const stage = new Stage(episode);
  const charted = courses(episode);
  const fleet = scenario.continuous && new Trends(episode, charted.fleet, stage.jump);
  const trends = new Trends(episode, charted.others, stage.jump);
  const table = results(episode, page.notes, stage.reveal);
  stage.followers.push(trends.show);
  if (fleet) {
    stage.followers.push(fleet.show);
    fleet.element.append(el("p", "muted", WASTE), table);
  }
  const first = number(recording.start);
  let title = scenario.shuffled ? `shuffled with seed ${first}` : `episode from VM ${first}`;
  if (scenario.continuous) title = `${duration(episode.plays[0].timeAt(episode.last))} from VM ${first}`;
  setHeading(`${scenario.name}: ${title}`, `${describeCluster(recording)} · trace: ${scenario.source}`);
  if (page.served) byID("theme").before(startForm(recording));
  fill(
    byID("main"),
    stage.transport.element,
    fleet && fleet.element,
    stage.element,
    trends.element,
    section("endings", "How it ended", [], !fleet && table, el("div", "panels", ...episode.plays.map((play) => ending(play, stage.reveal)))),
    page.spread && spreadSection(page, page.spread, recording),
  );
  stage.open(0);
}

/** @param {Recording} recording */
async function showPlan(recording) {
  const episode = await unpackEpisode(scenario, recording);
  const stage = new Stage(episode);
  setHeading(`Plan: ${scenario.name}`, `${describeCluster(recording)} · state: ${scenario.source}`);
  fill(byID("main"), stage.transport.element, planSummary(episode, page.notes), stage.element);
  stage.open(episode.last);
}

/** @param {Recording} recording */
function describeCluster({ plays }) {
  const { machines, nodes } = scenario;
  const pms = scenario.continuous ? "As many PMs as it takes" : count(plays[0].pms, "PM") + (scenario.grows ? " at first" : "");
  const sizes = new Set(machines.map(({ capacity }) => String(capacity))).size;
  if (sizes > 1) return `${pms}, of ${sizes} sizes`;
  return `${pms}, each ${nodes > 1 ? `${nodes} nodes of ` : ""}${size(scenario, machines[0].capacity)}`;
}

/** @param {Recording} recording */
function startForm(recording) {
  const start = el("input", { name: "start", type: "number", required: true, min: "0", value: String(recording.start) });
  if (!scenario.shuffled) start.max = String(scenario.vms - 1);
  // With an action, the next address has no fragment.
  return el("form", { action: location.pathname }, el("label", "", scenario.shuffled ? "Seed" : "Start at VM", start), el("button", "", "Open"));
}
