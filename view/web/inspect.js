// The tables beside a cluster: the actions by score, and the VMs on one PM.

import { el, table } from "view/dom.js";
import { count, duration, number, percent, place, size } from "view/format.js";
import { spell } from "view/scores.js";

/** @import {Child} from "view/dom.js" */
/** @import {Playback} from "view/playback.js" */

const MOST_ROWS = 24;

/** @param {Playback} play */
export function ranking(play) {
  const { scenario, scores, action: chosen } = play;
  const legal = [];
  for (let action = 0; action < play.pms * scenario.nodes; action++) if (play.legal(action)) legal.push(action);
  const ranked = scores.size > 0 ? [...scores].sort(([, a], [, b]) => Number(b.exact) - Number(a.exact) || b.value - a.value).map(([action]) => action) : legal;
  const shown = ranked.slice(0, MOST_ROWS);
  if (chosen >= 0 && !shown.includes(chosen)) shown.unshift(chosen);
  const rows = shown.map((action) => {
    const score = scores.get(action);
    const level = el("i", action === chosen ? "taken" : "held");
    level.style.width = percent(0.04 + 0.96 * (score?.share ?? 0));
    const name = place(scenario, action, Boolean(play.flavor?.split));
    return [action === chosen ? el("b", "", `${name} ✓`) : name, score && el("span", "bar", level), score ? spell(score) : "–"];
  });
  const note = !play.log.scores ? "not scored" : scores.size < legal.length ? "only the best are recorded" : "higher is better";
  const title = shown.length < legal.length ? `${number(shown.length)} of ${number(legal.length)} legal actions` : count(legal.length, "legal action");
  return [el("div", "head", el("h4", "", title), el("span", "muted", note)), scrolling(["Place", "", "Score"], rows, play.flavor ? "The request fits nowhere." : "No request is left.")];
}

/**
 * @param {Playback} play
 * @param {number} pm
 */
export function tenants(play, pm) {
  const { scenario, requests } = play;
  const now = play.timeAt(play.frame);
  const numa = scenario.nodes > 1;
  const rows = play.running(pm).map((request) => {
    const flavor = requests.flavor[request];
    const node = flavor.split ? "both" : String(play.actionAt(request) % 2);
    const id = el("span", { className: "id", title: requests.id[request] }, requests.id[request]);
    return [id, size(scenario, flavor.size), ...(numa ? [node] : []), duration(now - play.timeAt(request))];
  });
  return scrolling(["VM", "Size", ...(numa ? ["Node"] : []), "Age"], rows, "No VM runs here.");
}

/** @type {(head: string[], rows: Child[][], ifNone: string) => HTMLElement} */
const scrolling = (head, rows, ifNone) => el("div", "scroll", rows.length > 0 ? table(head, rows, 2) : el("p", "muted", ifNone));
