// Numbers, amounts, durations and names as the page spells them.

/** @import {VMs} from "view/episode.js" */
/** @import {Column, Scenario, Shape, Vector} from "view/types.js" */

const decimals = new Intl.NumberFormat("en", { maximumFractionDigits: 3 });
const significant = new Intl.NumberFormat("en", { maximumSignificantDigits: 4 });
const scientific = new Intl.NumberFormat("en", { maximumSignificantDigits: 3, notation: "scientific" });
const abbreviated = new Intl.NumberFormat("en", { maximumSignificantDigits: 4, notation: "compact" });

/** @param {number | null | undefined} x To three decimals. */
export const number = (x) => (x === null || x === undefined ? "–" : decimals.format(x || 0));

/** @param {number | null | undefined} x To four significant digits, or as a whole number. */
export function rounded(x) {
  if (x === null || x === undefined) return "–";
  if (x !== 0 && Math.abs(x) < 1e-4) return scientific.format(x).toLowerCase();
  return Math.abs(x) >= 1000 ? number(Math.round(x)) : significant.format(x || 0);
}

/** @param {number[]} xs The ticks of an axis. */
export const ticks = (xs) => xs.map(xs.some((x) => Math.abs(x) >= 1e5) ? abbreviated.format : rounded);

/** @param {number} share */
export const percent = (share) => `${(100 * share).toFixed(1)}%`;

/** @type {(n: number, noun: string) => string} */
export const count = (n, noun) => `${number(n)} ${noun}${n === 1 ? "" : "s"}`;

/** @param {string} text */
export const capital = (text) => text.charAt(0).toUpperCase() + text.slice(1);

/** @param {number} seconds */
export function duration(seconds) {
  const minutes = Math.floor(seconds / 60);
  const hours = Math.floor(minutes / 60);
  if (hours >= 24) return `${Math.floor(hours / 24)} d ${hours % 24} h`;
  if (hours >= 1) return `${hours} h ${minutes % 60} min`;
  return minutes >= 1 ? `${minutes} min ${Math.floor(seconds % 60)} s` : `${rounded(seconds)} s`;
}

/** @type {(scenario: Scenario, quantity: number) => string} */
export const amount = (scenario, quantity) => rounded(quantity / scenario.unit);

/** @type {(scenario: Scenario, resource: number, quantity: number) => string} Spells an amount like "4 cores". */
function withUnit(scenario, resource, quantity) {
  const { unit } = scenario.resources[resource];
  return `${amount(scenario, quantity)} ${quantity === scenario.unit ? unit.replace(/^(core|GPU)s$/, "$1") : unit}`.replaceAll(" ", "\u00a0");
}

/**
 * Spells a size like "4 cores, 8 GB". A line may break only between resources.
 * @param {Scenario} scenario
 * @param {Vector} vector
 */
export const size = (scenario, vector) => vector.flatMap((quantity, r) => (r < 2 || quantity > 0 ? withUnit(scenario, r, quantity) : [])).join(", ");

/** @param {Shape} shape Returns what it asks for besides its size. */
export const terms = ({ split, group, limit, accepts, pinned }) =>
  [
    split && "half on each node",
    group && `group “${group}”${limit ? `, at most ${limit} a PM` : ""}`,
    accepts && `needs the label ${accepts.join(" or ")}`,
    pinned && "may not be moved",
  ].filter((term) => typeof term === "string" && term !== "").map(String);

/**
 * "VM n" is always the VM's number in the trace, as in -start and -placements. An id is in quotes.
 * @param {VMs} vms
 * @param {number} vm
 */
export const vmName = (vms, vm) => (vms.number[vm] >= 0 ? `VM ${number(vms.number[vm])}` : idOf(vms, vm) || "a VM of the state");

/** @type {(vms: VMs, vm: number) => string} Returns "" for an id that is the VM's number. */
export const idOf = (vms, vm) => vms.id[vm] && `id “${vms.id[vm]}”`;

/**
 * A PM goes by its name, or else its number. Among named PMs a number has a #, since a name may be a number too.
 * @param {Scenario} scenario
 * @param {number} pm
 */
export function pmName({ names }, pm) {
  const name = names[pm];
  if (!name) return names.length > 0 ? `PM #${pm}` : `PM ${pm}`;
  return /^\d+$/.test(name) ? `PM ${name}` : name;
}

/**
 * Names the place that an action stands for.
 * @param {Scenario} scenario
 * @param {number} action
 * @param {boolean} [wholePM]
 */
export function place(scenario, action, wholePM) {
  const pm = pmName(scenario, Math.floor(action / scenario.nodes));
  return wholePM || scenario.nodes === 1 ? pm : `${pm}, node ${action % scenario.nodes}`;
}

/** @param {number[]} cards */
export const cardNames = (cards) => `${cards.length === 1 ? "card" : "cards"} ${cards.join(" ")}`;

/** @type {(column: Column, value: number | null) => string} Spells a figure as eval's table does. */
export function figure({ digits, percent }, value) {
  if (value === null) return "–";
  return (percent ? 100 * value : value).toLocaleString("en", { maximumFractionDigits: digits }) + (percent ? "%" : "");
}

/**
 * Returns the words for an objective, whose label is like "allocations" or "total wait (s)".
 * @param {Scenario} scenario
 */
export function objective(scenario) {
  const column = /** @type {Column} */ (scenario.objective);
  const [, name, unit = column.percent ? "%" : ""] = /^(.*?)(?: \((.*)\))?$/.exec(column.label) ?? [];
  const scale = column.percent ? 100 : 1;
  const suffix = unit && unit !== "%" ? `\u00a0${unit}` : unit;
  return {
    column,
    name,
    scale,
    label: capital(name) + (unit && ` (${unit})`),
    unit: unit || name,
    /** @type {(value: number, format?: (x: number) => string) => string} */
    spell: (value, format = number) => format(scale * value) + suffix,
  };
}
