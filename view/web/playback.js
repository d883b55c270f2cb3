// One policy's cluster at any frame, with the decision that was made there.

import { Cluster, GROWN, MOVED, REJECTED, RELEASED } from "view/cluster.js";
import { obstacles } from "view/obstacles.js";

/** @import {Log, VMs} from "view/episode.js" */
/** @import {Score} from "view/scores.js" */
/** @import {Scenario} from "view/types.js" */

export class Playback extends Cluster {
  /** The frame's step, or the number of steps at the end. */
  frame = 0;
  /** @type {Map<number, Score>} The scores of the frame's VM, by action. */
  scores = new Map();
  /** @type {string[]} What kept the frame's VM off each node that there was, or "". */
  obstacles = [];

  /**
   * @param {Scenario} scenario
   * @param {VMs} vms
   * @param {Log} log
   */
  constructor(scenario, vms, log) {
    super(scenario, vms, log);
    this.name = log.name;
    this.index = log.index;
    this.handled = log.steps.length;
    /** @type {number[]} The events that move a VM. */
    this.moves = [];
    for (let event = 0; event < log.kinds.length; event++) if (log.kinds[event] === MOVED) this.moves.push(event);
  }

  /** @param {number} frame Shows the cluster just after this step, without its scores and obstacles. */
  move(frame) {
    this.frame = Math.min(frame, this.handled);
    this.applyUpTo(this.#end(this.frame));
  }

  /** @param {number} frame */
  seek(frame) {
    this.frame = Math.min(frame, this.handled);
    this.applyUpTo(this.#decision(this.frame));
    this.obstacles = this.shape ? obstacles(this, this.shape) : [];
    this.scores = (this.action >= 0 && this.log.scores?.of(this.frame)) || new Map();
    this.move(frame);
  }

  /** @param {number} frame Returns the event of its step. */
  #decision(frame) {
    return this.log.steps[frame] ?? this.log.kinds.length;
  }

  /** @param {number} frame Returns the first event that is not its own. The growth that a placement sets off is. */
  #end(frame) {
    const { kinds, vms, inherited } = this.log;
    if (frame < 0) return inherited;
    if (frame >= this.handled) return kinds.length;
    const decision = this.#decision(frame);
    let end = decision + 1;
    while (kinds[end] === GROWN && vms[end] === vms[decision]) end++;
    return end;
  }

  /** @param {number} event Returns the frame that shows it. */
  frameOf(event) {
    let [low, high] = [0, this.handled];
    while (low < high) {
      const middle = (low + high) >> 1;
      if (this.#end(middle) > event) high = middle;
      else low = middle + 1;
    }
    return low;
  }

  get ended() {
    return this.frame === this.handled;
  }

  /** The event of the frame's step, or -1 unless it put a VM somewhere. */
  get event() {
    return this.action < 0 ? -1 : this.#decision(this.frame);
  }

  /** Where the frame's VM went, or -1. */
  get action() {
    return this.actionAt(this.frame);
  }

  /** The frame's VM, or -1. At the end it is the request that did not fit, if that ended the episode. */
  get vm() {
    if (!this.ended) return this.log.vms[this.#decision(this.frame)];
    return this.log.result?.stuck ? this.handled : -1;
  }

  /** What the frame's VM asks for. */
  get shape() {
    return this.vm < 0 ? undefined : this.vms.shape[this.vm];
  }

  /** Whether the frame's VM fitted nowhere. */
  get stuck() {
    return this.vm >= 0 && this.action < 0;
  }

  /** @param {number} frame */
  actionAt(frame) {
    const event = this.#decision(frame);
    return frame < this.handled && this.log.kinds[event] !== REJECTED ? this.log.actions[event] : -1;
  }

  /** @param {number} frame */
  cardsAt(frame) {
    return this.log.cardSets[this.log.cards[this.#decision(frame)]];
  }

  /** @param {number} frame Returns the seconds from the beginning until its step. */
  timeAt(frame) {
    const { times, result } = this.log;
    if (frame < this.handled) return times[this.#decision(frame)];
    return Math.max(times.at(-1) ?? 0, result?.stuck ? this.vms.arrival[frame] : 0);
  }

  /** @param {number} vm Returns the time since which it runs. */
  startOf(vm) {
    return this.log.result && vm < this.handled ? this.timeAt(vm) : this.vms.arrival[vm];
  }

  /**
   * Returns the seconds that a frame's request waited: behind others, and then for room of its own.
   * @param {number} frame
   */
  waitAt(frame) {
    if (!this.log.result || frame >= this.handled) return { behind: 0, own: 0 };
    const arrival = this.vms.arrival[frame];
    const atHead = Math.max(arrival, frame > 0 ? this.timeAt(frame - 1) : 0);
    return { behind: atHead - arrival, own: this.timeAt(frame) - atHead };
  }

  /** @param {number} frame Of a request that waited behind others. Returns the last of those that waited for room. */
  blockerOf(frame) {
    let blocker = frame - 1;
    while (blocker > 0 && this.waitAt(blocker).own <= 0) blocker--;
    return blocker;
  }

  /** @param {number} node Reports whether the frame's VM went there. */
  chosen(node) {
    return this.action >= 0 && this.actionFor(node) === this.action;
  }

  /** @param {number} node Returns the action that would put the frame's VM there. */
  actionFor(node) {
    return this.shape?.split ? node - (node % 2) : node;
  }

  /** @param {number} action */
  legal(action) {
    return this.obstacles[action] === "" && action === this.actionFor(action);
  }

  /** @param {number} pm Reports whether it was off until the frame's VM came. */
  wasOff(pm) {
    const chosen = this.action >= 0 && this.pm(this.action) === pm;
    return this.scenario.continuous && this.count(pm) === Number(chosen);
  }

  /** Returns what else happened in the frame. The VMs that left a place are the events that had put them there. */
  changes() {
    const { kinds, actions } = this.log;
    const decision = this.#decision(this.frame);
    const changes = { left: /** @type {number[]} */ ([]), released: 0, moved: 0, addedBefore: 0, addedAfter: 0 };
    for (let event = this.#end(this.frame - 1), end = this.#end(this.frame); event < end; event++) {
      if (kinds[event] === GROWN) changes[event < decision ? "addedBefore" : "addedAfter"] += actions[event] - this.before(event);
      if (kinds[event] === RELEASED || kinds[event] === MOVED) changes.left.push(this.before(event));
      changes.released += Number(kinds[event] === RELEASED);
      changes.moved += Number(kinds[event] === MOVED && event !== decision);
    }
    return changes;
  }

  /** Returns the frames in which the cluster grew: since their VM fitted nowhere, or since it crowded the cluster. */
  growth() {
    const { kinds, vms } = this.log;
    /** @type {{forced: number[], crowded: number[]}} */
    const causes = { forced: [], crowded: [] };
    kinds.forEach((kind, event) => {
      if (kind === GROWN) causes[event < this.#decision(vms[event]) ? "forced" : "crowded"].push(vms[event]);
    });
    return causes;
  }
}
