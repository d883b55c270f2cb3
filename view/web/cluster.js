// A cluster after any number of recorded events, found by applying or undoing them.

/** @import {Log, VMs} from "view/episode.js" */
/** @import {Scenario} from "view/types.js" */

// The values of env.EventKind.
export const [PLACED, RELEASED, REJECTED, GROWN, MOVED] = [0, 1, 2, 3, 4];

export class Cluster {
  /** The PMs that it has now. */
  pms = 0;
  /** The PMs that hold a VM. */
  on = 0;
  /** The moves so far. */
  movesMade = 0;

  #applied = 0; // events
  #held; // by node and resource
  #cards; // by PM and card: what is taken
  #mostCards;
  #counts; // by PM: its VMs
  #where; // by VM: the event that put it where it runs, or -1
  #before; // by event: the one that put its VM where it was; for growth, the PMs that there were
  #after; // by event that puts a VM somewhere: the one that takes it away, or -1

  /**
   * @param {Scenario} scenario
   * @param {VMs} vms
   * @param {Log} log
   */
  constructor(scenario, vms, log) {
    this.scenario = scenario;
    this.vms = vms;
    this.log = log;
    const width = scenario.resources.length;
    /** What is allocated, by resource. */
    this.used = new Float64Array(width);
    /** The capacity, by resource. In a fleet it is that of the PMs that are on. */
    this.total = new Float64Array(width);
    this.#held = new Float64Array(log.mostPMs * scenario.nodes * width);
    this.#mostCards = (scenario.nodes * Math.max(...scenario.machines.map(({ capacity }) => capacity[scenario.gpu] ?? 0))) / scenario.unit;
    this.#cards = new Float64Array(log.mostPMs * this.#mostCards);
    this.#counts = new Int32Array(log.mostPMs);
    this.#where = new Int32Array(vms.shape.length).fill(-1);
    this.#before = new Int32Array(log.kinds.length).fill(-1);
    this.#after = this.#before.slice();
    this.#linkEvents();
    this.#resize(log.pms);
  }

