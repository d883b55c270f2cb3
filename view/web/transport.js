// The bar that plays, steps and scrubs, and its keys.

import { choice, el, fill, icon, onKeys } from "view/dom.js";
import { firstDifference } from "view/episode.js";
import { capital, count, duration, idOf, number, size, terms, vmName } from "view/format.js";
import { seriesStyle } from "view/theme.js";

/** @import {Episode} from "view/episode.js" */

const SPEEDS = [1, 3, 10, 30, 100, 300, 1000, 3000]; // requests a second
const USUAL_SECONDS = 120; // the first speed plays the episode within this
const LEAP = 10;
const PLAY = "M4 2l10 6-10 6z";
const PAUSE = "M3 2h4v12H3zM9 2h4v12H9z";

export class Transport {
  frame = 0;
  #animation = 0;
  #episode;
  #onFrame;
  #toggle = button("play", "Play or pause (Space)", PLAY, () => this.#playOrPause());
  #speed = choice("Speed", SPEEDS.map((speed) => `${number(speed)}/s`), () => {});
  #slider = el("input", { id: "timeline", type: "range", min: "0", ariaLabel: "Timeline" });
  #position = el("b", { id: "position" });
  #request = el("span", { id: "request" });

  /**
   * @param {Episode} episode
   * @param {(frame: number) => void} onFrame
   */
  constructor(episode, onFrame) {
    this.#episode = episode;
    this.#onFrame = onFrame;
    const { last, plays } = episode;
    const compares = plays.length > 1 && Boolean(episode.scenario.objective);
    const difference = compares ? firstDifference(plays) : -1;
    const toDifference = () => difference >= 0 && this.jump(difference);
    /** @type {(by: number) => void} */
    const step = (by) => this.jump(this.frame + by);

    this.#slider.max = String(last);
    this.#slider.oninput = () => this.jump(this.#slider.valueAsNumber);
    this.#toggle.classList.add("primary");
    this.#changeSpeed(SPEEDS.filter((speed) => speed * USUAL_SECONDS < last).length);
    const differenceButton = el(
      "button",
      { id: "difference", ariaLabel: difference < 0 ? "No difference" : "First difference", title: "The first request that the policies place differently (D)", disabled: difference < 0, onclick: toDifference },
      "◆",
      el("span", "roomy", difference < 0 ? " No difference" : " First difference"),
    );
    this.element = el(
      "nav",
      { className: "transport card", ariaLabel: "Playback" },
      el(
        "div",
        "controls",
        button("first", `First ${episode.step} (Home)`, "M3 3h2v10H3zM13 3v10L6 8z", () => this.jump(0)),
        button("back", "Step back (←, with Shift by 10)", "M10 2l1.4 1.4L6.8 8l4.6 4.6L10 14 4 8z", () => step(-1)),
        this.#toggle,
        button("forward", "Step forward (→, with Shift by 10)", "M6 2L4.6 3.4 9.2 8l-4.6 4.6L6 14l6-6z", () => step(1)),
        button("last", "The end (End)", "M11 3h2v10h-2zM3 3v10l7-5z", () => this.jump(last)),
        el("div", "timeline", this.#slider, el("div", "marks", ...marks(episode, difference))),
        this.#speed.element,
        compares && differenceButton,
      ),
      el("p", "now", this.#position, this.#request, keyHints(compares)),
    );
    // What gets the focus must not be scrolled in under the bar.
    new ResizeObserver(() => (document.documentElement.style.scrollPaddingTop = `${this.element.offsetHeight + 8}px`)).observe(this.element);
    onKeys({
      " ": () => this.#playOrPause(),
      arrowleft: (shift) => step(shift ? -LEAP : -1),
      arrowright: (shift) => step(shift ? LEAP : 1),
      home: () => this.jump(0),
      end: () => this.jump(last),
      "+": () => this.#changeSpeed(1),
      "=": () => this.#changeSpeed(1),
      "-": () => this.#changeSpeed(-1),
      d: toDifference,
    });
  }

  /** @param {number} frame Pauses there. */
  jump(frame) {
    this.#pause();
    this.#show(frame);
  }

  /** @param {number} frame */
  #show(frame) {
    const { scenario, vms, plays, last, step } = this.#episode;
    frame = this.frame = Math.max(0, Math.min(frame, last));
    this.#onFrame(frame);
    this.#slider.value = String(frame);
    this.#slider.style.setProperty("--played", `${(100 * frame) / Math.max(last, 1)}%`);
    this.#position.textContent = frame < last ? `${capital(step)} ${number(frame + 1)} of ${number(last)}` : `End, after ${count(last, step)}`;
    const vm = plays.find((play) => play.frame === frame && play.vm >= 0)?.vm;
    if (vm === undefined) {
      fill(this.#request);
      return;
    }
    const details = [
      vms.number[vm] >= 0 && idOf(vms, vm),
      ...terms(vms.shape[vm]),
      vms.timed && scenario.objective && `arrives at ${duration(vms.arrival[vm])}`,
      frame < scenario.warmup && "warm-up, not counted",
    ];
    fill(this.#request, el("span", "", vmName(vms, vm)), el("b", "chip", size(scenario, vms.shape[vm].size)), ...details.map((text) => text ? el("span", "", text) : null));
  }

  /** @param {number} by */
  #changeSpeed(by) {
    const { select } = this.#speed;
    select.selectedIndex = Math.max(0, Math.min(select.selectedIndex + by, SPEEDS.length - 1));
  }

  #pause() {
    if (!this.#animation) return;
    cancelAnimationFrame(this.#animation);
    this.#animation = 0;
    fill(this.#toggle, icon(PLAY));
  }

  #playOrPause() {
    const { last } = this.#episode;
    if (this.#animation) return this.#pause();
    if (this.frame === last) this.#show(0);
    fill(this.#toggle, icon(PAUSE));
    let before = performance.now();
    let reached = this.frame;
    const advance = () => {
      const now = performance.now();
      // A hidden tab gets no frames; it must not leap on its return.
      reached += (Math.min(now - before, 250) / 1000) * SPEEDS[this.#speed.select.selectedIndex];
      before = now;
      this.#animation = requestAnimationFrame(advance);
      if (reached >= last) this.jump(last);
      else if (Math.floor(reached) > this.frame) this.#show(Math.floor(reached));
    };
    advance();
  }
}

/** @type {(id: string, title: string, outline: string, onclick: () => void) => HTMLButtonElement} */
const button = (id, title, outline, onclick) => el("button", { id, className: "icon", title, ariaLabel: title, onclick }, icon(outline));

/**
 * Marks on the timeline where the policies first differ, and where one ends before another.
 * @param {Episode} episode
 * @param {number} difference
 */
function marks({ scenario, plays, last }, difference) {
  /** @type {(frame: number, symbol: string, title: string, color: string) => HTMLElement} */
  const mark = (frame, symbol, title, color) => {
    const element = el("span", { title }, symbol);
    Object.assign(element.style, { left: `${(100 * frame) / last}%`, color });
    return element;
  };
  const uneven = Boolean(scenario.objective) && plays.some((play) => play.handled < last);
  return [
    difference >= 0 && mark(difference, "◆", "First difference", "var(--ink)"),
    ...plays.map((play) => uneven && mark(play.handled, "▲", `${play.name} ends`, seriesStyle(play.index).color)),
  ];
}

/** @param {boolean} compares */
function keyHints(compares) {
  const hints = [["Space", "play"], ["← →", "step"], ["+ −", "speed"], ...(compares ? [["D", "difference"]] : [])];
  return el("span", "hints", ...hints.flatMap(([key, effect]) => [el("kbd", "", key), effect]));
}
