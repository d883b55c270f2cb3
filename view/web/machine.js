// A card that shows one PM: a bar for each resource of each NUMA node.

import { el, fill } from "view/dom.js";
import { RESOURCES, amount } from "view/format.js";
import { spell } from "view/scores.js";

/** @import {Playback} from "view/playback.js" */

export class MachineCard {
  #play;
  #name = el("b");
  #state = el("span", "muted");
  #nodes;

  /** @param {Playback} play */
  constructor(play) {
    const { nodes, resources } = play.scenario;
    this.#play = play;
    this.#nodes = Array.from({ length: nodes }, (_, i) => {
      const verdict = el("span", "verdict");
      const bars = resources.map((resource) => new Bar(resource));
      const head = el("div", "head", el("span", "muted", nodes > 1 && `Node ${i}`), verdict);
      return { verdict, bars, element: el("div", "node", head, ...bars.map((bar) => bar.element)) };
    });
    this.element = el("div", "pm", el("div", "head", this.#name, this.#state), ...this.#nodes.map((node) => node.element));
  }

  /**
   * @param {number} pm
   * @param {ReturnType<Playback["changes"]>} changes
   */
  show(pm, { released, added }) {
    const play = this.#play;
    const absent = pm >= play.pms;
    const asleep = play.scenario.metered && play.empty(pm);
    const stuck = play.action < 0 && Boolean(play.flavor) && !absent;
    this.element.classList.toggle("absent", absent);
    this.element.classList.toggle("stuck", stuck);
    this.#name.textContent = `PM ${pm}`;
    this.#state.textContent = absent ? "not added yet" : pm >= play.pms - added ? "just added" : asleep ? "asleep" : "";
    play.nodesOf(pm).forEach((node, i) => {
      const { element, verdict, bars } = this.#nodes[i];
      const left = released.filter(({ flavor, action }) => action === node || (flavor.split && action + 1 === node));
      element.classList.toggle("chosen", play.chosen(node));
      fill(verdict, !absent && verdictOn(play, node));
      for (const bar of bars) bar.show(play, node, left.reduce((sum, { flavor }) => sum + flavor.perNode[bar.resource], 0));
    });
  }
}

/**
 * Says what a node was to the frame's request: its score, or why the request could not go there.
 * @param {Playback} play
 * @param {number} node
 */
export function verdictOn(play, node) {
  if (!play.flavor) return "";
  const action = play.actionFor(node);
  if (!play.legal(action)) return obstacle(play, node);
  const score = play.scores.get(action);
  return (play.chosen(node) ? "✓ " : "") + (score ? `score ${spell(score)}` : play.chosen(node) ? "chosen" : "fits");
}

/**
 * @param {Playback} play
 * @param {number} node One that the frame's request cannot use.
 */
export function obstacle(play, node) {
  const lacks = play.lacks(node);
  return lacks.length > 0 ? `lacks ${lacks.map((r) => RESOURCES[r].noun).join(", ")}` : "other node lacks room";
}

class Bar {
  #parts = [el("i", "held"), el("i", "taken"), el("i", "released")];
  #text = el("span", "amount");

  /** @param {number} resource */
  constructor(resource) {
    const { name, short, unit } = RESOURCES[resource];
    this.resource = resource;
    this.element = el("div", { className: "resource", title: `${name}: allocated and total ${unit}` }, el("span", "", short), el("span", "bar", ...this.#parts), this.#text);
  }

  /**
   * @param {Playback} play
   * @param {number} node
   * @param {number} released Since the previous request.
   */
  show(play, node, released) {
    const capacity = play.capacity(play.pm(node))[this.resource];
    const held = play.held(node, this.resource);
    const taken = play.taken(node, this.resource);
    [held - taken, taken, Math.max(released - taken, 0)].forEach((part, i) => (this.#parts[i].style.width = `${(100 * part) / (capacity || 1)}%`));
    this.#text.textContent = capacity ? `${amount(play.scenario, held)}/${amount(play.scenario, capacity)}` : "none";
    this.element.classList.toggle("none", capacity === 0);
  }
}
