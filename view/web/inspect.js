// The details of one policy's frame: a PM with its VMs, the actions by score, and the latest moves.

import { MOVED } from "view/cluster.js";
import { el, fill, link, scroller, table } from "view/dom.js";
import { cardNames, count, duration, idOf, number, percent, place, pmName, size, terms, vmName } from "view/format.js";
import { MachineCard } from "view/machine.js";
import { spell } from "view/scores.js";
import { nameOf, seriesStyle } from "view/theme.js";

/** @import {Child} from "view/dom.js" */
/** @import {Playback} from "view/playback.js" */
/** @import {Selection} from "view/selection.js" */

const MOST_ROWS = 24;

/** A table under a heading. It stays where it is scrolled to. */
class List {
  #title = el("h4");
  #note = el("span", "muted");
  #subject = "";
  #rows;

  /**
   * @param {string} className
   * @param {string} label
   */
  constructor(className, label) {
    this.#rows = scroller("rows", label);
    this.element = el("div", className, el("div", "head", this.#title, this.#note), this.#rows);
  }

  /**
   * @param {string} title
   * @param {string} note
   * @param {HTMLElement | string} content A table, or the reason why there is none.
   * @param {string} [subject] A new one is shown from its top.
   */
  show(title, note, content, subject = "") {
    const { scrollTop, scrollLeft } = this.#rows;
    fill(this.#title, title);
    fill(this.#note, note);
    fill(this.#rows, typeof content === "string" ? el("p", "muted", content) : content);
    this.#rows.scrollTo(scrollLeft, subject === this.#subject ? scrollTop : 0);
    this.#subject = subject;
  }
}

export class Inspector {
  #ranking = new List("ranking", "Legal actions");
  #tenants = new List("tenants", "VMs on the PM");
  #moves = new List("moves", "Moves");
  #card;
  #play;
  #selection;
  #jump;

  /**
   * @param {Playback} play
   * @param {Selection} selection
   * @param {(frame: number) => void} jump
   */
  constructor(play, selection, jump) {
    this.#play = play;
    this.#selection = selection;
    this.#jump = jump;
    this.#card = selection.mapped ? new MachineCard(play) : undefined;
    const ranks = Boolean(play.log.result);
    this.element = el(
      "article",
      "inspector card",
      el("h3", "", nameOf(play)),
      el("div", "details", this.#card?.element, ranks && this.#ranking.element, this.#tenants.element, play.moves.length > 0 && this.#moves.element),
    );
    this.element.style.setProperty("--policy", seriesStyle(play.index).color);
  }

  /** @param {Playback} leader The play whose decisions to follow, unless a PM is picked. */
  show(leader) {
    const play = this.#play;
    const { pm: picked, problem } = this.#selection;
    const pm = picked >= 0 ? picked : play.pm(Math.max(leader.action, 0));
    if (this.#card) this.#card.element.hidden = Boolean(problem);
    this.#card?.show(pm, play.changes());
    if (problem) this.#tenants.show("No such PM", "", problem);
    else this.#showTenants(pm);
    if (play.log.result) this.#showRanking();
    if (play.moves.length > 0) this.#showMoves();
  }

  #showRanking() {
    const play = this.#play;
    const { scenario, scores, action: chosen, log } = play;
    const legal = [...play.obstacles.keys()].filter((action) => play.legal(action));
    const ranked = scores.size > 0 ? [...scores].sort(([, a], [, b]) => Number(b.exact) - Number(a.exact) || b.value - a.value).map(([action]) => action) : legal;
    const shown = ranked.slice(0, MOST_ROWS);
    if (chosen >= 0 && !shown.includes(chosen)) shown.unshift(chosen);
    const rows = shown.map((action) => {
      const name = place(scenario, action, play.shape?.split) + (play.wasOff(play.pm(action)) ? " (off)" : "");
      const cell = action === chosen ? el("b", "", `${name} ✓`) : name;
      const score = scores.get(action);
      const level = el("i", action === chosen ? "taken" : "held");
      level.style.width = percent(0.04 + 0.96 * (score?.share ?? 0));
      return scores.size === 0 ? [cell] : [cell, score && el("span", "bar", level), score ? spell(score) : "–"];
    });
    let note = scores.size < legal.length ? "only the best are recorded" : "higher is better";
    if (!log.scores) note = log.scored ? "too many scores to record" : "this policy has no scores";
    const title = shown.length < legal.length ? `${number(shown.length)} of ${number(legal.length)} legal actions` : count(legal.length, "legal action");
    const ifNone = play.stuck ? "The request fits nowhere." : "No request is left.";
    this.#ranking.show(title, rows.length > 0 ? note : "", rows.length > 0 ? table(scores.size === 0 ? ["Place"] : ["Place", "", "Score"], rows, 2) : ifNone);
  }

  /** @param {number} pm */
  #showTenants(pm) {
    const play = this.#play;
    const { scenario, vms, log } = play;
    const now = play.timeAt(play.frame);
    const leaves = (/** @type {number} */ event) => (play.after(event) < 0 ? log.kinds.length : play.after(event));
    const started = (/** @type {number} */ event) => play.startOf(log.vms[event]);
    // In a fleet, those that keep the PM on longest come first. Elsewhere the oldest do, so that rows keep their places.
    const events = play.running((_, on) => on === pm).sort((a, b) => (scenario.continuous ? leaves(b) - leaves(a) : 0) || started(a) - started(b) || a - b);
    /** @param {number} event */
    const stay = (event) => {
      const leaving = play.after(event);
      if (leaving < 0) return "past the end";
      return duration(log.times[leaving] - now) + (log.kinds[leaving] === MOVED ? ", then moved" : "");
    };
    /** @type {[boolean, string, (vm: number, event: number) => Child][]} */
    const columns = [
      [true, "VM", (vm) => el("span", { title: [idOf(vms, vm), ...terms(vms.shape[vm])].filter(Boolean).join("; ") }, vmName(vms, vm).replace(/^VM /, ""))],
      [true, "Size", (vm, event) => size(scenario, vms.shape[vm].size) + (log.cardSets[log.cards[event]].length > 0 ? ` (${cardNames(log.cardSets[log.cards[event]])})` : "")],
      [events.some((event) => vms.shape[log.vms[event]].group), "Group", (vm) => vms.shape[vm].group],
      [scenario.nodes > 1, "Node", (vm, event) => (vms.shape[vm].split ? "both" : String(log.actions[event] % 2))],
      [vms.timed, "Age", (vm) => duration(now - play.startOf(vm))],
      [scenario.continuous, "Stays", (_, event) => stay(event)],
    ];
    const shown = columns.filter(([wanted]) => wanted);
    const rows = events.map((event) => shown.map(([, , cell]) => cell(log.vms[event], event)));
    const name = pmName(scenario, pm);
    let note = "";
    if (scenario.continuous && events.length > 0) {
      const lasting = events.filter((event) => play.after(event) < 0).length;
      note = lasting > 0 ? `kept on past the end by ${count(lasting, "VM")}` : `kept on for ${stay(events[0])} by ${vmName(vms, log.vms[events[0]])}`.replace(", then moved", "");
    }
    const content = rows.length > 0 ? table(shown.map(([, head]) => head), rows, 2) : "No VM runs here.";
    this.#tenants.show(`${count(events.length, "VM")} on ${name}`, note, content, name);
  }

  #showMoves() {
    const play = this.#play;
    const { scenario, vms, log, moves } = play;
    const made = play.movesMade;
    const from = Math.max(made - MOST_ROWS, 0);
    // The next one comes first, so that a reader can go from move to move.
    const rows = moves.slice(from, made + 1).map((event, i) => {
      const { size: asked, split } = vms.shape[log.vms[event]];
      const route = [play.before(event), event].map((at) => place(scenario, log.actions[at], split)).join(" → ");
      const text = from + i === made ? "next" : number(from + i + 1);
      return [link(text, () => this.#jump(play.frameOf(event)), `move-${play.index}-${text}`), route, size(scenario, asked), vmName(vms, log.vms[event])];
    });
    this.#moves.show(`${number(made)} of ${count(moves.length, "move")}`, "the latest first", table(["Move", "Route", "Size", "VM"], rows.reverse(), 3));
  }
}
