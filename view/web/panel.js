// One policy at the current frame: its gauges, its decision and its cluster.

import { el, fill, link } from "view/dom.js";
import { RESOURCES, amount, count, duration, number, percent, place, rounded } from "view/format.js";
import { HeatMap } from "view/heatmap.js";
import { ranking, tenants } from "view/inspect.js";
import { MachineCard } from "view/machine.js";
import { objective } from "view/results.js";
import { keyed, seriesStyle } from "view/theme.js";

/** @import {Playback} from "view/playback.js" */

const MOST_CARDS = 12; // a larger cluster is a heat map

/** What the reader has picked. All panels share it. */
export class Selection {
  /** The PM to look into; -1 follows the decisions. */
  pm = -1;
  /** What the heat maps show. */
  measure = 0;

  /** @param {() => void} onChange */
  constructor(onChange) {
    this.onChange = onChange;
  }

  /** @param {{pm?: number, measure?: number}} picks */
  change(picks) {
    Object.assign(this, picks);
    this.onChange();
  }

  /** @param {number} pm */
  toggle(pm) {
    this.change({ pm: pm === this.pm ? -1 : pm });
  }
}

export class Panel {
  #gauges = el("div", "gauges");
  #decision = el("p", "decision");
  #ranking = el("div", "ranking");
  #tenants = el("div", "tenants");
  #picker = el("input", { type: "number", min: "0", ariaLabel: "PM to look into" });
  #unpin;
  #play;
  #selection;
  #cards;
  #heatMap;

  /**
   * @param {Playback} play
   * @param {number} slots The most PMs that any policy comes to have.
   * @param {Selection} selection
   */
  constructor(play, slots, selection) {
    this.#play = play;
    this.#selection = selection;
    this.#heatMap = slots > MOST_CARDS ? new HeatMap(play, slots, selection) : undefined;
    this.#cards = Array.from({ length: this.#heatMap ? 1 : slots }, () => new MachineCard(play));
    if (!this.#heatMap) this.#cards.forEach((card, pm) => (card.element.onclick = () => selection.toggle(pm)));
    this.#picker.max = String(slots - 1);
    this.#picker.oninput = () => this.#picker.value && this.#picker.validity.valid && selection.change({ pm: this.#picker.valueAsNumber });
    this.#unpin = link("Follow the decisions", () => selection.change({ pm: -1 }));

    const cards = el("div", "pms", ...this.#cards.map((card) => card.element));
    const inspector = el("div", "inspector", el("div", "head", el("h4", "", "VMs on PM"), this.#picker, this.#unpin), this.#tenants);
    const { value, bound } = play.result;
    const { spell, unit } = objective(play.scenario);
    const result = el("span", "result", "Ends with ", el("b", "", spell(value)), ` ${unit}`, bound !== null && ` · bound ${spell(bound)}`);
    this.element = el(
      "article",
      "panel card",
      el("header", "", el("h3", "", keyed(play.index, play.name)), result),
      this.#gauges,
      this.#decision,
      this.#heatMap?.element ?? cards,
      el("div", "details", this.#ranking, this.#heatMap && cards, inspector),
    );
    this.element.style.setProperty("--policy", seriesStyle(play.index).color);
  }

  show() {
    const play = this.#play;
    const changes = play.changes();
    const pinned = this.#selection.pm;
    const inspected = pinned >= 0 ? Math.min(pinned, play.result.pms - 1) : play.pm(Math.max(play.action, 0));
    fill(this.#gauges, ...gauges(play));
    fill(this.#decision, ...decision(play, changes)).classList.toggle("stuck", play.action < 0 && Boolean(play.flavor));
    this.#heatMap?.show();
    this.#cards.forEach((card, pm) => {
      card.show(this.#heatMap ? inspected : pm, changes);
      card.element.classList.toggle("selected", !this.#heatMap && pm === pinned);
    });
    fill(this.#ranking, ...ranking(play));
    fill(this.#tenants, tenants(play, inspected));
    this.#picker.value = String(inspected);
    this.#unpin.hidden = pinned < 0;
  }
}

/** @param {Playback} play */
function gauges(play) {
  const { scenario, used, total, log, frame } = play;
  /** @type {(name: string, value: string, detail: string, share?: number) => HTMLElement} */
  const gauge = (name, value, detail, share) => {
    const level = el("i", "held");
    level.style.width = percent(share ?? 0);
    return el("div", "gauge", el("span", "muted", name), el("b", "", value), share !== undefined && el("span", "bar", level), el("small", "muted", detail));
  };
  const { spell, unit, name } = objective(scenario);
  return [
    ...scenario.resources.map((r) => {
      const share = used[r] / total[r] || 0;
      return gauge(RESOURCES[r].name, percent(share), `${amount(scenario, used[r])}/${amount(scenario, total[r])} ${RESOURCES[r].unit}`, share);
    }),
    gauge(scenario.metered ? "PMs awake" : "PMs in use", number(play.awake), `of ${number(play.pms)}`, play.awake / play.pms),
    scenario.metered && gauge("Power", rounded(log.watts[frame] / 1000), "kW"),
    gauge(name, spell(log.objective[frame], rounded), (scenario.label.endsWith(")") ? `${unit} ` : "") + (play.ended ? "at the end" : "so far")),
  ];
}

/**
 * @param {Playback} play
 * @param {ReturnType<Playback["changes"]>} changes
 */
function decision(play, { released, added }) {
  const { scenario, action, flavor, frame } = play;
  let what = flavor ? `Ended: VM ${play.requests.id[frame]} fits nowhere` : "The episode is over";
  if (!play.ended) what = action < 0 ? "Rejected: it fits nowhere" : `Placed on ${place(scenario, action, Boolean(flavor?.split))}`;
  const before = [
    action >= 0 && play.waitAt(frame) > 0 && `waited ${duration(play.waitAt(frame))}`,
    released.length > 0 && `${count(released.length, "VM")} left just before`,
    added > 0 && `${count(added, "PM")} added`,
  ];
  return [el("b", "", what), ...before.map((text) => text && el("span", "muted", text))];
}
