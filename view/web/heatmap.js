// A large cluster on a canvas: a tile for each PM, a stripe in it for each node.

import { el, fill } from "view/dom.js";
import { capital, count, percent, place, pmName } from "view/format.js";
import { notesOn, restingWord, verdictOn } from "view/machine.js";
import { color, onThemeChange } from "view/theme.js";
import { hideTooltip, showTooltip } from "view/tooltip.js";

/** @import {Playback} from "view/playback.js" */
/** @import {Selection} from "view/selection.js" */

/** @typedef {"idle" | "resting" | "lacking" | "barred" | "open"} Plain A look that is not on the ramp. Each has its colour in replay.css. */

const TARGET_HEIGHT = 230; // tiles shrink to stay within it, down to the least pitch
const [LEAST_PITCH, ROOMY_PITCH, MOST_PITCH] = [3, 30, 56];
const MARGIN = 3; // room for outlines
const LEAST_FILL = 3; // or a node with one small VM would look empty
const SHADES = 32;

export class HeatMap {
  #canvas = el("canvas", { role: "img", ariaLabel: "Heat map of the PMs" });
  #scale = el("p", "scale");
  #pitch = LEAST_PITCH;
  #columns = 1;
  #play;
  #selection;

  /**
   * @param {Playback} play
   * @param {Selection} selection
   */
  constructor(play, selection) {
    this.#play = play;
    this.#selection = selection;
    const frame = el("div", "heatmap", this.#canvas);
    this.element = el("div", "", frame, this.#scale);
    this.#canvas.onclick = (event) => selection.toggle(this.#pmAt(event));
    this.#canvas.onpointermove = (event) => this.#describe(event);
    this.#canvas.onpointerleave = hideTooltip;
    new ResizeObserver(() => requestAnimationFrame(() => this.#layOut(frame.clientWidth, selection.slots))).observe(frame);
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
    const byResource = this.#selection.measure < resources.length;
    const shades = Array.from({ length: SHADES + 1 }, (_, i) => shade(i / SHADES));
    // A roomy tile has its number above it, and its stripes fill like bars.
    const roomy = this.#pitch >= ROOMY_PITCH;
    const label = roomy ? 11 : 0;
    const side = this.#pitch - (roomy ? 6 : this.#pitch >= 12 ? 2 : 1);
    const seam = nodes > 1 && side >= 12 ? 1 : 0;
    const stripe = (side - label - seam) / nodes;

    context.clearRect(0, 0, this.#canvas.width, this.#canvas.height);
    Object.assign(context, { font: "9px system-ui, sans-serif", textBaseline: "top", strokeStyle: color("var(--line)"), lineWidth: 1 });
    /** @type {Set<Plain | "ramp">} */
    const looks = new Set();
    for (let node = 0; node < play.pms * nodes; node++) {
      const [x, y] = this.#corner(play.pm(node));
      const top = y + label + (node % nodes) * (stripe + seam);
      const look = byResource ? this.#load(node) : this.#fit(node);
      const plain = typeof look === "string";
      looks.add(plain ? look : "ramp");
      const filled = plain ? 0 : roomy && byResource ? Math.max(Math.min(look, 1) * side, LEAST_FILL) : side;
      context.fillStyle = color(`var(--${plain ? look : "idle"})`);
      if (filled < side) context.fillRect(x, top, side, stripe);
      if (look === "resting") context.strokeRect(x + 0.5, top + 0.5, side - 1, stripe - 1);
      if (!plain) {
        context.fillStyle = shades[Math.round(Math.min(look, 1) * SHADES)];
        context.fillRect(x, top, filled, stripe);
      }
      if (roomy && node % nodes === 0) {
        context.fillStyle = color("var(--muted)");
        context.fillText(pmName(play.scenario, play.pm(node)).replace(/^PM /, "").slice(-6), x + 1, y + 1, side);
      }
    }
    this.#explain(looks, byResource);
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
   * @param {number} node
   * @returns {Plain | number} A number is the allocated share of the picked resource.
   */
  #load(node) {
    const [play, resource] = [this.#play, this.#selection.measure];
    const pm = play.pm(node);
    const capacity = play.machine(pm).capacity[resource];
    if (capacity === 0) return "lacking";
    if (play.count(pm) === 0 && restingWord(play)) return "resting";
    return play.held(node, resource) / capacity || "idle";
  }

  /**
   * @param {number} node
   * @returns {Plain | number} A number is the place of its score between the worst and the best.
   */
  #fit(node) {
    const play = this.#play;
    const action = play.actionFor(node);
    if (play.legal(action)) return play.scores.get(action)?.share ?? "open";
    if (play.count(play.pm(node)) === 0 && play.scenario.continuous) return "resting";
    return play.obstacles[node] ? "barred" : "idle";
  }

  /**
   * Lists the colours that are on the map, and no others.
   * @param {Set<Plain | "ramp">} looks
   * @param {boolean} byResource
   */
  #explain(looks, byResource) {
    const play = this.#play;
    const resource = play.scenario.resources[this.#selection.measure]?.name;
    const meanings = {
      resting: restingWord(play),
      idle: byResource ? `no ${resource} allocated` : play.shape ? "just added" : "no VM to place",
      lacking: `has no ${resource}`,
      barred: "does not fit",
      open: "fits",
    };
    const [low, high] = byResource ? ["0%", "100%"] : ["worst score", "best"];
    const plain = Object.entries(meanings).filter(([look]) => looks.has(/** @type {Plain} */ (look)));
    fill(
      this.#scale,
      looks.has("ramp") && el("span", "", low, el("i", "ramp"), high),
      ...plain.map(([look, meaning]) => el("span", "", el("i", `swatch ${look}`), meaning)),
      play.action >= 0 && el("span", "", el("i", "swatch outline"), "chosen"),
    );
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
    if (pm < 0) return hideTooltip();
    const { scenario } = play;
    const { capacity } = play.machine(pm);
    /** @param {number} node */
    const loads = (node) => scenario.resources.flatMap(({ name }, r) => (capacity[r] > 0 ? `${capital(name)} ${percent(play.held(node, r) / capacity[r])}` : []));
    const rows = play.nodesOf(pm).flatMap((node) => [
      el("div", "", el("b", "", place(scenario, node)), verdictOn(play, node)),
      el("div", "muted", loads(node).join(" · ")),
    ]);
    showTooltip(event.clientX, event.clientY, ...rows, el("div", "muted", [count(play.count(pm), "VM"), ...notesOn(play, pm)].join(", ")));
  }
}

/** @param {number} share Returns its colour on the ramp of replay.css. */
function shade(share) {
  const [from, to, part] = share < 0.5 ? ["low", "middle", 2 * share] : ["middle", "high", 2 * share - 1];
  return color(`color-mix(in oklab, var(--heat-${from}), var(--heat-${to}) ${100 * part}%)`);
}
