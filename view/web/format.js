// Numbers, amounts and durations as the page spells them.

/** @import {Scenario, Vector} from "view/types.js" */

export const RESOURCES = [
  { name: "CPU", short: "CPU", noun: "CPU", unit: "cores", one: "core" },
  { name: "Memory", short: "Mem", noun: "memory", unit: "GB", one: "GB" },
  { name: "GPU", short: "GPU", noun: "GPU", unit: "GPUs", one: "GPU" },
  { name: "Disk", short: "Disk", noun: "disk", unit: "GB of disk", one: "GB of disk" },
];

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

/**
 * Spells a size like "4 cores, 8 GB".
 * @param {Scenario} scenario
 * @param {Vector} vector
 */
export const size = (scenario, vector) =>
  scenario.resources
    .filter((r) => r < 2 || vector[r] > 0)
    .map((r) => `${amount(scenario, vector[r])} ${RESOURCES[r][vector[r] === scenario.unit ? "one" : "unit"]}`)
    .join(", ");

/**
 * Names the place that an action stands for.
 * @param {Scenario} scenario
 * @param {number} action
 * @param {boolean} wholePM
 */
export function place(scenario, action, wholePM) {
  const pm = `PM ${Math.floor(action / scenario.nodes)}`;
  return wholePM || scenario.nodes === 1 ? pm : `${pm}, node ${action % scenario.nodes}`;
}
