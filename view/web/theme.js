// Light and dark, and the colours of base.css for what is drawn on a canvas.

import { byID, el, onKeys } from "view/dom.js";

const SERIES_COLORS = 7;
const DASHES = [[], [6, 4], [2, 3]];
const BORDERS = ["solid", "dashed", "dotted"];

const root = document.documentElement;
const prefersDark = matchMedia("(prefers-color-scheme: dark)");
const probe = document.body.appendChild(el("span", { hidden: true }));
/** @type {Map<string, string>} */
const resolved = new Map();

/** @param {string} expression A CSS colour, which may use variables. */
export function color(expression) {
  let value = resolved.get(expression);
  if (!value) {
    probe.style.color = expression;
    resolved.set(expression, (value = getComputedStyle(probe).color));
  }
  return value;
}

/** @typedef {{color: string, dash: number[], border: string}} Style */

/** The number of lines that can be told apart. */
export const DISTINCT_STYLES = SERIES_COLORS * DASHES.length;

/** @type {Style} */
export const BOUND = { color: "var(--muted)", dash: [], border: "solid" };

/**
 * @param {number} index Of a policy or a run. Once the colours run out, dashes tell them apart.
 * @returns {Style}
 */
export function seriesStyle(index) {
  const round = Math.floor(index / SERIES_COLORS) % DASHES.length;
  return { color: `var(--series-${index % SERIES_COLORS})`, dash: DASHES[round], border: BORDERS[round] };
}

/**
 * A name after a sample of its line.
 * @param {Style} style
 * @param {string} name
 */
export function keyed(style, name) {
  const key = el("i", "key");
  key.style.borderTop = `3px ${style.border} ${style.color}`;
  return el("span", { className: "keyed", title: name }, key, el("span", "", name));
}

/** @param {{index: number, name: string}} named A policy or a run. */
export const nameOf = ({ index, name }) => keyed(seriesStyle(index), name);

/**
 * @param {() => void} redraw
 * @param {AbortSignal} [signal]
 */
export const onThemeChange = (redraw, signal) => root.addEventListener("themechange", redraw, { signal });

function changed() {
  resolved.clear();
  root.dispatchEvent(new Event("themechange"));
}

function toggle() {
  const dark = root.style.colorScheme ? root.style.colorScheme === "dark" : prefersDark.matches;
  // The window's name outlasts a link to another episode, and needs no permission as storage does.
  window.name = root.style.colorScheme = dark ? "light" : "dark";
  changed();
}

if (["light", "dark"].includes(window.name)) root.style.colorScheme = window.name;
prefersDark.addEventListener("change", changed);
byID("theme").onclick = toggle;
onKeys({ t: toggle });
