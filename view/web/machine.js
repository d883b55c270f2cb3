// A card that shows one PM: a bar for each resource of each NUMA node, and for each GPU card.

import { el, fill } from "view/dom.js";
import { amount, capital, pmName } from "view/format.js";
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
      const bars = resources.map((_, resource) => new Bar(play, resource));
      const head = el("div", "head", el("span", "muted", ...(nodes > 1 ? [el("span", "roomy", "Node "), String(i)] : [])), verdict);
      return { verdict, bars, element: el("div", "node", head, ...bars.map((bar) => bar.element)) };
    });
    this.element = el("div", "pm", el("div", "head", this.#name, this.#state), ...this.#nodes.map((node) => node.element));
  }

  /**
   * @param {number} pm
   * @param {ReturnType<Playback["changes"]>} changes
   */
  show(pm, { left, addedBefore, addedAfter }) {
    const play = this.#play;
    const absent = pm >= play.pms;
    this.element.classList.toggle("absent", absent);
    this.element.classList.toggle("stuck", play.stuck && !absent);
    this.#name.textContent = pmName(play.scenario, pm);
    if (absent) {
      this.#state.textContent = play.scenario.continuous ? "off" : "not added";
      return;
    }
    this.#state.textContent = [pm >= play.pms - addedBefore - addedAfter && "just added", ...notesOn(play, pm)].filter(Boolean).join(", ");
    play.nodesOf(pm).forEach((node, i) => {
      const { element, verdict, bars } = this.#nodes[i];
      element.classList.toggle("chosen", play.chosen(node));
      fill(verdict, verdictOn(play, node));
      for (const bar of bars) bar.show(node, left);
    });
  }
}

/** @param {Playback} play Returns the word for a PM with no VM, where that matters. */
export const restingWord = ({ scenario }) => (scenario.continuous ? "off" : scenario.metered ? "asleep" : scenario.objective ? "" : "empty");

/** @type {(play: Playback, pm: number) => string[]} Returns a PM's state and labels. */
export function notesOn(play, pm) {
  const { closed, labels } = play.machine(pm);
  return [play.count(pm) === 0 ? restingWord(play) : "", closed ? "closed" : "", ...labels].filter(Boolean);
}

/**
 * Says what a node was to the frame's VM: its score, or why the VM could not go there.
 * @param {Playback} play
 * @param {number} node
 */
export function verdictOn(play, node) {
  if (play.obstacles[node] !== "") return play.obstacles[node] ?? "";
  const score = play.scores.get(play.actionFor(node));
  return (play.chosen(node) ? "✓ " : "") + (score ? `score ${spell(score)}` : play.chosen(node) ? "chosen" : "fits");
}

class Bar {
  #bars = el("span", "bars");
  #text = el("span", "amount");
  #play;
  #resource;

  /**
   * @param {Playback} play
   * @param {number} resource
   */
  constructor(play, resource) {
    const { name, unit } = play.scenario.resources[resource];
    this.#play = play;
    this.#resource = resource;
    const short = name === "memory" ? "Mem" : capital(name);
    this.element = el("div", { className: "resource", title: `${capital(name)}: allocated and total ${unit}` }, el("span", "", short), this.#bars, this.#text);
  }

  /**
   * @param {number} node
   * @param {number[]} left The events that had placed the VMs which have just left.
   */
  show(node, left) {
    const [play, resource] = [this.#play, this.#resource];
    const { scenario, log } = play;
    const pm = play.pm(node);
    const capacity = play.machine(pm).capacity[resource];
    const held = play.held(node, resource);
    /** @type {(held: number, capacity: number, takes: (event: number) => number) => HTMLElement} */
    const bar = (held, capacity, takes) => {
      const taken = play.event < 0 ? 0 : takes(play.event);
      const released = left.reduce((sum, event) => sum + takes(event), 0);
      const parts = Object.entries({ held: held - taken, taken, released: Math.max(released - taken, 0) }).map(([kind, quantity]) => {
        const part = el("i", kind);
        part.style.width = `${(100 * quantity) / capacity}%`;
        return part;
      });
      return el("span", "bar", ...parts);
    };
    if (resource === scenario.gpu) {
      const first = (node % scenario.nodes) * play.cardsPerNode(pm);
      /** @type {(event: number, card: number) => number} */
      const takes = (event, card) => (play.pm(log.actions[event]) === pm && log.cardSets[log.cards[event]].includes(card) ? play.perCard(event) : 0);
      fill(this.#bars, ...Array.from(play.cardsOf(node), (taken, i) => bar(taken, scenario.unit, (event) => takes(event, first + i))));
    } else {
      fill(this.#bars, capacity > 0 && bar(held, capacity, (event) => play.takes(event, node, resource)));
    }
    this.#text.textContent = capacity ? `${amount(scenario, held)}/${amount(scenario, capacity)}` : "none";
    this.element.classList.toggle("none", capacity === 0);
  }
}
