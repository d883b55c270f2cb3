// The part of a page that steps through a recording: the bar, the panels, and the address that points at a frame.

import { el } from "view/dom.js";
import { Inspector } from "view/inspect.js";
import { Panel } from "view/panel.js";
import { Selection } from "view/selection.js";
import { Transport } from "view/transport.js";

/** @import {Episode} from "view/episode.js" */

const ADDRESS_MILLISECONDS = 200; // browsers refuse to change it much more often

export class Stage {
  /** @type {((frame: number) => void)[]} They are told of each frame. */
  followers = [];
  #episode;
  #selection;
  #panels;
  #inspectors;
  #pending = 0;
  #usual = 0;

  /** @param {Episode} episode */
  constructor(episode) {
    const { plays } = episode;
    this.#episode = episode;
    this.#selection = new Selection(episode, () => this.#show());
    this.#panels = plays.map((play) => new Panel(play, this.#selection));
    this.#inspectors = plays.map((play) => new Inspector(play, this.#selection, this.jump));
    this.transport = new Transport(episode, (frame) => {
      plays.forEach((play) => play.seek(frame));
      this.#show();
      this.followers.forEach((follow) => follow(frame));
    });
    this.element = el(
      "div",
      "stage",
      el("div", "panels abreast", ...this.#panels.map((panel) => panel.element)),
      el("div", "legend parts", this.#selection.element, ...legend(episode)),
      el("div", "panels", ...this.#inspectors.map((inspector) => inspector.element)),
    );
  }

  /** @param {number} frame */
  jump = (frame) => this.transport.jump(frame);

  /** @param {number} frame Jumps there from further down the page. */
  reveal = (frame) => {
    this.jump(frame);
    this.element.scrollIntoView({ behavior: "smooth" });
  };

  /** @param {number} usual The frame to show unless the address names one, as in #request=12&pm=3 or #request=end. */
  open(usual) {
    this.#usual = usual;
    const read = () => {
      const asked = new URLSearchParams(location.hash.slice(1));
      const step = asked.get(this.#episode.step);
      const frame = step === "end" ? this.#episode.last : parseInt(step ?? "") - 1;
      this.jump(Number.isNaN(frame) ? usual : frame);
      this.#selection.pick(asked.get("pm") ?? "");
    };
    addEventListener("hashchange", read);
    read();
  }

  #show() {
    const { scenario, plays } = this.#episode;
    this.#panels.forEach((panel) => panel.show());
    // In a plan, the cluster before it shows the same PM as the one after it.
    this.#inspectors.forEach((inspector, i) => inspector.show(plays[scenario.objective ? i : 1]));
    if (!this.#pending) this.#pending = window.setTimeout(() => this.#writeAddress(), ADDRESS_MILLISECONDS);
  }

  #writeAddress() {
    const { frame } = this.transport;
    const { step, last } = this.#episode;
    const place = new URLSearchParams({ [step]: frame < last ? String(frame + 1) : "end" });
    if (this.#selection.typed) place.set("pm", this.#selection.typed);
    if (location.hash || frame !== this.#usual || this.#selection.typed) history.replaceState(null, "", `#${place}`);
    this.#pending = 0;
  }
}

/** @param {Episode} episode */
function legend({ step, plays }) {
  const sticks = plays.some((play) => play.log.result?.stuck || play.scenario.rejects);
  const parts = [["held", "allocated"], ["taken", `this ${step}`], ["released", "just left"], ...(sticks ? [["useless", "free, but of no use to this request"]] : [])];
  return parts.map(([part, meaning]) => el("span", "", el("i", `swatch ${part}`), meaning));
}
