// A large cluster on a canvas: a tile for each PM, a stripe in it for each node.

import { choice, el, fill } from "view/dom.js";
import { RESOURCES, percent, place } from "view/format.js";
import { verdictOn } from "view/machine.js";
import { color, onThemeChange } from "view/theme.js";

/** @import {Playback} from "view/playback.js" */
/** @import {Selection} from "view/panel.js" */

const TARGET_HEIGHT = 230; // tiles shrink to stay within it, down to the least pitch
const [LEAST_PITCH, ROOMY_PITCH, MOST_PITCH] = [3, 30, 56];
const MARGIN = 3; // room for outlines
const SHADES = 32;

export class HeatMap {
  #canvas = el("canvas", { role: "img", ariaLabel: "Heat map of the PMs" });
  #tooltip = el("div", { className: "tooltip", hidden: true });
  #scale = el("span", "scale");
  #pitch = LEAST_PITCH;
  #columns = 1;
  #play;
  #selection;
  #measure;

  /**
   * @param {Playback} play
   * @param {number} slots The most PMs to make room for.
   * @param {Selection} selection
   */
  constructor(play, slots, selection) {
    this.#play = play;
    this.#selection = selection;
    const measures = [...play.scenario.resources.map((r) => `${RESOURCES[r].name} allocated`), "Score"];
    this.#measure = choice("Colour", measures, (measure) => selection.change({ measure }));
    const frame = el("div", "heatmap", this.#canvas, this.#tooltip);
    this.element = el("div", "", el("div", "head", this.#measure.element, this.#scale), frame);
    this.#canvas.onclick = (event) => selection.toggle(this.#pmAt(event));
    this.#canvas.onpointermove = (event) => this.#describe(event);
    this.#canvas.onpointerleave = () => (this.#tooltip.hidden = true);
    new ResizeObserver(() => requestAnimationFrame(() => this.#layOut(frame.clientWidth, slots))).observe(frame);
    onThemeChange(() => this.show());
  }

  /** @type {(width: number, slots: number) => void} */
  #layOut(width, slots) {
    const room = Math.max(width - 2 * MARGIN, MOST_PITCH);
    const ideal = Math.min(Math.sqrt((room * TARGET_HEIGHT) / slots), MOST_PITCH);
    // Whole pixels keep the tiles sharp, and a round number of columns makes a PM easy to find.
    this.#pitch = Math.max(Math.floor(room / (5 * Math.ceil(room / ideal / 5))), LEAST_PITCH);
    this.#columns = Math.max(5 * Math.floor(room / this.#pitch / 5), 1);
    const height = Math.ceil(slots / this.#columns) * this.#pitch + 2 * MARGIN;
    Object.assign(this.#canvas, { width: width * devicePixelRatio, height: height * devicePixelRatio });
    Object.assign(this.#canvas.style, { width: `${width}px`, height: `${height}px` });
    this.#canvas.getContext("2d")?.setTransform(devicePixelRatio, 0, 0, devicePixelRatio, 0, 0);
    this.show();
  }

  show() {
    const play = this.#play;
    const context = /** @type {CanvasRenderingContext2D} */ (this.#canvas.getContext("2d"));
    const { nodes, resources } = play.scenario;
    const resource = resources.at(this.#selection.measure);
    const shades = Array.from({ length: SHADES + 1 }, (_, i) => shade(i / SHADES));
    const [track, muted] = [color("var(--track)"), color("var(--muted)")];
    // A roomy tile has its number above it, and its stripes fill like bars.
    const roomy = this.#pitch >= ROOMY_PITCH;
    const label = roomy ? 11 : 0;
    const side = this.#pitch - (roomy ? 6 : this.#pitch >= 12 ? 2 : 1);
    const seam = nodes > 1 && side >= 12 ? 1 : 0;
    const stripe = (side - label - seam) / nodes;

    this.#measure.select.selectedIndex = this.#selection.measure;
    const [low, high, blank] = resource === undefined ? ["worse", "best", "no room"] : ["0%", "100%", "unused"];
    fill(this.#scale, el("i", "swatch outline"), "chosen", el("i", "swatch blank"), blank, el("span", "", low), el("i", "ramp"), high);
    context.clearRect(0, 0, this.#canvas.width, this.#canvas.height);
    Object.assign(context, { font: "9px system-ui, sans-serif", textBaseline: "top" });
    for (let node = 0; node < play.pms * nodes; node++) {
      const [x, y] = this.#corner(play.pm(node));
      const top = y + label + (node % nodes) * (stripe + seam);
      const share = this.#share(node, resource);
      const filled = share === undefined ? 0 : roomy && resource !== undefined ? share * side : side;
      context.fillStyle = track;
      if (filled < side) context.fillRect(x, top, side, stripe);
      context.fillStyle = shades[Math.round((share ?? 0) * SHADES)];
      context.fillRect(x, top, filled, stripe);
      if (roomy && node % nodes === 0) {
        context.fillStyle = muted;
        context.fillText(String(play.pm(node)), x + 1, y + 1);
      }
    }
    /** @type {(pm: number, stroke: string) => void} */
    const outline = (pm, stroke) => {
      const [x, y] = this.#corner(pm);
      Object.assign(context, { strokeStyle: color(stroke), lineWidth: 2 });
      context.strokeRect(x - 2, y - 2, side + 4, side + 4);
    };
    if (this.#selection.pm >= 0 && this.#selection.pm < play.pms) outline(this.#selection.pm, "var(--ink)");
    if (play.action >= 0) outline(play.pm(play.action), "var(--alert)");
  }

  /**
   * Returns a node's place on the colour scale, or undefined for a blank.
   * @param {number} node
   * @param {number | undefined} resource Undefined for the score.
   */
  #share(node, resource) {
    const play = this.#play;
    if (resource !== undefined) return play.held(node, resource) / play.capacity(play.pm(node))[resource] || undefined;
    const action = play.actionFor(node);
    return play.scores.get(action)?.share ?? (play.legal(action) ? Number(play.chosen(node)) : undefined);
  }

  /** @param {number} pm */
  #corner(pm) {
    return [MARGIN + (pm % this.#columns) * this.#pitch, MARGIN + Math.floor(pm / this.#columns) * this.#pitch];
  }

  /** @param {MouseEvent} event Returns the PM under the pointer, or -1. */
  #pmAt({ offsetX, offsetY }) {
    const [column, row] = [offsetX, offsetY].map((offset) => Math.floor(Math.max(offset - MARGIN, 0) / this.#pitch));
    const pm = row * this.#columns + column;
    return column < this.#columns && pm < this.#play.pms ? pm : -1;
  }

  /** @param {MouseEvent} event */
  #describe(event) {
    const play = this.#play;
    const pm = this.#pmAt(event);
    this.#tooltip.hidden = pm < 0;
    if (pm < 0) return;
    const capacity = play.capacity(pm);
    const resources = play.scenario.resources.filter((r) => capacity[r] > 0);
    const rows = play.nodesOf(pm).flatMap((node) => [
      el("div", "", el("b", "", place(play.scenario, node, false)), verdictOn(play, node)),
      el("div", "muted", resources.map((r) => `${RESOURCES[r].name} ${percent(play.held(node, r) / capacity[r])}`).join(" · ")),
    ]);
    const flipped = event.offsetX > this.#canvas.clientWidth / 2;
    fill(this.#tooltip, ...rows).style.translate = `${flipped ? `calc(${event.offsetX - 12}px - 100%)` : `${event.offsetX + 12}px`} ${event.offsetY}px`;
  }
}

/** @param {number} share Returns its colour on the ramp of replay.css. */
function shade(share) {
  const [from, to, part] = share < 0.5 ? ["low", "middle", 2 * share] : ["middle", "high", 2 * share - 1];
  return color(`color-mix(in oklab, var(--heat-${from}), var(--heat-${to}) ${100 * part}%)`);
}