  #linkEvents() {
    const { kinds, vms, actions } = this.log;
    const latest = this.#where.slice();
    for (let event = 0, pms = this.log.pms; event < kinds.length; event++) {
      if (kinds[event] === GROWN) {
        this.#before[event] = pms;
        pms = actions[event];
      } else if (kinds[event] !== REJECTED) {
        const before = latest[vms[event]];
        this.#before[event] = before;
        if (before >= 0) this.#after[before] = event;
        latest[vms[event]] = event;
      }
    }
  }

  /** @param {number} events Shows the cluster after this many. */
  applyUpTo(events) {
    while (this.#applied < events) this.#apply(this.#applied++, 1);
    while (this.#applied > events) this.#apply(--this.#applied, -1);
  }

  /** @param {number} event A release or a move. Returns the event that put its VM where it was. */
  before(event) {
    return this.#before[event];
  }

  /** @param {number} event A placement or a move. Returns the event at which the VM leaves that place, or -1. */
  after(event) {
    return this.#after[event];
  }

  /** @param {number} node An action. */
  pm(node) {
    return Math.floor(node / this.scenario.nodes);
  }

  /** @param {number} pm */
  nodesOf(pm) {
    return this.scenario.nodes === 1 ? [pm] : [2 * pm, 2 * pm + 1];
  }

  /** @param {number} pm */
  machine(pm) {
    const { machines, listed } = this.scenario;
    return machines[listed[pm % listed.length]];
  }

  /** @param {number} pm Returns the number of its VMs. */
  count(pm) {
    return this.#counts[pm];
  }

  /** @type {(node: number, resource: number) => number} */
  held(node, resource) {
    return this.#held[node * this.used.length + resource];
  }

  /** @type {(node: number, resource: number) => number} */
  free(node, resource) {
    return this.machine(this.pm(node)).capacity[resource] - this.held(node, resource);
  }

  /** @param {number} pm */
  cardsPerNode(pm) {
    return (this.machine(pm).capacity[this.scenario.gpu] ?? 0) / this.scenario.unit;
  }

  /** @param {number} node Returns what is taken of each of its GPU cards. */
  cardsOf(node) {
    const pm = this.pm(node);
    const cards = this.cardsPerNode(pm);
    const first = pm * this.#mostCards + (node % this.scenario.nodes) * cards;
    return this.#cards.subarray(first, first + cards);
  }

  /** @param {number} event A placement or a move. Returns what its VM takes of each of its cards. */
  perCard(event) {
    return Math.min(this.vms.shape[this.log.vms[event]].size[this.scenario.gpu], this.scenario.unit);
  }

  /**
   * Returns what the VM that an event places or moves takes of a node.
   * @type {(event: number, node: number, resource: number) => number}
   */
  takes(event, node, resource) {
    const { size, split } = this.vms.shape[this.log.vms[event]];
    const action = this.log.actions[event];
    if (node !== action && !(split && node === action + 1)) return 0;
    if (resource !== this.scenario.gpu) return split ? size[resource] / 2 : size[resource];
    const perNode = this.cardsPerNode(this.pm(node));
    const here = this.log.cardSets[this.log.cards[event]].filter((card) => Math.floor(card / perNode) === node % this.scenario.nodes);
    return here.length * this.perCard(event);
  }

  /** @param {(vm: number, pm: number) => boolean} wanted Returns the events that put such running VMs where they are. */
  running(wanted) {
    const events = [];
    for (let vm = 0; vm < this.#where.length; vm++) {
      const event = this.#where[vm];
      if (event >= 0 && wanted(vm, this.pm(this.log.actions[event]))) events.push(event);
    }
    return events;
  }

  /**
   * @param {number} event
   * @param {1 | -1} direction
   */
  #apply(event, direction) {
    const kind = this.log.kinds[event];
    const before = this.#before[event];
    if (kind === REJECTED) return;
    if (kind === GROWN) return this.#resize(direction > 0 ? this.log.actions[event] : before);
    if (kind === MOVED) this.movesMade += direction;
    const after = kind === RELEASED ? -1 : event;
    const from = direction > 0 ? before : after;
    const to = direction > 0 ? after : before;
    if (from >= 0) this.#occupy(from, -1);
    if (to >= 0) this.#occupy(to, 1);
    this.#where[this.log.vms[event]] = to;
  }

  /**
   * @param {number} event A placement or a move.
   * @param {1 | -1} sign
   */
  #occupy(event, sign) {
    const { size, split } = this.vms.shape[this.log.vms[event]];
    const action = this.log.actions[event];
    const pm = this.pm(action);
    for (let r = 0; r < size.length; r++) {
      this.used[r] += sign * size[r];
      this.#held[action * size.length + r] += sign * this.takes(event, action, r);
      if (split) this.#held[(action + 1) * size.length + r] += sign * this.takes(event, action + 1, r);
    }
    if (this.#mostCards > 0) {
      for (const card of this.log.cardSets[this.log.cards[event]]) this.#cards[pm * this.#mostCards + card] += sign * this.perCard(event);
    }
    this.#counts[pm] += sign;
    if (this.#counts[pm] !== (sign > 0 ? 1 : 0)) return;
    this.on += sign;
    if (this.scenario.continuous) this.#addCapacity(pm, sign);
  }

  /** @param {number} pms */
  #resize(pms) {
    if (!this.scenario.continuous) {
      for (let pm = Math.min(pms, this.pms); pm < Math.max(pms, this.pms); pm++) this.#addCapacity(pm, Math.sign(pms - this.pms));
    }
    this.pms = pms;
  }

  /** @type {(pm: number, sign: number) => void} */
  #addCapacity(pm, sign) {
    this.machine(pm).capacity.forEach((capacity, r) => (this.total[r] += sign * this.scenario.nodes * capacity));
  }
}
