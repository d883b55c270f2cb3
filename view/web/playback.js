// One policy's cluster at any frame, found by applying or undoing recorded events.

/** @import {Log, Requests} from "view/episode.js" */
/** @import {Score} from "view/scores.js" */
/** @import {Flavor, Scenario} from "view/types.js" */

// The values of env.EventKind.
const [PLACED, RELEASED, REJECTED, GROWN] = [0, 1, 2, 3];
const WIDTH = 4; // of a Vector

export class Playback {
  /** The frame's request, or the number of handled requests at the end. */
  frame = 0;
  /** PMs that hold a VM. */
  awake = 0;
  /** What is allocated in the whole cluster, by resource. */
  used = new Float64Array(WIDTH);
  /** The capacity of the whole cluster, by resource. */
  total = new Float64Array(WIDTH);
  /** The PMs that the cluster has now. */
  pms = 0;
  /** @type {Map<number, Score>} The scores of the frame's request. */
  scores = new Map();

  #applied = 0; // events
  #held; // by node and resource
  #tenants; // by PM: the number of its VMs
  #where; // by request: the action of a running VM, else -1
  #decisions; // by frame: the event that handles its request
  /** @type {number[]} The number of PMs before each growth so far. */
  #earlierPMs = [];

  /**
   * @param {Scenario} scenario
   * @param {Requests} requests
   * @param {Log} log
   */
  constructor(scenario, requests, log) {
    this.scenario = scenario;
    this.requests = requests;
    this.log = log;
    this.name = log.name;
    this.index = log.index;
    this.handled = log.handled;
    this.result = log.result;
    this.#held = new Float64Array(log.result.pms * scenario.nodes * WIDTH);
    this.#tenants = new Int32Array(log.result.pms);
    this.#where = new Int32Array(log.handled).fill(-1);
    this.#decisions = new Int32Array(log.handled + 1).fill(log.kinds.length);
    log.kinds.forEach((kind, event) => {
      if (kind === PLACED || kind === REJECTED) this.#decisions[log.vms[event]] = event;
    });
    this.#resize(log.pms);
  }

