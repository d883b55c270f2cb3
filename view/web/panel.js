// One policy at the current frame: its gauges, its decision and its cluster.

import { el, fill } from "view/dom.js";
import { amount, capital, cardNames, count, duration, number, objective, percent, place, rounded, vmName } from "view/format.js";
import { HeatMap } from "view/heatmap.js";
import { MachineCard } from "view/machine.js";
import { nameOf, seriesStyle } from "view/theme.js";

/** @import {Playback} from "view/playback.js" */
/** @import {Selection} from "view/selection.js" */

export class Panel {
  #gauges = el("div", "gauges");
  #decision = el("p", "decision");
  #play;
  #selection;
  #cards;
  #heatMap;

  /**
   * @param {Playback} play
   * @param {Selection} selection
   */
  constructor(play, selection) {
    this.#play = play;
    this.#selection = selection;
    this.#heatMap = selection.mapped ? new HeatMap(play, selection) : undefined;
    this.#cards = Array.from({ length: selection.mapped ? 0 : selection.slots }, () => new MachineCard(play));
    this.#cards.forEach((card, pm) => (card.element.onclick = () => selection.toggle(pm)));
    this.element = el(
      "article",
      "panel card",
      el("header", "", el("h3", "", nameOf(play)), headline(play)),
      this.#gauges,
      this.#decision,
      this.#heatMap?.element ?? el("div", "pms", ...this.#cards.map((card) => card.element)),
    );
    this.element.style.setProperty("--policy", seriesStyle(play.index).color);
  }

  show() {
    const play = this.#play;
    const changes = play.changes();
    fill(this.#gauges, ...gauges(play));
    fill(this.#decision, el("b", "", decision(play)), ...circumstances(play, changes).map((text) => el("span", "muted", text)));
    this.#decision.classList.toggle("stuck", play.stuck);
    this.#heatMap?.show();
    this.#cards.forEach((card, pm) => {
      card.show(pm, changes);
      card.element.classList.toggle("selected", pm === this.#selection.pm);
    });
  }
}

/** @param {Playback} play */
function headline({ scenario, log: { result } }) {
  if (!result) return null;
  const { spell, name } = objective(scenario);
  return el("span", "result", "Result: ", el("b", "", spell(result.value)), ` ${name}`, result.bound !== null && ` · bound\u00a0${spell(result.bound)}`);
}

/** @type {(name: string, value: string, detail: string, share?: number) => HTMLElement} */
function gauge(name, value, detail, share) {
  const level = el("i", "held");
  level.style.width = percent(share ?? 0);
  return el("div", "gauge", el("span", "muted", name), el("b", "", value), share !== undefined && el("span", "bar", level), el("small", "muted", detail));
}

/** @param {Playback} play */
function gauges(play) {
  const { scenario, used, total, log, frame } = play;
  const loads = scenario.resources.map(({ name, unit }, r) => {
    const share = used[r] / total[r] || 0;
    return gauge(capital(name), percent(share), `${amount(scenario, used[r])}/\u200b${amount(scenario, total[r])} ${unit}`, share);
  });
  const fewest = log.fewest[Math.min(frame, play.handled - 1)];
  const pms = scenario.continuous
    ? gauge("PMs on now", number(play.on), `bound ${number(fewest)}`)
    : gauge(scenario.metered ? "PMs awake" : "PMs in use", number(play.on), `of ${number(play.pms)}`, play.on / play.pms);
  if (!log.result) return [...loads, pms];
  const { spell, name } = objective(scenario);
  const soFar = gauge(play.ended ? "Result" : "Result so far", spell(play.ended ? log.result.value : log.objective[frame], rounded), scenario.continuous ? `${name}, on average` : name);
  return [...loads, pms, scenario.metered && gauge("Power", rounded(log.watts[frame] / 1000), "kW"), soFar];
}

/** @param {Playback} play */
function decision(play) {
  const { scenario, action, shape, event, log } = play;
  if (play.ended && !log.result) return play.handled > 0 ? `${count(play.handled, "move")} made` : "No move made";
  if (play.ended) return play.stuck ? `Ended: ${vmName(play.vms, play.vm)} fits nowhere` : "The episode is over";
  if (play.stuck) return "Rejected: it fits nowhere";
  const cards = play.cardsAt(play.frame);
  const target = place(scenario, action, shape?.split) + (cards.length > 0 ? `, ${cardNames(cards)}` : "");
  const from = play.before(event);
  return from < 0 ? `Placed on ${target}` : `Moved from ${place(scenario, log.actions[from], shape?.split)} to ${target}`;
}

/**
 * @param {Playback} play
 * @param {ReturnType<Playback["changes"]>} changes
 */
function circumstances(play, { released, moved, addedBefore, addedAfter }) {
  const { behind, own } = play.waitAt(play.frame);
  return [
    play.action >= 0 && play.wasOff(play.pm(play.action)) && "it goes on for this VM",
    behind > 0 && `waited ${duration(behind)} behind ${vmName(play.vms, play.blockerOf(play.frame))}`,
    own > 0 && `${behind > 0 ? "and" : "waited"} ${duration(own)} for room`,
    released > 0 && `${count(released, "VM")} left just before`,
    moved > 0 && `${count(moved, "VM")} moved just before`,
    addedBefore > 0 && `${count(addedBefore, "PM")} added to make room`,
    addedAfter > 0 && `then ${count(addedAfter, "PM")} added, as the load passed ${number(100 * play.scenario.growsAbove)}%`,
  ].filter((text) => typeof text === "string");
}
