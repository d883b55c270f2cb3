// The page that replays an episode.

import { byID, el, fill, pageData, section, setHeading } from "view/dom.js";
import { ending } from "view/ending.js";
import { unpackEpisode } from "view/episode.js";
import { capital, count, number, size } from "view/format.js";
import { Panel, Selection } from "view/panel.js";
import { results } from "view/results.js";
import { spread } from "view/spread.js";
import { Transport } from "view/transport.js";
import { Trends } from "view/trends.js";

/** @import {ReplayPage} from "view/types.js" */

const page = /** @type {ReplayPage} */ (pageData());
const { scenario } = page;
const asked = new URLSearchParams(location.search).get("episode");
const recording = page.recordings.find(({ position }) => String(position) === asked) ?? page.recordings[0];
const episode = await unpackEpisode(scenario, page.policies, recording);
const { plays } = episode;

const slots = Math.max(...plays.map((play) => play.result.pms));
const selection = new Selection(() => panels.forEach((panel) => panel.show()));
const panels = plays.map((play) => new Panel(play, slots, selection));
const transport = new Transport(episode, (frame) => {
  plays.forEach((play) => play.seek(frame));
  panels.forEach((panel) => panel.show());
  trends.show(frame);
});
const trends = new Trends(episode, (frame) => transport.jump(frame));

setHeading(`${capital(scenario.name)}: episode from VM ${number(recording.start)}`, `${describeCluster()} · trace: ${scenario.trace}`);
if (page.served) byID("theme").before(startForm());
fill(
  byID("main"),
  transport.element,
  el("div", "panels", ...panels.map((panel) => panel.element)),
  legend(),
  trends.element,
  section("endings", "How it ended", [], results(episode, page.illustrativePrices, reveal), el("div", "panels", ...plays.map((play) => ending(play, reveal)))),
  page.starts.length > 0 && spread(page, recording.position),
);
transport.jump(asked === null ? 0 : episode.last);

/** @param {number} frame Jumps there from further down the page. */
function reveal(frame) {
  transport.jump(frame);
  scrollTo({ top: 0, behavior: "smooth" });
}

function describeCluster() {
  const { machines, nodes } = scenario;
  const pms = count(plays[0].log.pms, "PM") + (scenario.expands ? " at first" : "");
  const types = new Set(machines.map(String)).size;
  if (types > 1) return `${pms}, of ${types} sizes`;
  return `${pms}, each ${nodes > 1 ? `${nodes} nodes of ` : ""}${size(scenario, machines[0])}`;
}

function startForm() {
  const start = el("input", { name: "start", type: "number", required: true, min: "0", max: String(scenario.vms - 1), value: String(recording.start) });
  return el("form", "", el("label", "", "Start at VM", start), el("button", "", "Open"));
}

function legend() {
  const parts = [["held", "allocated"], ["taken", "this request"], ["released", "just released"], ["stranded", "free, but of no use to this request"]];
  return el("p", "legend parts", ...parts.map(([part, meaning]) => el("span", "", el("i", `swatch ${part}`), meaning)), el("span", "", "Click a PM to look into it."));
}