  /** @param {number} frame Shows the cluster just after this request was handled, without its scores. */
  move(frame) {
    this.frame = Math.min(frame, this.handled);
    const target = Math.min(this.#decisions[this.frame] + 1, this.log.kinds.length);
    while (this.#applied < target) this.#apply(this.#applied++, 1);
    while (this.#applied > target) this.#apply(--this.#applied, -1);
  }

  /** @param {number} frame */
  seek(frame) {
    this.move(frame);
    this.scores = (this.action >= 0 && this.log.scores?.of(this.frame)) || new Map();
  }

  get ended() {
    return this.frame === this.handled;
  }

  /** Where the frame's request went, or -1. */
  get action() {
    return this.actionAt(this.frame);
  }

  /** The frame's request. At the end it is the one that did not fit, if that ended the episode. */
  get flavor() {
    const unfinished = ["full", "blocked"].includes(this.log.ending);
    return this.ended && !unfinished ? undefined : this.requests.flavor[this.frame];
  }

  /** @param {number} frame */
  actionAt(frame) {
    return frame < this.handled ? this.log.actions[this.#decisions[frame]] : -1;
  }

  /** @param {number} frame Returns the seconds from the episode's start until its request was handled. */
  timeAt(frame) {
    const { times } = this.log;
    if (frame < this.handled) return times[this.#decisions[frame]];
    return Math.max(times.at(-1) ?? 0, this.flavor ? this.requests.arrival[frame] : 0);
  }

  /** @param {number} frame Returns the seconds that its request waited. */
  waitAt(frame) {
    return this.timeAt(frame) - this.requests.arrival[frame];
  }

  /** @param {number} node An action. */
  pm(node) {
    return Math.floor(node / this.scenario.nodes);
  }

  /** @param {number} pm */
  nodesOf(pm) {
    return this.scenario.nodes === 1 ? [pm] : [2 * pm, 2 * pm + 1];
  }

  /** @param {number} pm Returns the capacity of one of its nodes. */
  capacity(pm) {
    return this.scenario.machines[pm % this.scenario.machines.length];
  }

  /** @type {(node: number, resource: number) => number} */
  held(node, resource) {
    return this.#held[node * WIDTH + resource];
  }

  /** @param {number} pm */
  empty(pm) {
    return this.#tenants[pm] === 0;
  }

  /** @param {number} node Reports whether the frame's request went there. */
  chosen(node) {
    const { action } = this;
    return action >= 0 && (node === action || (node === action + 1 && this.requests.flavor[this.frame].split));
  }

  /** @type {(node: number, resource: number) => number} What the frame's request took. */
  taken(node, resource) {
    return this.chosen(node) ? this.requests.flavor[this.frame].perNode[resource] : 0;
  }

  /** @type {(node: number, resource: number) => number} What was free as the frame's request found it. */
  free(node, resource) {
    return this.capacity(this.pm(node))[resource] - this.held(node, resource) + this.taken(node, resource);
  }

  /** @param {number} node Returns the resources of which it had too little for the frame's request. */
  lacks(node) {
    const need = this.flavor?.perNode;
    return need ? this.scenario.resources.filter((r) => this.free(node, r) < need[r]) : [];
  }

  /** @param {number} node Returns the action that would put the frame's request there. */
  actionFor(node) {
    return this.flavor?.split ? node - (node % 2) : node;
  }

  /** @param {number} action */
  legal(action) {
    const { flavor } = this;
    if (!flavor || action !== this.actionFor(action) || this.lacks(action).length > 0) return false;
    return !flavor.split || this.lacks(action + 1).length === 0;
  }

  /** @param {number} pm Returns the requests that run on it, the newest first. */
  running(pm) {
    const requests = [];
    for (let request = Math.min(this.frame, this.handled - 1); request >= 0; request--) {
      if (this.#where[request] >= 0 && this.pm(this.#where[request]) === pm) requests.push(request);
    }
    return requests;
  }

  /** Returns what happened between the previous request and the frame's. */
  changes() {
    const { kinds, vms, actions } = this.log;
    /** @type {{flavor: Flavor, action: number}[]} */
    const released = [];
    let grown = 0;
    for (let event = this.frame ? this.#decisions[this.frame - 1] + 1 : 0; event < this.#decisions[this.frame]; event++) {
      if (kinds[event] === RELEASED) released.push({ flavor: this.requests.flavor[vms[event]], action: actions[event] });
      else grown++;
    }
    return { released, added: grown && this.pms - this.#earlierPMs[this.#earlierPMs.length - grown] };
  }

  /** Returns the requests that made the cluster grow: by fitting nowhere, or by crowding it. */
  growth() {
    const { kinds, vms } = this.log;
    /** @type {{forced: number[], crowded: number[]}} */
    const causes = { forced: [], crowded: [] };
    kinds.forEach((kind, event) => {
      if (kind === GROWN) causes[event < this.#decisions[vms[event]] ? "forced" : "crowded"].push(vms[event]);
    });
    return causes;
  }

  /**
   * @param {number} event
   * @param {1 | -1} direction
   */
  #apply(event, direction) {
    const kind = this.log.kinds[event];
    const action = this.log.actions[event];
    if (kind === REJECTED) return;
    if (kind === GROWN) {
      if (direction > 0) this.#earlierPMs.push(this.pms);
      this.#resize(direction > 0 ? action : Number(this.#earlierPMs.pop()));
      return;
    }
    const request = this.log.vms[event];
    const { size, perNode, split } = this.requests.flavor[request];
    const sign = kind === PLACED ? direction : -direction;
    for (const r of this.scenario.resources) {
      this.used[r] += sign * size[r];
      this.#held[action * WIDTH + r] += sign * perNode[r];
      if (split) this.#held[(action + 1) * WIDTH + r] += sign * perNode[r];
    }
    this.#where[request] = sign > 0 ? action : -1;
    const pm = this.pm(action);
    this.awake -= Number(!this.empty(pm));
    this.#tenants[pm] += sign;
    this.awake += Number(!this.empty(pm));
  }

  /** @param {number} pms */
  #resize(pms) {
    const sign = Math.sign(pms - this.pms);
    for (let pm = Math.min(pms, this.pms); pm < Math.max(pms, this.pms); pm++) {
      this.capacity(pm).forEach((capacity, r) => (this.total[r] += sign * this.scenario.nodes * capacity));
    }
    this.pms = pms;
  }
}
