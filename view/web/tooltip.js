// The page's one tooltip, which stays on the screen.

import { el, fill } from "view/dom.js";

/** @import {Child} from "view/dom.js" */

const GAP = 12; // from the pointer
const MARGIN = 4; // from the edges of the screen

const tooltip = document.body.appendChild(el("div", { id: "tooltip", role: "tooltip", hidden: true }));
addEventListener("scroll", hideTooltip, { passive: true });

/**
 * @param {number} x Of the pointer, in the viewport.
 * @param {number} y
 * @param {...Child} rows
 */
export function showTooltip(x, y, ...rows) {
  fill(tooltip, ...rows).hidden = false;
  const { clientWidth, clientHeight } = document.documentElement;
  tooltip.style.translate = `${beside(x, tooltip.offsetWidth, clientWidth)}px ${beside(y, tooltip.offsetHeight, clientHeight)}px`;
}

export function hideTooltip() {
  tooltip.hidden = true;
}

/** @type {(pointer: number, length: number, screen: number) => number} After the pointer if there is room, else before it. */
function beside(pointer, length, screen) {
  const start = pointer + GAP + length + MARGIN <= screen ? pointer + GAP : pointer - GAP - length;
  return Math.max(start, MARGIN);
}
