// Why a VM cannot use a node. This mirrors env.Cluster.Fits, which only says whether it can.

/** @import {Cluster} from "view/cluster.js" */
/** @import {Shape} from "view/types.js" */

/**
 * Returns, for each node, what keeps a VM off it, or "" if nothing does.
 * @param {Cluster} cluster
 * @param {Shape} shape
 */
export function obstacles(cluster, shape) {
  const peers = new Int32Array(cluster.pms);
  if (shape.limit) {
    for (const event of cluster.running((vm) => cluster.vms.shape[vm].group === shape.group)) peers[cluster.pm(cluster.log.actions[event])]++;
  }
  const offered = new Set(); // in a fleet, only the lowest PM of each type that is off takes a VM
  /** @param {number} pm */
  const refusal = (pm) => {
    const machine = cluster.machine(pm);
    if (machine.closed) return "closed";
    if (shape.accepts && !shape.accepts.some((label) => machine.labels.includes(label))) return "lacks the label";
    if (shape.limit && peers[pm] >= shape.limit) return "at the group's limit";
    if (!cluster.scenario.continuous || cluster.count(pm) > 0) return "";
    if (offered.has(machine)) return "not the next to go on";
    offered.add(machine);
    return "";
  };
  /** @type {string[]} */
  const found = [];
  for (let pm = 0; pm < cluster.pms; pm++) {
    const refused = refusal(pm);
    const nodes = cluster.nodesOf(pm);
    const own = nodes.map((node) => refused || lack(cluster, shape, node, shape.split ? nodes : [node]));
    found.push(...own.map((obstacle) => obstacle || (shape.split && own.some(Boolean) ? "other node lacks room" : "")));
  }
  return found;
}

/**
 * @param {Cluster} cluster
 * @param {Shape} shape
 * @param {number} node
 * @param {number[]} nodes All that the VM would use.
 */
function lack(cluster, { size }, node, nodes) {
  const { resources, gpu, unit } = cluster.scenario;
  const lacking = resources.filter((_, r) => (r === gpu ? freeGPUs(cluster, nodes) < size[r] : cluster.free(node, r) < size[r] / nodes.length));
  if (lacking.length > 0) return `lacks ${lacking.map(({ name }) => name).join(", ")}`;
  if (!(size[gpu] > 0)) return "";
  const perCard = Math.min(size[gpu], unit);
  const cards = size[gpu] / perCard;
  const usable = (/** @type {number} */ on) => cluster.cardsOf(on).filter((taken) => taken + perCard <= unit).length;
  const enough = usable(node) >= Math.floor(cards / nodes.length) && nodes.reduce((sum, on) => sum + usable(on), 0) >= cards;
  return enough ? "" : "cards too full";
}

/** @type {(cluster: Cluster, nodes: number[]) => number} */
const freeGPUs = (cluster, nodes) => nodes.reduce((sum, node) => sum + cluster.free(node, cluster.scenario.gpu), 0);
