// What the reader has picked, and the controls that pick it. All panels share it.

import { choice, el, link } from "view/dom.js";
import { capital, number, pmName } from "view/format.js";

/** @import {Episode} from "view/episode.js" */

const MOST_CARDS = 12; // a larger cluster is a heat map

export class Selection {
  /** What the PM box holds. While it is empty, the panels follow the decisions. */
  typed = "";
  /** The PM that it names, or -1. */
  pm = -1;
  /** What the heat maps show: a resource or, after those, the decision. */
  measure = 0;

  #box = el("input", { id: "pm", type: "text", placeholder: "follow", autocomplete: /** @type {AutoFill} */ ("off"), oninput: () => this.pick(this.#box.value) });
  #unpin = link("Follow the decisions", () => {
    this.pick("");
    this.#box.focus();
  });
  #labels;
  #onChange;

  /**
   * @param {Episode} episode
   * @param {() => void} onChange
   */
  constructor({ scenario, plays }, onChange) {
    /** The most PMs that any policy comes to have. */
    this.slots = Math.max(...plays.map((play) => play.log.mostPMs));
    this.mapped = this.slots > MOST_CARDS;
    this.#labels = Array.from({ length: this.slots }, (_, pm) => pmName(scenario, pm).replace(/^PM /, ""));
    this.#onChange = onChange;
    this.#unpin.hidden = true;
    const measures = [...scenario.resources.map(({ name }) => `${capital(name)} allocated`), "Where it fits"];
    const colour = choice("Colour", measures, (measure) => {
      this.measure = measure;
      onChange();
    });
    // GPUs are what a cluster that has them is short of.
    this.measure = colour.select.selectedIndex = Math.max(scenario.gpu, 0);
    this.element = el("div", "tools", this.mapped && colour.element, el("label", "", "Look into PM", this.#box), this.#unpin);
  }

  /** Says that the PM box names no PM, or is "". */
  get problem() {
    if (this.pm >= 0 || !this.typed) return "";
    return `There is no PM ${this.typed}. The ${number(this.slots)} PMs are ${this.#labels[0]} to ${this.#labels.at(-1)}.`;
  }

  /** @param {string} text A PM's name or number, or "". */
  pick(text) {
    if (this.#box.value !== text) this.#box.value = text;
    this.typed = text.trim();
    this.pm = this.#labels.indexOf(this.typed);
    this.#unpin.hidden = !this.typed;
    this.#box.ariaInvalid = String(Boolean(this.problem));
    this.#onChange();
  }

  /** @param {number} pm */
  toggle(pm) {
    this.pick(pm === this.pm || pm < 0 ? "" : this.#labels[pm]);
  }
}
